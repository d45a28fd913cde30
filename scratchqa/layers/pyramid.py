"""Matching as image recognition (Pang et al. 2016)."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.activations import ReLU
from scratchqa.layers.chain import Chain
from scratchqa.layers.conv2d import Conv2D
from scratchqa.layers.fused_word_grid import FusedWordGrid
from scratchqa.layers.max_pool2d import MaxPool2D
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.word_grid import WordGrid, WordPairs, some_grid

TILES, POOL = 8, 4  # so the grid has 32 words a side


class Pyramid(Layer):
    """Two stages of convolution, max pooling and ReLU over the word-by-word matrix.

    pairs: WordPairs   y: (pairs, 2, 2, 2 filters)

        32 x 32  -- 6 x 6, pool 4 -->  8 x 8  -- 4 x 4 at stride 3 -->  3 x 3  -- pool 2 -->  2 x 2

    Without a margin, the second stage would never see the last words. ReLU keeps the order of its
    inputs, so it can come after the pooling, where there are fewer of them.
    """

    def __init__(self, filters: int, rng: Generator, layers: LayerTable = LIBRARY) -> None:
        self.width = 2 * 2 * 2 * filters
        sizes = TILES, POOL, 6, filters, rng
        fused = layers.keeps(FusedWordGrid.replaces)
        self.stages = layers[Chain](
            layers[FusedWordGrid](*sizes) if fused else layers[WordGrid](*sizes, layers),
            layers[ReLU](),
            layers[Conv2D](filters, 2 * filters, 4, rng, 3, (1, 1)),
            layers[MaxPool2D](2),
            layers[ReLU](),
        )

    def forward(self, pairs: WordPairs) -> tuple[Array, Backward]:
        return self.stages(pairs)

    def backward(self, back_stages: Backward, d_y: Array) -> None:
        back_stages(d_y)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pyramid = cls(1, rng)
        for parameter in pyramid.parameters().values():  # a bias of zero would sit on ReLU's kink
            parameter.value += 0.1
        return pyramid, (some_grid(rng)[1],)
