"""Softmax within each sequence."""

from numpy.random import Generator

from scratchqa.backend import array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class SequenceSoftmax(Layer):
    """y_i = exp(x_i) / sum_j exp(x_j), where j runs over the sequence that i belongs to.

    x, y: Ragged (rows,), one number for each position

    The Jacobian is dy_i/dx_j = y_i ([i = j] - y_j), so d_x_j = y_j (d_y_j - sum_i d_y_i y_i).
    A sequence of one position has y = 1 whatever x is, and so no gradient. It must not
    overflow on large inputs, even in float32.
    """

    float_inputs = (0,)

    def forward(self, x: Ragged) -> tuple[Ragged, Ragged]:
        xp = array_module(x.values)
        # Subtracting a constant leaves y as it is, and this one keeps exp from overflowing.
        exps = x.like(xp.exp(x.values - x.spread(x.maxima())))
        y = x.like(exps.values / x.spread(exps.sum()))
        return y, y

    def backward(self, y: Ragged, d_y: Ragged) -> Ragged:
        mean_d_y = y.like(d_y.values * y.values).sum()  # a mean, since y adds up to 1
        return y.like(y.values * (d_y.values - y.spread(mean_d_y)))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        x = some_sequences(rng, 1)
        return cls(), (x.like(x.values[:, 0]),)
