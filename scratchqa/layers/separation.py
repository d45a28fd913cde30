"""The losses that keep the domain out of the shared features, and in the private ones."""

import math
from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.linear import Linear
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.losses import CrossEntropy, NegativeEntropy


class Saved(NamedTuple):
    back_adversary: Backward
    back_hiding: Backward
    back_seeking: Backward
    back_classifier: Backward
    back_telling: Backward


class Separation(Layer):
    """Three loss terms, from two linear classifiers of the domain.

    shared, private: (rows, width)   domains: (rows,), each 0 or 1

        term                                               trains
        hiding  = log 2 - entropy of adversary(shared)     the shared features alone
        seeking = cross-entropy of adversary(shared)       the adversary alone
        telling = cross-entropy of classifier(private)     the private features and classifier

    Hiding and seeking are a contest, so together they are not the gradient of any one loss. With
    `literal`, every term reaches all that it depends on. The adversary then learns from `hiding`
    to zero its own weights, and the features are left with nothing to hide from.
    """

    def __init__(
        self, width: int, literal: bool, rng: Generator, layers: LayerTable = LIBRARY
    ) -> None:
        self.literal = literal
        self.adversary = layers[Linear](width, 2, rng)
        self.classifier = layers[Linear](width, 2, rng)
        self.entropy = layers[NegativeEntropy]()
        self.cross_entropy = layers[CrossEntropy]()

    def forward(
        self, shared: Array, private: Array, domains: Array
    ) -> tuple[tuple[Array, Array, Array], Saved]:
        guesses, back_adversary = self.adversary(shared)
        certainty, back_hiding = self.entropy(guesses)
        hiding = math.log(2) + certainty  # no gradient changes, but the least loss becomes 0
        seeking, back_seeking = self.cross_entropy(guesses, domains)
        verdicts, back_classifier = self.classifier(private)
        telling, back_telling = self.cross_entropy(verdicts, domains)
        saved = Saved(back_adversary, back_hiding, back_seeking, back_classifier, back_telling)
        return (hiding, seeking, telling), saved

    def backward(self, saved: Saved, d_terms: tuple[Array, ...]) -> tuple[Array, Array, None]:
        d_hiding, d_seeking, d_telling = d_terms
        d_private = saved.back_classifier(saved.back_telling(d_telling)[0])
        to_seek, _ = saved.back_seeking(d_seeking)
        to_hide = saved.back_hiding(d_hiding)
        if self.literal:
            return saved.back_adversary(to_hide + to_seek), d_private, None
        saved.back_adversary(to_seek)  # its weights take their share; the features' is dropped
        return to_hide @ self.adversary.weight.value.T, d_private, None  # and here, the reverse

    @classmethod
    def example(cls, rng: Generator) -> Case:
        """Only the literal form can be checked whole. The other is checked term by term."""
        rows, width = rng.integers(1, 5, size=2)
        features = rng.normal(size=(2, rows, width))
        return cls(width, True, rng), (*features, rng.integers(0, 2, size=rows))
