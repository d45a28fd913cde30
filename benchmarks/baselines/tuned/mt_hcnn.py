"""MT-hCNN, with products of distinct words, and the word grid only where there are words."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scratchqa.layers.similarity.interaction import on_grid
from scratchqa.models.mt_hcnn.network import WordGrid

from .. import mt_hcnn as plain
from ..baseline import Padded
from .conv_block import ConvBlock, Windows

POOL, TILES, SIDE = 4, 8, 9  # a tile of 4 by 4 windows of 6 by 6 reads a patch of 9 by 9


class Texts(NamedTuple):
    windows: list[Windows]
    words: int
    tiles: Tensor  # those that have words, among all pairs' tiles
    pixels: Tensor  # (those tiles, SIDE * SIDE), among the distinct words' dot products


class Matcher(plain.Matcher):
    def __init__(self, ours, dropout: float) -> None:
        super().__init__(ours, dropout)
        self.encoder = ConvBlock(ours.encoder.block, ours.encoder.words.width)
        weight = self.turns.convs[0].weight  # (filters, width, 2), laid out tap by tap
        weight.data = weight.data.permute(2, 0, 1).contiguous().permute(1, 2, 0)

    def over_turns(self, rows: Tensor, pairs: Padded) -> Tensor:
        """Each row is multiplied once by both taps, and padding by neither."""
        conv = self.turns.convs[0]
        products = F.linear(rows, conv.weight.permute(2, 0, 1).flatten(0, 1))
        first, second = (F.embedding(pairs.values, products) * pairs.real[..., None]).chunk(2, 2)
        found = F.pad(first, (0, 0, 1, 0)) + F.pad(second, (0, 0, 0, 1)) + conv.bias
        return self.turns.pool([found.mT], pairs.real)

    def forward(self, vectors: Tensor, patches: Tensor, batch) -> Tensor:
        texts, conv, pairs = batch[1], self.pyramid[0], len(batch[-1])
        shifts = [(j, POOL - 1 - j, i, POOL - 1 - i) for i, j in np.ndindex(POOL, POOL)]
        filters = torch.cat([F.pad(conv.weight, shift) for shift in shifts]).flatten(1)
        found = F.linear(patches, filters).view(len(patches), POOL, POOL, -1).permute(0, 3, 1, 2)
        largest = F.max_pool2d(found, POOL).flatten(1)
        grid = largest.new_zeros(pairs * TILES**2, largest.shape[1])
        grid = grid.index_copy(0, texts.tiles, largest) + conv.bias
        matched = self.pyramid[2:](grid.view(pairs, TILES, TILES, -1).permute(0, 3, 1, 2))
        encoded = self.encoder(vectors, texts.windows, vectors.new_ones(texts.words, 1))
        return self.judge(encoded, matched, batch)


class MTHCNN(plain.MTHCNN):
    matcher = Matcher

    def collate_texts(self, pairs) -> Texts:
        rows, columns = map(_strips, (pairs.turn_words, pairs.reply_words))
        live = rows.any(axis=2)[:, :, None] & columns.any(axis=2)[:, None]
        pair, row, column = np.nonzero(live)
        pixels = (len(pairs.pieces) + 1) * rows[pair, row, :, None] + columns[pair, column, None]
        indices = map(torch.tensor, (np.flatnonzero(live), pixels.reshape(len(pair), -1)))
        return Texts(self.shared.encoder.collate(pairs.texts), len(pairs.texts.values), *indices)

    def features(self, batch, domain: int) -> list[Tensor]:
        vectors = self.words(*batch[0])
        seen = F.pad(WordGrid.scale * vectors, (0, 0, 1, 0))  # 0 is "no word"
        patches = (seen @ seen.T).take(batch[1].pixels)
        return [matcher(vectors, patches, batch) for matcher in (self.shared, self.private[domain])]


def _strips(ids) -> np.ndarray:
    """The words along one edge of each patch: (pairs, TILES, SIDE)."""
    words = np.pad(on_grid(ids + 1, POOL * TILES), [(0, 0), (2, 3)])
    return words[:, POOL * np.arange(TILES)[:, None] + np.arange(SIDE)]
