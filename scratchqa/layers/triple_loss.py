"""The hinge loss over triples that share their scores."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, scatter_sum
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.losses import Hinge


class TripleLoss(Layer):
    """loss = hinge(scores[right], scores[wrong]), for each row (right, wrong) of `triples`.

    scores: (pairs,)   triples: (triples, 2) integers

    A right answer meets several wrong ones but is scored once, so its gradients add up.
    """

    def __init__(self, margin: float = 1.0, layers: LayerTable = LIBRARY) -> None:
        self.hinge = layers[Hinge](margin)

    def forward(self, scores: Array, triples: Array) -> tuple[Array, tuple[Array, int, Backward]]:
        loss, back_hinge = self.hinge(scores[triples[:, 0]], scores[triples[:, 1]])
        return loss, (triples, len(scores), back_hinge)

    def backward(self, saved: tuple[Array, int, Backward], d_loss: Array) -> tuple[Array, None]:
        triples, pairs, back_hinge = saved
        d_right, d_wrong = back_hinge(d_loss)
        d_scores = scatter_sum(d_right, triples[:, 0], pairs)
        return d_scores + scatter_sum(d_wrong, triples[:, 1], pairs), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rights, wrongs = rng.integers(1, 4, size=2)
        triples = [(r, rights + w) for r in range(rights) for w in range(wrongs)]
        return cls(), (rng.normal(size=rights + wrongs), np.array(triples))
