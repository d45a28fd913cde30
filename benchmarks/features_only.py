"""What a model's counted features earn with no network: logistic regression on them alone."""

from itertools import product

import numpy as np

import logistic
from runs import Run, test_set
from scratchqa import load_data, metrics
from scratchqa.data.corpus import Corpus
from scratchqa.evaluation.evaluation_set import Gauge
from scratchqa.training.loop import dev_score

PENALTIES = [1e-5, 1e-3, 1e-2, 1e-1]


def features_only(run: Run) -> Gauge:
    """It learns from the same data as the run, and makes its own choices on dev data.

    Those are the penalty and, to rank, whether features are taken relative to their example's.
    """
    model, test = run.trained().model, test_set(run.data)
    names = [run.data, run.source] if run.source else [run.data]
    train = Corpus([example for name in names for example in load_data(name, "train").scorable()])
    dev = Corpus(load_data(run.data, "dev").scorable())
    plain = [_features(model, corpus) for corpus in (train, dev, test.corpus)]
    forms = [plain]
    if test.task != "classification":
        forms.append(list(map(_relative, plain, (train, dev, test.corpus))))
    tried, targets = [], model.targets(train)
    for (of_train, of_dev, of_test), penalty in product(forms, PENALTIES):
        scorer = logistic.fitted(of_train, targets, penalty)
        tried.append((dev.labels.like(scorer(of_dev)), scorer(of_test)))
    on_dev, on_test = max(tried, key=lambda scores: dev_score(scores[0], dev.labels))
    return test.gauge(on_test, metrics.best_threshold(on_dev.values, dev.labels.values))


def _features(model, corpus: Corpus) -> np.ndarray:
    """XNet reads a document in order, so its baseline is told each sentence's place."""
    if model.name != "xnet":
        return model.features(corpus)
    place, length = corpus.labels.positions, corpus.labels.spread(corpus.labels.lengths)
    places = [place == 0, place == length - 1, np.log1p(place), 1 / (1 + place)]
    return np.column_stack([model.features(corpus), *places, place / length, (place / length) ** 2])


def _relative(x: np.ndarray, corpus: Corpus) -> np.ndarray:
    examples = corpus.labels.like(x)
    return x - examples.spread(examples.sum() / np.maximum(examples.lengths, 1)[:, None])
