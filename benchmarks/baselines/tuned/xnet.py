"""XNet, with its convolutions taken once for each distinct word."""

from torch import Tensor

from .. import xnet as plain
from .conv_block import ConvBlock


class XNet(plain.XNet):
    def __init__(self, model, packed: bool = False) -> None:
        super().__init__(model, packed)
        self.block = ConvBlock(model.network.encoder.block, self.words.embedding_dim)

    def collate_texts(self, texts):
        return self.block.collate(texts), len(texts.values)

    def encode(self, vectors: Tensor, texts) -> Tensor:
        windows, words = texts
        return self.block(vectors, windows, vectors.new_ones(words, 1))
