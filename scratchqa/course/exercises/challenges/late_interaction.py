"""Late interaction (Khattab and Zaharia 2020), with which ColBERT keeps a vector for each word."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class LateInteraction(Layer):
    """score = sum_i max_j question_i . passage_j, for each pair of a question and a passage.

    question, passage: Ragged (words, width), with a sequence for each pair   scores: (pairs,)

    Each word of the question finds its best match in the passage. If either has no words, the
    score is 0.
    """

    def forward(self, question: Ragged, passage: Ragged) -> tuple[Array, Any]:
        scores = np.zeros(len(question), question.values.dtype)
        for pair, (q, p) in enumerate(zip(question, passage)):
            if len(p):
                scores[pair] = (q @ p.T).max(axis=1).sum()
        return scores, (question, passage)

    def backward(self, saved: Any, d_scores: Array) -> tuple[Ragged, Ragged]:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = int(rng.integers(2, 5))
        return cls(), (some_sequences(rng, width, 3), some_sequences(rng, width, 3))
