"""AP-MPCNN, with its cosines and its convolutions taken once for each distinct word."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scratchqa import Ragged

from .. import ap_mpcnn as plain
from ..baseline import bags, padded
from .conv_block import ConvBlock


class APMPCNN(plain.APMPCNN):
    def __init__(self, model) -> None:
        super().__init__(model)
        self.block = ConvBlock(model.network.encoder.block, self.words.embedding_dim)

    def collate(self, batch, targets=()):
        asked, among_asked = np.unique(batch.contexts.values, return_inverse=True)
        windows = self.block.collate(Ragged.joined(batch.contexts, batch.candidates))
        texts = padded(batch.contexts.like(among_asked)), padded(batch.candidates)
        tensors = map(torch.tensor, (asked, batch.features, targets))
        return bags(batch.pieces), windows, *texts, *tensors

    def scores(self, batch) -> Tensor:
        pieces, windows, q, a, asked, features, _ = batch
        vectors = self.words(*pieces)
        units = F.normalize(vectors, dim=1)
        table = units[asked] @ units.T
        cosines = table.take(len(units) * q.values[:, :, None] + a.values[:, None])
        sides = (cosines, q.real, a.real), (cosines.mT, a.real, q.real)
        scales = torch.cat([torch.stack(self.weights(*side), dim=2)[side[1]] for side in sides])
        pooled = self.block(vectors, windows, F.pad(scales, (1, 0), value=1))
        return self.judge(*pooled.chunk(2), features)
