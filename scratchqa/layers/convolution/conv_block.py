"""Convolutions of several windows, each pooled over the sentence."""

from collections.abc import Sequence

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.convolution.holistic_conv import HolisticConv
from scratchqa.layers.convolution.zero_pad import Padding, ZeroPad, pad_widths
from scratchqa.layers.pooling.max_pool import MaxPool
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError


class ConvBlock(Layer):
    """y[s, g] = the maximum over positions of tanh(conv_g(pad_g(x[s]))), for each window g.

    x: Ragged (words, in_width)   y: (sentences, groups, filters)
    """

    def __init__(
        self, in_width: int, filters: int, windows: Sequence[int], padding: Padding, rng: Generator
    ) -> None:
        if isinstance(windows, int):
            raise ContractError(f"ConvBlock takes a list of windows, such as [{windows}].")
        self.pads = [ZeroPad(*pad_widths(window, padding)) for window in windows]
        self.convs = [HolisticConv(in_width, filters, window, rng) for window in windows]
        self.pool = MaxPool()

    def forward(self, x: Ragged) -> tuple[Array, list[tuple[Backward, Backward, Backward]]]:
        groups, backs = [], []
        for pad, conv in zip(self.pads, self.convs):
            padded, back_pad = pad(x)
            features, back_conv = conv(padded)
            pooled, back_pool = self.pool(features)
            groups.append(pooled)
            backs.append((back_pad, back_conv, back_pool))
        return array_module(x.values).stack(groups, axis=1), backs

    def backward(self, backs: list[tuple[Backward, Backward, Backward]], d_y: Array) -> Ragged:
        shares: list[Ragged] = [
            back_pad(back_conv(back_pool(d_y[:, group])))
            for group, (back_pad, back_conv, back_pool) in enumerate(backs)
        ]
        return sum(shares[1:], shares[0])  # every group read x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, filters, groups = rng.integers(1, 4, size=3)
        padding: Padding = "wide" if rng.integers(2) else "same"
        block = cls(in_width, filters, range(1, groups + 1), padding, rng)
        return block, (some_sequences(rng, in_width),)
