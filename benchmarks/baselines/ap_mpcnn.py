"""AP-MPCNN in PyTorch."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .baseline import Baseline, bags, padded
from .modules import ConvBlock, linear, masked_softmax


class APMPCNN(Baseline):
    def __init__(self, model, packed: bool = False) -> None:
        super().__init__(model, packed)
        self.block = ConvBlock(model.network.encoder.block)
        first, _, _, last = model.network.head.steps
        drop = nn.Dropout(self.settings.dropout)
        self.head = nn.Sequential(linear(first), nn.Tanh(), drop, linear(last))

    def collate(self, batch, targets=()):
        q = padded(batch.contexts)
        keys = torch.where(q.real, q.values, -1)
        questions, owners = keys.unique(dim=0, return_inverse=True)
        tensors = map(torch.tensor, (batch.features, targets))
        return bags(batch.pieces), questions, owners, padded(batch.candidates), *tensors

    def scores(self, batch) -> Tensor:
        pieces, questions, owners, answers, features, _ = batch
        vectors = self.words(*pieces)
        once = F.embedding(questions.clamp(min=0), vectors) * (questions >= 0)[..., None]
        q, q_real = once[owners], questions[owners] >= 0
        a = F.embedding(answers.values, vectors) * answers.real[..., None]
        cosines = F.normalize(q, dim=2) @ F.normalize(a, dim=2).mT
        q_weighted = [w[..., None] * q for w in self.weights(cosines, q_real, answers.real)]
        a_weighted = [w[..., None] * a for w in self.weights(cosines.mT, answers.real, q_real)]
        q = self._questions(once.mT, owners, torch.cat(q_weighted, dim=2).mT, q_real)
        a = self.block(torch.cat([a, *a_weighted], dim=2), answers.real)
        return self.judge(q, a, features)

    def weights(self, cosines: Tensor, own: Tensor, other: Tensor) -> list[Tensor]:
        """Each kind of attention, given which places of the two sentences are real."""
        weights = [masked_softmax((cosines * other[:, None]).sum(dim=2), own)]
        if self.settings.max_attention:
            weights.append(cosines.masked_fill(~other[:, None], -1).amax(dim=2))
        return weights

    def judge(self, q: Tensor, a: Tensor, features: Tensor) -> Tensor:
        kept = F.dropout(_similarities(q, a), self.settings.similarity_dropout, self.training)
        return self.head(torch.cat([kept, features], dim=1))[:, 0]

    def _questions(self, once: Tensor, owners: Tensor, weighted: Tensor, real: Tensor) -> Tensor:
        """The part of the convolution that reads plain words is the same for every answer."""
        groups = []
        for conv, padding in zip(self.block.convs, self.block.padding):
            for_plain, for_weighted = conv.weight.tensor_split([once.shape[1]], dim=1)
            plain = F.conv1d(F.pad(once, padding), for_plain, conv.bias)
            groups.append(plain[owners] + F.conv1d(F.pad(weighted, padding), for_weighted))
        return self.block.pool(groups, real)

    def forward(self, batch) -> Tensor:
        positive, negative = self.scores(batch)[batch[-1]].T
        return (self.settings.margin - positive + negative).relu().mean()


def _similarities(q: Tensor, a: Tensor) -> Tensor:
    gaps = q[:, :, None] - a[:, None]
    horizontal = (q * a).sum(dim=1) / (_lengths(q) * _lengths(a)), _lengths(q - a)
    vertical = F.normalize(q, dim=2) @ F.normalize(a, dim=2).mT, gaps.norm(dim=3), gaps.abs()
    return torch.cat([part.flatten(1) for part in (*horizontal, *vertical)], dim=1)


def _lengths(x: Tensor) -> Tensor:
    """Along axis 1, where PyTorch's `norm` is many times slower than this."""
    return (x * x).sum(dim=1).clamp(min=1e-24).sqrt()
