"""Layers that a lesson asks for, and that the library does not have."""

from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import sigmoid
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers import Chain, Join, Linear, MaxPool, MeanPool, Tanh
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class LSTMCell(Layer):
    """One step of an LSTM, once the sums z of its four gates are known.

    z: (4, rows, width), for the input gate i, forget gate f, output gate o and candidate g
    h: (rows, width), the hidden state   c_before, c: (rows, width), the cell state
    """

    def forward(self, z: Array, c_before: Array) -> tuple[tuple[Array, Array], tuple[Array, ...]]:
        (i, f, o), g = sigmoid(z[:-1]), np.tanh(z[-1])
        c = f * c_before + i * g
        return (o * np.tanh(c), c), (i, f, o, g, c_before, np.tanh(c))

    def backward(self, saved: tuple[Array, ...], d_y: tuple[Array, Array]) -> tuple[Array, Array]:
        (i, f, o, g, c_before, tanh_c), (d_h, d_c) = saved, d_y
        d_c = d_c + d_h * o * (1 - tanh_c**2)
        d_gates = np.stack([d_c * g, d_c * c_before, d_h * tanh_c, d_c * i])
        return d_gates * np.stack([i * (1 - i), f * (1 - f), o * (1 - o), 1 - g**2]), d_c * f

    @classmethod
    def example(cls, rng: Generator) -> Case:
        shape = rng.integers(1, 3, size=2)
        return cls(), (rng.normal(size=(4, *shape)), rng.normal(size=shape))


class Encoder(Layer):
    """y = [the maximum of h ; the mean of h] over each sentence, where h = tanh(x W + b).

    x: Ragged (words, width)   y: (sentences, 2 hidden)
    """

    def __init__(self, width: int, hidden: int, rng: Generator) -> None:
        self.dense = Chain(Linear(width, hidden, rng), Tanh())
        self.max, self.mean, self.join = MaxPool(), MeanPool(), Join()

    def forward(self, x: Ragged) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        h, back.dense = self.dense(x)
        largest, back.max = self.max(h)
        mean, back.mean = self.mean(h)
        y, back.join = self.join(largest, mean)
        return y, back

    def backward(self, back: SimpleNamespace, d_y: Array) -> Ragged:
        d_largest, d_mean = back.join(d_y)
        d_x: Ragged = back.dense(back.max(d_largest) + back.mean(d_mean))
        return d_x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, hidden = rng.integers(1, 4, size=2).tolist()
        return cls(width, hidden, rng), (some_sequences(rng, width),)


class Siamese(Layer):
    """score = head([q * a ; abs(q - a)]), where one encoder gives both q and a."""

    def __init__(self, width: int, rng: Generator, hidden: int = 64) -> None:
        self.encode, self.join = Encoder(width, hidden, rng), Join()
        self.head = Linear(4 * hidden, 1, rng)

    def forward(self, question: Ragged, answer: Ragged) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        (q, back.q), (a, back.a) = self.encode(question), self.encode(answer)
        both, back.join = self.join(q * a, abs(q - a))
        scores, back.head = self.head(both)
        back.encoded = q, a
        return scores[:, 0], back

    def backward(self, back: SimpleNamespace, d_scores: Array) -> tuple[Ragged, Ragged]:
        (q, a), (d_product, d_distance) = back.encoded, back.join(back.head(d_scores[:, None]))
        d_gap = d_distance * np.sign(q - a)
        return back.q(d_product * a + d_gap), back.a(d_product * q - d_gap)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width = rng.integers(1, 4, size=2).tolist()
        return cls(width, rng, 2), tuple(some_sequences(rng, width, pairs) for _ in "qa")


class TemperatureScaling(Layer):
    """y = z / T, with a learned temperature T = exp(log_temperature) (Guo et al. 2017).

    z, y: (answers,), of log-odds   log_temperature: (1,)
    """

    def __init__(self) -> None:
        self.log_temperature = Parameter(np.zeros(1, np.float32))

    def forward(self, z: Array) -> tuple[Array, Array]:
        y = z * np.exp(-self.log_temperature.value)
        return y, y

    def backward(self, y: Array, d_y: Array) -> Array:
        self.log_temperature.grad -= (d_y * y).sum()
        return d_y * np.exp(-self.log_temperature.value)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        layer = cls()
        layer.log_temperature.value[:] = rng.uniform(0.5, 1)  # zero would hide a lost factor
        return layer, (rng.normal(size=rng.integers(1, 6)),)
