"""The convolution as plain loops: slow, and easy to compare with its equation.

It has the name of a library layer, so it can take that layer's place in a model:

    scratchqa check examples/loop_convolution.py
    scratchqa train ap-mpcnn --data sample --out runs/loops --layers examples/loop_convolution.py
"""

import numpy as np

from scratchqa import Layer, Parameter, Ragged


class HolisticConv(Layer):
    """y[i] = tanh(sum_k x[i + k] W[k] + b), for every window that fits inside a sentence."""

    def __init__(self, in_width, filters, window, rng):
        limit = np.sqrt(6 / (window * in_width + filters))
        self.weight = Parameter(np.float32(rng.uniform(-limit, limit, (window, in_width, filters))))
        self.bias = Parameter(np.zeros(filters, np.float32))

    def forward(self, x):
        weight, bias = self.weight.value, self.bias.value
        window = len(weight)
        sentences = []
        for words in x:
            sums = np.zeros((max(len(words) - window + 1, 0), len(bias)), words.dtype)
            for i in range(len(sums)):
                for k in range(window):
                    sums[i] += words[i + k] @ weight[k]
            sentences.append(np.tanh(sums + bias))
        y = Ragged.of(sentences)
        return y, (x, y)

    def backward(self, saved, d_y):
        x, y = saved
        weight = self.weight.value
        d_x = x.like(np.zeros_like(x.values))
        for words, d_words, outputs, d_outputs in zip(x, d_x, y, d_y):
            for i, d_sum in enumerate(d_outputs * (1 - outputs**2)):
                self.bias.grad += d_sum
                for k in range(len(weight)):
                    self.weight.grad[k] += np.outer(words[i + k], d_sum)
                    d_words[i + k] += weight[k] @ d_sum
        return d_x

    @classmethod
    def example(cls, rng):
        in_width, filters, window = rng.integers(1, 4, size=3)
        x = Ragged.of([rng.normal(size=(length, in_width)) for length in (5, 1, 3)])
        return cls(in_width, filters, window, rng), (x,)
