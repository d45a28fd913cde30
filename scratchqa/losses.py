"""Losses: layers whose output is one number, the mean over a batch.

Their backward pass takes `d_loss` like any other. It is 1 when the loss is all that is minimised.
"""

from numpy.random import Generator

from scratchqa.backend import Array, array_module, sigmoid
from scratchqa.layer import Case, Layer


class Hinge(Layer):
    """loss = mean max(0, margin - right + wrong).

    right, wrong: (triples,), the scores of a right and a wrong answer to the same question

    Once the right answer leads by the margin, a triple teaches nothing more.
    """

    def __init__(self, margin: float = 1.0) -> None:
        self.margin = margin

    def forward(self, right: Array, wrong: Array) -> tuple[Array, Array]:
        shortfall = array_module(right).maximum(self.margin - right + wrong, 0)
        return shortfall.mean(), shortfall

    def backward(self, shortfall: Array, d_loss: Array) -> tuple[Array, Array]:
        d_wrong = (shortfall > 0).astype(shortfall.dtype) * (d_loss / len(shortfall))
        return -d_wrong, d_wrong

    @classmethod
    def example(cls, rng: Generator) -> Case:
        right, wrong = rng.normal(size=(2, rng.integers(2, 8)))
        return cls(), (right, wrong)


class CrossEntropy(Layer):
    """loss = mean -log softmax(logits)[label].

    logits: (rows, classes)   labels: (rows,) integers

    -log softmax(z)[label] = log sum exp(z) - z[label], whose gradient is softmax(z) less 1 at the
    label: what the model believed, minus what was true.
    """

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        xp = array_module(logits)
        shifted = logits - logits.max(axis=1, keepdims=True)  # so that exp cannot overflow
        log_p = shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
        return -log_p[xp.arange(len(labels)), labels].mean(), (log_p, labels)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        log_p, labels = saved
        xp = array_module(log_p)
        truth = labels[:, None] == xp.arange(log_p.shape[1])
        return (xp.exp(log_p) - truth) * (d_loss / len(labels)), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, classes = rng.integers(1, 6), rng.integers(2, 5)
        return cls(), (rng.normal(size=(rows, classes)), rng.integers(0, classes, size=rows))


class BinaryCrossEntropy(Layer):
    """Cross-entropy for yes or no, where p(yes) = sigmoid(z): loss = mean log(1 + e^z) - label z.

    logits: (rows,)   labels: (rows,), each 0 or 1

    The gradient is again belief minus truth: sigmoid(z) - label.
    """

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        truth = labels.astype(logits.dtype)
        losses = array_module(logits).logaddexp(0, logits) - truth * logits
        return losses.mean(), (logits, truth)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        logits, truth = saved
        return (sigmoid(logits) - truth) * (d_loss / len(truth)), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows = rng.integers(1, 8)
        return cls(), (rng.normal(size=rows), rng.integers(0, 2, size=rows))
