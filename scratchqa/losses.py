"""Losses: layers whose output is one number, the mean over a batch.

Their backward pass takes `d_loss` like any other. It is 1 when the loss is all that is minimised.

In training, a loss is given a batch's scores and its labels. One that compares an example's
candidates with each other says so in its attribute `targets`, and the task then groups them.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import scatter_sum, sigmoid
from scratchqa.layer import Backward, Case, Layer
from scratchqa.ragged import Ragged
from scratchqa.utils.loss_inputs import (
    check_binary,
    check_classes,
    check_rows,
    check_scores,
    check_triplets,
)


class Hinge(Layer):
    """loss = mean max(0, margin - positive + negative).

    positive, negative: (triplets,), the scores of a right and a wrong answer to the same question
    It takes any number of leading axes.

    Once the positive leads by the margin, a triplet has no gradient.
    """

    def __init__(self, margin: float = 1.0) -> None:
        self.margin = margin

    def forward(self, positive: Array, negative: Array) -> tuple[Array, Array]:
        check_scores(positive, negative)
        shortfall = array_module(positive).maximum(self.margin - positive + negative, 0)
        return shortfall.mean(), shortfall

    def backward(self, shortfall: Array, d_loss: Array) -> tuple[Array, Array]:
        d_negative = (shortfall > 0).astype(shortfall.dtype) * (d_loss / shortfall.size)
        return -d_negative, d_negative

    @classmethod
    def example(cls, rng: Generator) -> Case:
        positive, negative = rng.normal(size=(2, rng.integers(2, 8)))
        return cls(), (positive, negative)


class TripletLoss(Layer):
    """loss = hinge(scores[positive], scores[negative]), over the rows of `triplets`.

    scores: (pairs,)   triplets: (triplets, 2) integers, the places of a positive and a negative

    A positive is set against several negatives but is scored once, so its gradients add up.
    """

    targets = "triplets"

    def __init__(self, margin: float = 1.0) -> None:
        self.hinge = Hinge(margin)

    def forward(self, scores: Array, triplets: Array) -> tuple[Array, tuple[Array, int, Backward]]:
        check_triplets(scores, triplets)
        loss, back_hinge = self.hinge(scores[triplets[:, 0]], scores[triplets[:, 1]])
        return loss, (triplets, len(scores), back_hinge)

    def backward(self, saved: tuple[Array, int, Backward], d_loss: Array) -> tuple[Array, None]:
        triplets, pairs, back_hinge = saved
        d_positive, d_negative = back_hinge(d_loss)
        d_scores = scatter_sum(d_positive, triplets[:, 0], pairs)
        return d_scores + scatter_sum(d_negative, triplets[:, 1], pairs), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        positives, negatives = rng.integers(1, 4, size=2)
        triplets = [(p, positives + n) for p in range(positives) for n in range(negatives)]
        return cls(), (rng.normal(size=positives + negatives), np.array(triplets))


class CrossEntropy(Layer):
    """loss = mean -log softmax(logits)[label].

    logits: (rows, classes)   labels: (rows,) integers
    It takes any number of leading axes.

    -log softmax(z)[label] = log sum exp(z) - z[label], whose gradient is softmax(z) less 1 at the
    label: the predicted probabilities, minus the true ones.
    """

    row_wise = True

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        check_classes(logits, labels)
        log_p = _log_softmax(logits)
        rows, xp = log_p.reshape(labels.size, -1), array_module(logits)
        return -rows[xp.arange(labels.size), labels.reshape(-1)].mean(), (log_p, labels)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        log_p, labels = saved
        xp = array_module(log_p)
        truth = labels[..., None] == xp.arange(log_p.shape[-1])
        return (xp.exp(log_p) - truth) * (d_loss / labels.size), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, classes = rng.integers(1, 6), rng.integers(2, 5)
        return cls(), (rng.normal(size=(rows, classes)), rng.integers(0, classes, size=rows))


class ListwiseCrossEntropy(Layer):
    """loss = the mean, over right candidates i, of -log softmax(scores of i's example)[i].

    scores: (candidates,)   labels: Ragged (candidates,), each 0 or 1, one sequence an example

    The gradient is that of cross-entropy, with the softmax counted once for each right candidate.
    No example may be empty, and at least one candidate must be right.
    """

    targets = "groups"
    float_inputs = (0,)

    def forward(self, scores: Array, labels: Ragged) -> tuple[Array, tuple[Array, Ragged]]:
        check_binary(scores, labels.values)
        xp = array_module(scores)
        truth = labels.values.astype(scores.dtype)
        largest = labels.like(scores).maxima()
        shifted = scores - labels.spread(largest)  # so that exp cannot overflow
        log_p = shifted - labels.spread(xp.log(labels.like(xp.exp(shifted)).sum()))
        shares = truth / truth.sum()
        return -(shares * log_p).sum(), (log_p, labels.like(shares))

    def backward(self, saved: tuple[Array, Ragged], d_loss: Array) -> tuple[Array, None]:
        log_p, shares = saved
        predicted = array_module(log_p).exp(log_p) * shares.spread(shares.sum())
        return (predicted - shares.values) * d_loss, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        lengths = rng.integers(1, 6, size=rng.integers(1, 4))
        lengths[0] += 1  # one candidate alone has no gradient
        labels = rng.integers(0, 2, size=lengths.sum())
        labels[0] = 1
        return cls(), (rng.normal(size=len(labels)), Ragged(labels, lengths))


class ContrastiveLoss(Layer):
    """Each question must score its right passage above all the wrong ones in the batch.

        s_ij = scale * question_i . passage_j
        loss = the mean, over right pairs (i, j), of -log( e^s_ij / (e^s_ij + sum_wrong k e^s_ik) )

    questions: (n, width)   passages: (m, width)   right: (n, m), each 0 or 1

    The other questions' passages serve as negatives, at no further cost. A passage that is right
    for two questions is a negative for neither. At least one pair must be right. It must not
    overflow on large scores, even in float32.
    """

    float_inputs = (0, 1)

    def __init__(self, scale: float = 20.0) -> None:
        self.scale = scale

    def forward(self, questions: Array, passages: Array, right: Array) -> tuple[Array, Any]:
        xp = array_module(questions)
        scores = self.scale * (questions @ passages.T)
        check_binary(scores, right)
        wrong = xp.where(right == 0, scores, -1e30)  # -inf would give NaN where none is wrong
        largest = wrong.max(axis=1, keepdims=True)
        exps = xp.exp(wrong - largest)  # so that exp cannot overflow
        total = exps.sum(axis=1, keepdims=True)
        # With L = log sum_wrong e^s, a right pair's loss is log(1 + e^(L - s)).
        shortfall = largest + xp.log(total) - scores
        shares = right.astype(scores.dtype)
        shares /= shares.sum()
        loss = (shares * xp.logaddexp(0, shortfall)).sum()
        return loss, (questions, passages, shares * sigmoid(shortfall), exps / total)

    def backward(self, saved: Any, d_loss: Array) -> tuple[Array, Array, None]:
        questions, passages, d_shortfall, wrong_softmax = saved
        # Each right score is pushed up. The wrong ones share the same push down, by their softmax.
        d_scores = d_shortfall.sum(axis=1, keepdims=True) * wrong_softmax - d_shortfall
        d_products = d_scores * (self.scale * d_loss)
        return d_products @ passages, d_products.T @ questions, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        n, m, width = rng.integers((1, 2, 1), 5)
        right = rng.integers(0, 2, size=(n, m))
        right[0, :2] = 1, 0
        return cls(2.0), (rng.normal(size=(n, width)), rng.normal(size=(m, width)), right)


class SpanLoss(Layer):
    """The mean of two cross-entropies over each sequence's tokens: for its start, and for its end.

    logits: (tokens, 2)   labels: Ragged (tokens, 2), with one 1 in each column of each sequence

    The mean is over the sequences too.
    """

    float_inputs = (0,)

    def __init__(self) -> None:
        self.choice = ListwiseCrossEntropy()

    def forward(self, logits: Array, labels: Ragged) -> tuple[Array, tuple[Backward, Backward]]:
        check_scores(logits, labels.values)
        start_loss, back_start = self.choice(logits[:, 0], labels.like(labels.values[:, 0]))
        end_loss, back_end = self.choice(logits[:, 1], labels.like(labels.values[:, 1]))
        return (start_loss + end_loss) / 2, (back_start, back_end)

    def backward(self, saved: tuple[Backward, Backward], d_loss: Array) -> tuple[Array, None]:
        d_start, d_end = (back(d_loss / 2)[0] for back in saved)
        return array_module(d_start).stack([d_start, d_end], axis=1), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        lengths = rng.integers(2, 6, size=rng.integers(1, 4))
        labels = Ragged.of([np.eye(n, dtype=int)[:, rng.integers(n, size=2)] for n in lengths])
        return cls(), (rng.normal(size=labels.values.shape), labels)


class BinaryCrossEntropy(Layer):
    """Cross-entropy for yes or no, where p(yes) = sigmoid(z): loss = mean log(1 + e^z) - label z.

    logits: (rows,)   labels: (rows,), each 0 or 1, or a probability between
    It takes any number of leading axes.

    The gradient is again predicted minus true: sigmoid(z) - label. It must not overflow
    on large logits, even in float32.
    """

    float_inputs = (0,)

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        check_binary(logits, labels)
        truth = labels.astype(logits.dtype)
        losses = array_module(logits).logaddexp(0, logits) - truth * logits
        return losses.mean(), (logits, truth)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        logits, truth = saved
        return (sigmoid(logits) - truth) * (d_loss / truth.size), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows = rng.integers(1, 8)
        return cls(), (rng.normal(size=rows), rng.integers(0, 2, size=rows))


class SquaredError(Layer):
    """loss = mean (sigmoid(z) - label)^2 / 2.

    logits: (rows,)   labels: (rows,), each 0 or 1, or a probability between
    It takes any number of leading axes.

    Beside cross-entropy's gradient, this one has a further factor p (1 - p). So a confident
    mistake has almost no gradient, and neither has a wrong label.
    """

    float_inputs = (0,)

    def forward(self, logits: Array, labels: Array) -> tuple[Array, tuple[Array, Array]]:
        check_binary(logits, labels)
        p = sigmoid(logits)
        error = p - labels.astype(logits.dtype)
        return (error * error).mean() / 2, (p, error)

    def backward(self, saved: tuple[Array, Array], d_loss: Array) -> tuple[Array, None]:
        p, error = saved
        return error * p * (1 - p) * (d_loss / p.size), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), BinaryCrossEntropy.example(rng)[1]


class NegativeEntropy(Layer):
    """loss = mean sum_k p_k log p_k, where p = softmax(logits). It is least for a uniform p.

    logits: (rows, classes)
    It takes any number of leading axes.

    With respect to p_k the gradient is log p_k + 1. Softmax takes the mean under p away from
    that, and the 1 with it. It must not overflow on large logits, even in float32.
    """

    def forward(self, logits: Array) -> tuple[Array, tuple[Array, Array, Array]]:
        check_rows(logits)
        log_p = _log_softmax(logits)
        p = array_module(logits).exp(log_p)
        mean_log_p = (p * log_p).sum(axis=-1, keepdims=True)
        return mean_log_p.mean(), (p, log_p, mean_log_p)

    def backward(self, saved: tuple[Array, Array, Array], d_loss: Array) -> Array:
        p, log_p, mean_log_p = saved
        return p * (log_p - mean_log_p) * (d_loss / mean_log_p.size)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=(rng.integers(1, 6), rng.integers(2, 5))),)


def _log_softmax(logits: Array) -> Array:
    xp = array_module(logits)
    shifted = logits - logits.max(axis=-1, keepdims=True)  # so that exp cannot overflow
    return shifted - xp.log(xp.exp(shifted).sum(axis=-1, keepdims=True))
