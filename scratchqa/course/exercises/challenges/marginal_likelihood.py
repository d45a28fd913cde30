"""A loss for questions that have several right answers, of which the model need find only one."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.ragged import Ragged


class MarginalLikelihood(Layer):
    """loss = the mean, over examples, of -log sum_right i softmax(the example's scores)[i].

    scores: (candidates,)   labels: Ragged (candidates,), each 0 or 1, one sequence an example

    The candidates may be passages, sentences or spans. Every example has at least one that is
    right. The sum is the probability of choosing any right one.
    """

    targets = "groups"

    def forward(self, scores: Array, labels: Ragged) -> tuple[Array, Any]:
        losses = [
            np.logaddexp.reduce(own) - np.logaddexp.reduce(own[truth == 1])
            for own, truth in zip(labels.like(scores), labels)
        ]
        return np.mean(losses), (scores, labels)

    def backward(self, saved: Any, d_loss: Array) -> tuple[Array, None]:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        groups = [[1, 0, *rng.integers(2, size=n)] for n in rng.integers(4, size=3)]
        labels = Ragged.of([rng.permutation(group) for group in groups])
        return cls(), (rng.normal(size=len(labels.values)), labels)
