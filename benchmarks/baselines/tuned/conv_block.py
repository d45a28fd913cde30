"""Convolution and max pooling over frozen vectors, with each distinct word multiplied once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scratchqa import Ragged

from .buckets import buckets

BUCKETS = 4


class Windows(NamedTuple):
    """One convolution's windows, bucket after bucket."""

    words: Tensor  # (windows, window): rows of the scales, of which the last is padding
    products: Tensor  # (windows, window * copies): rows of the products
    shapes: list[list[int]]  # of each bucket
    starts: Tensor  # for each sentence in the buckets' order, its first window
    ranks: Tensor


class ConvBlock(nn.Module):
    """Pooling runs with no gradient. Only its winners are then computed again, for autograd."""

    def __init__(self, ours, width: int) -> None:
        super().__init__()
        self.padding = [(pad.left, pad.right) for pad in ours.pads]
        self.windows = [len(conv.weight.value) for conv in ours.convs]
        self.copies = ours.convs[0].weight.value.shape[1] // width
        weights = [torch.tensor(conv.weight.value) for conv in ours.convs]
        taps = [w.view(-1, width, w.shape[2]).transpose(0, 1).flatten(1) for w in weights]
        self.taps = nn.ParameterList(tap.contiguous() for tap in taps)
        self.bias = nn.Parameter(torch.tensor(np.stack([conv.bias.value for conv in ours.convs])))

    def collate(self, texts: Ragged) -> list[Windows]:
        groups = []
        for window, (left, right) in zip(self.windows, self.padding):
            counts = texts.lengths + left + right - window + 1
            each = Ragged(np.zeros(counts.sum()), counts)
            place = each.positions[:, None] - left + np.arange(window)
            real = (place >= 0) & (place < texts.lengths[each.owners, None])
            words = np.where(real, place + texts.starts[each.owners, None], len(texts.values))
            rows, _, _, ranks = buckets(each, BUCKETS)
            words = words[torch.cat([part.flatten() for part in rows]).numpy()]
            ids = np.append(texts.values, 0)[words].repeat(self.copies, axis=1)
            products = ids * ids.shape[1] + np.arange(ids.shape[1])
            longest = torch.cat([torch.full((len(part),), part.shape[1]) for part in rows])
            starts, shapes = longest.cumsum(0) - longest, [list(part.shape) for part in rows]
            groups.append(Windows(*map(torch.tensor, (words, products)), shapes, starts, ranks))
        return groups

    def forward(self, vectors: Tensor, groups: list[Windows], scales: Tensor) -> Tensor:
        """scales: (words, copies). Returns (sentences, groups, filters)."""
        filters, scales, pooled = self.bias.shape[1], F.pad(scales, (0, 0, 0, 1)), []
        for taps, group in zip(self.taps, groups):
            products = (vectors @ taps).view(-1, filters)
            weights = F.embedding(group.words, scales).flatten(1)
            largest, winners = _pool(products.detach(), weights, group)
            if products.requires_grad:
                rows = F.embedding(winners, group.products).mT.flatten(0, 1)
                terms = products.gather(0, rows).view(len(winners), -1, filters)
                largest = (terms * F.embedding(winners, weights).mT).sum(dim=1)
            pooled.append(largest.index_select(0, group.ranks))
        return (torch.stack(pooled, dim=1) + self.bias).tanh()


def _pool(products: Tensor, weights: Tensor, group: Windows) -> tuple[Tensor, Tensor]:
    """Pooling a picture whose channels come last is PyTorch's fastest way to an argmax."""
    found = F.embedding_bag(group.products, products, mode="sum", per_sample_weights=weights)
    pooled = []
    for part, (count, longest) in zip(found.split([n * m for n, m in group.shapes]), group.shapes):
        picture = part.view(count, longest, 1, -1).permute(0, 3, 1, 2)
        pooled.append(F.max_pool2d(picture, (longest, 1), return_indices=True))
    largest, places = (torch.cat(parts).flatten(1) for parts in zip(*pooled))
    return largest, places + group.starts[:, None]
