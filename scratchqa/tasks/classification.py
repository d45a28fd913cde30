"""Classification: is this pair a paraphrase, or is this text spam? One candidate, yes or no."""

from collections.abc import Callable

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array
from scratchqa.data import Dataset
from scratchqa.data.corpus import Corpus
from scratchqa.tasks.pair_task import PairTask
from scratchqa.tasks.task import Cutoff, Measure


class Classification(PairTask):
    name = "classification"
    dev_metric = "AUC"

    @classmethod
    def fits(cls, dataset: Dataset) -> bool:
        return dataset.task == "classification"

    def dev_score(self, corpus: Corpus, scores: Array) -> float:
        return metrics.auc(scores, corpus.labels.values)

    def measure(self, corpus: Corpus, scores: Array, cutoff: Cutoff) -> Measure:
        yes, right = scores >= cutoff.threshold, corpus.labels.values
        return lambda chosen: {
            "accuracy": metrics.accuracy(yes[chosen], right[chosen]),
            "F1": metrics.f1(yes[chosen], right[chosen]),
            "AUC": metrics.auc(scores[chosen], right[chosen]),
        }

    def baselines(
        self, corpus: Corpus, dev: Callable[[], Corpus], cutoff: Cutoff
    ) -> dict[str, Measure]:
        found = {}
        if corpus.contexts.lengths.any():
            threshold = self.threshold(dev(), word_overlap(dev()))
            found["word overlap"] = self.measure(corpus, word_overlap(corpus), Cutoff(threshold))
        found["always yes"] = self.measure(corpus, np.ones(len(corpus.candidates)), Cutoff())
        found["always no"] = self.measure(corpus, np.zeros(len(corpus.candidates)), Cutoff())
        return found


def word_overlap(corpus: Corpus) -> Array:
    """For each pair, the words that both texts have, as a share of those that either has."""
    context, candidate = corpus.context_sets, corpus.candidate_sets
    either = (context + candidate).sign().sum(axis=1)
    return (context * candidate).sum(axis=1) / np.maximum(either, 1)
