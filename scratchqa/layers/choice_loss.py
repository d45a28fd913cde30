"""Cross-entropy for picking the right candidate among an example's own."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module, segment_argmax
from scratchqa.layer import Case, Layer
from scratchqa.layers.draw import some_lengths
from scratchqa.ragged import Ragged


class ChoiceLoss(Layer):
    """loss = the mean, over right candidates i, of -log softmax(scores of i's example)[i].

    scores: (candidates,)   labels: Ragged (candidates,), each 0 or 1, one sequence an example

    The gradient is belief minus truth, with the belief counted once for each right candidate.
    No example may be empty, and at least one candidate must be right.
    """

    def forward(self, scores: Array, labels: Ragged) -> tuple[Array, tuple[Array, Ragged]]:
        xp = array_module(scores)
        truth = labels.values.astype(scores.dtype)
        largest = scores[segment_argmax(scores[:, None], labels.lengths)[:, 0]]
        shifted = scores - labels.spread(largest)  # so that exp cannot overflow
        log_p = shifted - labels.spread(xp.log(labels.like(xp.exp(shifted)).sum()))
        shares = truth / truth.sum()
        return -(shares * log_p).sum(), (log_p, labels.like(shares))

    def backward(self, saved: tuple[Array, Ragged], d_loss: Array) -> tuple[Array, None]:
        log_p, shares = saved
        belief = array_module(log_p).exp(log_p) * shares.spread(shares.sum())
        return (belief - shares.values) * d_loss, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        lengths = some_lengths(rng) + 1
        labels = rng.integers(0, 2, size=lengths.sum())
        labels[0] = 1
        return cls(), (rng.normal(size=len(labels)), Ragged(labels, lengths))
