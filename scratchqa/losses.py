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
        log_p = _log_softmax(logits)
        return -log_p[array_module(logits).arange(len(labels)), labels].mean(), (log_p, labels)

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


class SquaredError(Layer):
    """loss = mean (sigmoid(z) - label)^2 / 2.

    logits: (rows,)   labels: (rows,), each 0 or 1

    Beside cross-entropy's gradient, this one has a further factor p (1 - p). So a confident
    mistake teaches almost nothing, and neither does a wrong label.
    """

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        p = sigmoid(logits)
        error = p - labels.astype(logits.dtype)
        return (error * error).mean() / 2, (p, error)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        p, error = saved
        return error * p * (1 - p) * (d_loss / len(p)), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), BinaryCrossEntropy.example(rng)[1]


class NegativeEntropy(Layer):
    """loss = mean sum_k p_k log p_k, where p = softmax(logits). It is least for a uniform p.

    logits: (rows, classes)

    With respect to p_k the gradient is log p_k + 1. Softmax takes the mean under p away from
    that, and the 1 with it.
    """

    def forward(self, logits: Array) -> tuple[Array, tuple[Array, Array, Array]]:
        log_p = _log_softmax(logits)
        p = array_module(logits).exp(log_p)
        mean_log_p = (p * log_p).sum(axis=1, keepdims=True)
        return mean_log_p.mean(), (p, log_p, mean_log_p)

    def backward(self, saved: tuple[Array, Array, Array], d_loss: Array) -> Array:
        p, log_p, mean_log_p = saved
        return p * (log_p - mean_log_p) * (d_loss / len(p))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), CrossEntropy.example(rng)[1][:1]


def _log_softmax(logits: Array) -> Array:
    xp = array_module(logits)
    shifted = logits - logits.max(axis=1, keepdims=True)  # so that exp cannot overflow
    return shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
