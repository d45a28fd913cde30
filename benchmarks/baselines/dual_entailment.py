"""The dual-entailment model in PyTorch."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scratchqa import Ragged

from .baseline import Baseline, bags, padded
from .modules import LSTM, batch_norm, compare, linear, masked_softmax


class DualEntailment(Baseline):
    def __init__(self, model, packed: bool = False) -> None:
        super().__init__(model, packed)
        table = torch.tensor(model.network.embed.trained.table.value)
        self.trained = nn.Embedding.from_pretrained(table, freeze=False, sparse=True)
        self.project = linear(model.network.embed.project)
        self.first, self.second = (
            LSTM(both.onward.lstm, both.reverse.lstm, packed=packed)
            for both in (model.network.bilstm_1, model.network.bilstm_2)
        )
        self.merge = linear(model.network.merge.dense.steps[0])
        self.scan = LSTM(model.network.aggregate.steps[1].lstm, packed=packed)
        head = model.network.head.steps
        self.head = nn.Sequential(
            *(linear(head[0]), batch_norm(head[1]), nn.ReLU(), nn.Dropout(self.settings.dropout)),
            *(linear(head[4]), batch_norm(head[5]), nn.MaxPool1d(self.settings.pieces)),
            linear(head[7]),
        )

    def collate(self, batch, targets=()):
        words = padded(Ragged.joined(batch.contexts, batch.candidates))
        return (
            bags(batch.pieces),
            words,
            *map(torch.tensor, (batch.word_ids, batch.features, targets)),
        )

    def scores(self, batch) -> Tensor:
        s, (pieces, words, ids, features, _) = self.settings, batch
        vectors = self.project(self.words(*pieces)) + self.trained(ids)
        e = F.dropout(F.embedding(words.values, vectors), s.vector_dropout, self.training)
        first = self.first(e, words)
        h = e + first + self.second(first, words)

        other, other_real = (x.roll(len(features), dims=0) for x in (h, words.real))
        a = masked_softmax(h @ other.mT, other_real[:, None]) @ other
        m = F.dropout(self.merge(compare(h, a)).relu(), s.dropout, self.training)
        covered = self.scan(m, words)[torch.arange(len(m)), words.real.sum(dim=1) - 1]
        return self.judge(covered, features)

    def judge(self, covered: Tensor, features: Tensor) -> Tensor:
        evidence = torch.cat([covered, torch.cat(features.tensor_split(2, dim=1))], dim=1)
        return self.head(evidence).view(2, -1).sum(dim=0)

    def forward(self, batch) -> Tensor:
        scores = self.scores(batch)
        return F.binary_cross_entropy_with_logits(scores, batch[-1].to(scores.dtype))
