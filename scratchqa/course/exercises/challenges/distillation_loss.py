"""Distillation (Hinton et al. 2015): a small model learns to predict what a larger one does."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer


class DistillationLoss(Layer):
    """loss = T^2 mean sum_k p_k (log p_k - log q_k), where the mean is over the rows.

        q = softmax(student / T)      p = softmax(teacher / T)

    student, teacher: (rows, classes), the two models' logits   T: the temperature

    The sum is the Kullback-Leibler divergence, which is 0 only where q = p. Both inputs have a
    gradient, though a frozen teacher makes no use of its own.
    """

    def __init__(self, temperature: float = 2.0) -> None:
        self.temperature = temperature

    def forward(self, student: Array, teacher: Array) -> tuple[Array, Any]:
        log_q = log_softmax(student / self.temperature)
        log_p = log_softmax(teacher / self.temperature)
        divergences = (np.exp(log_p) * (log_p - log_q)).sum(axis=1)
        return self.temperature**2 * divergences.mean(), (log_q, log_p)

    def backward(self, saved: Any, d_loss: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        student, teacher = rng.normal(size=(2, rng.integers(1, 5), rng.integers(2, 5)))
        return cls(), (student, teacher)


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
