"""XNet in PyTorch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .baseline import Baseline, bags, padded
from .modules import LSTM, ConvBlock, batch_norm, compare, linear, masked_softmax


class XNet(Baseline):
    """With texts for side information, and no numeric vectors."""

    def __init__(self, model, packed: bool = False) -> None:
        super().__init__(model, packed)
        self.block = ConvBlock(model.network.encoder.block)
        self.document = LSTM(model.network.document, packed=True)
        self.extractor = LSTM(model.network.extractor, packed=packed)
        self.side = linear(model.network.side.maps[0])
        has_features = self.settings.overlap or self.settings.cues
        self.standardize = batch_norm(model.network.standardize) if has_features else nn.Identity()
        first, _, last = model.network.head.steps
        self.head = nn.Sequential(linear(first), nn.Tanh(), linear(last))

    def collate(self, batch, targets=()):
        sentences = batch.features.like(np.arange(len(batch.features.values)))
        return (
            bags(batch.pieces),
            self.collate_texts(batch.texts),
            *map(padded, (sentences, batch.items)),
            *map(torch.tensor, (batch.features.values, targets)),
        )

    def collate_texts(self, texts):
        return padded(texts)

    def encode(self, vectors: Tensor, texts) -> Tensor:
        return self.block(F.embedding(texts.values, vectors) * texts.real[..., None], texts.real)

    def scores(self, batch) -> Tensor:
        s, (pieces, texts, documents, items, features, _) = self.settings, batch
        vectors = F.dropout(self.words(*pieces), s.vector_dropout, self.training)
        encoded = F.dropout(self.encode(vectors, texts).flatten(1), s.dropout, self.training)
        sentences = F.embedding(documents.values, encoded)
        h = self.extractor(sentences, documents, self.document.final_state(sentences, documents))
        e = self.side(F.embedding(items.values, encoded)) * items.real[..., None]
        attended = masked_softmax(h @ e.mT, items.real[:, None]) @ e
        combined = compare(h[documents.real], attended[documents.real])
        return self.head(torch.cat([combined, self.standardize(features)], dim=1))[:, 0]

    def forward(self, batch) -> Tensor:
        scores = self.scores(batch)
        return F.binary_cross_entropy_with_logits(scores, batch[-1].to(scores.dtype))
