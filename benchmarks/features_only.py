"""What a model's hand-crafted features earn with no network, by logistic regression."""

from itertools import product

import numpy as np

import logistic
from runs import Run, test_set
from scratchqa import load_data
from scratchqa.data.corpus import Corpus
from scratchqa.tasks import Ranking
from scratchqa.tasks.task import Measure

PENALTIES = [1e-5, 1e-3, 1e-2, 1e-1]


def features_only(run: Run) -> Measure:
    """It learns from the same data as the run, and makes its own choices on dev data.

    Those are the penalty and, to rank, whether features are taken relative to their example's.
    """
    model, test = run.trained().model, test_set(run.data)
    names = [run.data, run.source] if run.source else [run.data]
    train = Corpus([example for name in names for example in load_data(name, "train").scorable()])
    dev = Corpus(load_data(run.data, "dev").scorable())
    plain = [_features(model, corpus) for corpus in (train, dev, test.corpus)]
    forms = [plain]
    if isinstance(test.task, Ranking):
        forms.append(list(map(_relative, plain, (train, dev, test.corpus))))
    tried, targets = [], model.prepare(train).labels
    for (of_train, of_dev, of_test), penalty in product(forms, PENALTIES):
        scorer = logistic.fitted(of_train, targets, penalty)
        tried.append((scorer(of_dev), scorer(of_test)))
    on_dev, on_test = max(tried, key=lambda scores: test.task.dev_score(dev, scores[0]))
    return test.measure(on_test, test.task.threshold(dev, on_dev))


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
