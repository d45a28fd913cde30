"""MT-hCNN in PyTorch, with `transfer=full`."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scratchqa import Ragged
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET
from scratchqa.models.mt_hcnn.network import WordGrid

from .baseline import Baseline, Padded, bags, padded
from .modules import ConvBlock, compare, conv2d, linear

GRID = 32


class Matcher(nn.Module):
    def __init__(self, ours, dropout: float) -> None:
        super().__init__()
        self.encoder, self.turns = ConvBlock(ours.encoder.block), ConvBlock(ours.turns)
        self.drop = nn.Dropout(dropout)
        grid, second = ours.grid, ours.pyramid.steps[1]
        self.pyramid = nn.Sequential(
            *(conv2d(grid.conv, padding=0), nn.MaxPool2d(4), nn.ReLU()),
            *(conv2d(second, padding=1), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
        )
        self.dense = nn.Sequential(linear(ours.dense.steps[0]), nn.ReLU())

    def forward(self, x: Tensor, pictures: Tensor, batch) -> Tensor:
        return self.judge(self.encoder(x, batch[1].real), self.pyramid(pictures), batch)

    def judge(self, encoded: Tensor, matched: Tensor, batch) -> Tensor:
        _, _, pairs, _, turns, replies, features = batch
        h, h_p = self.drop(encoded[:, 0]), matched.permute(0, 2, 3, 1).flatten(1)
        rows = torch.cat([compare(h[turns], h[replies]), h_p, features], dim=1)
        return self.dense(self.over_turns(rows, pairs)[:, 0])

    def over_turns(self, rows: Tensor, pairs: Padded) -> Tensor:
        return self.turns(F.embedding(pairs.values, rows) * pairs.real[..., None], pairs.real)


class MTHCNN(Baseline):
    matcher = Matcher

    def __init__(self, model, packed: bool = False) -> None:
        super().__init__(model, packed)
        self.shared = self.matcher(model.network.shared, self.settings.dropout)
        self.private = nn.ModuleList(
            self.matcher(m, self.settings.dropout) for m in model.network.private
        )
        self.outputs = nn.ModuleList(map(linear, model.network.outputs))
        self.discriminator = linear(model.loss.domain_losses.discriminator)
        self.classifier = linear(model.loss.domain_losses.classifier)

    def collate_step(self, step):
        """A batch for each domain. The squared error alone is given its labels in no groups."""
        return {
            batch.domain: self.collate(batch, own.targets)
            for batch, own in zip(step.parts, step.targets, strict=True)
        }

    def collate(self, batch, targets=(0,)):
        labels = targets if isinstance(targets, Ragged) else Ragged.of([np.array(targets)])
        pieces, _, turns, replies, _, _, features = batch.pairs
        nests = map(padded, (features.like(np.arange(len(turns))), labels))
        tensors = map(torch.tensor, (turns, replies, features.values))
        return bags(pieces), self.collate_texts(batch.pairs), *nests, *tensors

    def collate_texts(self, pairs):
        return padded(pairs.texts)

    def features(self, batch, domain: int) -> list[Tensor]:
        """O_c and the domain's own. Both matchers read the same words and the same pictures."""
        pieces, texts, _, _, turns, replies, _ = batch
        vectors = self.words(*pieces)
        x = F.embedding(texts.values, vectors) * texts.real[..., None]
        seen = WordGrid.scale * x[:, :GRID]
        dots = seen.index_select(0, turns) @ seen.index_select(0, replies).mT
        pictures = F.pad(dots, (2, 3 + GRID - seen.shape[1]) * 2)[:, None]
        return [matcher(x, pictures, batch) for matcher in (self.shared, self.private[domain])]

    def scores(self, batch) -> Tensor:
        return self.outputs[TARGET](torch.cat(self.features(batch, TARGET), dim=1))[:, 0]

    def forward(self, batches) -> Tensor:
        s, total = self.settings, 0
        for domain, batch in batches.items():
            shared, private = self.features(batch, domain)
            private_mask = F.dropout(private.new_ones(1), s.private_dropout, self.training)
            scores = self.outputs[domain](torch.cat([shared, private_mask * private], dim=1))[:, 0]
            total += self._task(scores, batch[3]) * (1 if domain == SOURCE else s.target_weight)

            truth = torch.full_like(scores, domain, dtype=torch.long)
            weights = (parameter.detach() for parameter in self.discriminator.parameters())
            log_p = F.linear(shared, *weights).log_softmax(dim=1)
            total += (np.log(2) + (log_p.exp() * log_p).sum(dim=1).mean()) * s.lambda_adversary / 4
            total += F.cross_entropy(self.discriminator(shared.detach()), truth) / 2
            domain_loss = F.cross_entropy(self.classifier(private), truth)
            total += domain_loss * (s.lambda_source if domain == SOURCE else s.lambda_target) / 2
        return total

    def _task(self, scores: Tensor, labels) -> Tensor:
        truth = labels.values.to(scores.dtype)
        loss = F.mse_loss(scores.sigmoid(), truth[labels.real]) / 2
        if self.settings.loss == "both":
            by_example = torch.full_like(truth, -1e9).masked_scatter(labels.real, scores)
            loss = loss - (by_example.log_softmax(dim=1) * truth).sum() / truth.sum()
        return loss
