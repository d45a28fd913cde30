"""Dual entailment, with no padding in its dense layers, and little in the others."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scratchqa import Ragged

from .. import dual_entailment as plain
from ..baseline import bags
from ..modules import compare, masked_softmax
from .buckets import Buckets, buckets


class DualEntailment(plain.DualEntailment):
    """PyTorch's compiled LSTM takes only padded batches, so each bucket is a call of its own."""

    def __init__(self, model, buckets: int) -> None:
        super().__init__(model)
        self.buckets = buckets

    def collate(self, batch, targets=()):
        a, b = batch.contexts, batch.candidates
        texts, longer = Ragged.joined(a, b), np.maximum(a.lengths, b.lengths)
        onward = buckets(texts, self.buckets)
        ends = texts.starts + texts.lengths - 1
        turned = torch.tensor(texts.spread(ends) - texts.positions)
        rows = [turned[part] for part in onward.rows]
        reverse = onward._replace(rows=rows, places=onward.places[turned])
        layouts = onward, reverse, *(buckets(x, self.buckets, by=longer) for x in (a, b))
        arrays = texts.values, ends, batch.word_ids, batch.features, targets
        return bags(batch.pieces), layouts, *map(torch.tensor, arrays)

    def scores(self, batch) -> Tensor:
        s, (pieces, (onward, reverse, a, b), words, ends, ids, features, _) = self.settings, batch
        vectors = self.project(self.words(*pieces)) + self.trained(ids)
        e = F.dropout(F.embedding(words, vectors), s.vector_dropout, self.training)

        def both_ways(lstms: nn.ModuleList, x: Tensor) -> Tensor:
            return torch.cat([_scan(m, x, way) for m, way in zip(lstms, (onward, reverse))], dim=1)

        first = both_ways(self.first.lstms, e)
        h = e + first + both_ways(self.second.lstms, first)
        m = F.dropout(self.merge(compare(h, _aligned(h, a, b))).relu(), s.dropout, self.training)
        covered = _scan(self.scan.lstms[0], m, onward._replace(places=onward.places[ends]))
        return self.judge(covered, features)


def _read(x: Tensor, layout: Buckets) -> list[Tensor]:
    parts = x.index_select(0, torch.cat([rows.flatten() for rows in layout.rows]))
    parts = parts.split([rows.numel() for rows in layout.rows])
    return [part.view(*rows.shape, -1) for part, rows in zip(parts, layout.rows)]


def _written(parts: list[Tensor], layout: Buckets) -> Tensor:
    return torch.cat([part.flatten(0, 1) for part in parts]).index_select(0, layout.places)


def _scan(lstm: nn.LSTM, x: Tensor, layout: Buckets) -> Tensor:
    return _written([lstm(part)[0] for part in _read(x, layout)], layout)


def _aligned(h: Tensor, a: Buckets, b: Buckets) -> Tensor:
    h_a, h_b = h.split([len(a.places), len(b.places)])
    for_a, for_b = [], []
    for x, y, x_real, y_real in zip(_read(h_a, a), _read(h_b, b), a.real, b.real):
        scores = x @ y.mT
        for_a.append(masked_softmax(scores, y_real[:, None]) @ y)
        for_b.append(masked_softmax(scores.mT, x_real[:, None]) @ x)
    return torch.cat([_written(for_a, a), _written(for_b, b)])
