"""Sequences of like length, padded together, so that little of the work is on padding."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scratchqa import Ragged


class Buckets(NamedTuple):
    rows: list[Tensor]  # for each bucket, (sequences, longest): a sequence's last row pads it
    real: list[Tensor]  # likewise
    places: Tensor  # for each row, where it is once the buckets are flattened and joined
    ranks: Tensor  # for each sequence, where it is among those of all the buckets


def buckets(x: Ragged, count: int, by: np.ndarray | None = None) -> Buckets:
    """The sequences, sorted by their lengths unless `by` is given, in buckets of equal size."""
    order = np.argsort(x.lengths if by is None else by, kind="stable")
    rows, real = [], []
    for some in np.array_split(order, min(count, len(order))):
        steps, lengths = np.arange(x.lengths[some].max()), x.lengths[some, None]
        rows.append(torch.tensor(x.starts[some, None] + np.minimum(steps, lengths - 1)))
        real.append(torch.tensor(steps < lengths))
    flat_rows, flat_real = (torch.cat([part.flatten() for part in parts]) for parts in (rows, real))
    places = flat_real.nonzero()[flat_rows[flat_real].argsort(), 0]
    return Buckets(rows, real, places, torch.tensor(order.argsort()))
