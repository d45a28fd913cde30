"""Which word each tap of a convolution reads, for all the windows of a batch.

A run is the windows of one size over one sentence. Runs of like length make a bucket, and are
padded to its longest. A bucket's windows come position by position, so pooling copies nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices

# The first bucket's longest run, and how much longer each next one's is. A GPU wants few calls.
_BUCKETS = {"cpu": (4, 1.4), "cuda": (40, 4)}

Bucket = tuple[int, int, int]  # its first window, its longest run, and how many runs it has


@dataclass
class Counts:
    """These stay on the host."""

    buckets: list[Bucket]
    entries: Indices  # of each window: one for each copy of each of its words


class Windows(NamedTuple):
    counts: Counts
    words: Array  # window after window, each word in it
    taps: Array  # and the taps that read its copies, counted through all sizes of window
    padding: Array  # the windows that only fill a bucket
    order: Array  # the runs, bucket after bucket
    ranks: Array  # for each run, its place in that order
    filled: Array  # (sentences, sizes of window, 1): whether the run has any window
    owners: Array  # for a GPU alone: each entry's window


def windows_of(lengths: Indices, spans: Indices, copies: int, device: str) -> Windows:
    """For sentences of these lengths. A row of `spans` is a size, and its zeros left and right."""
    sizes, left, right = spans.T
    fitting = lengths[:, None] + left + right - sizes + 1
    buckets, order, run, position = _in_buckets(np.maximum(fitting.ravel(), 1), device)

    # Tap k of a window reads the word at place + k, and `low` to `high` are those that find one.
    sentence, size = np.divmod(np.arange(fitting.size), len(sizes))
    is_padding = position >= fitting.ravel()[run]
    place = position - left[size][run]
    low, high = np.maximum(-place, 0), np.minimum(sizes[size][run], lengths[sentence][run] - place)
    words = np.maximum(high - low, 0) * ~is_padding
    k = np.arange(words.sum()) + np.repeat(low - _starts(words), words)
    return Windows(
        Counts(buckets, copies * words),
        np.repeat(_starts(lengths)[sentence][run] + place, words) + k,
        np.add.outer(copies * (np.repeat(_starts(sizes)[size][run], words) + k), range(copies)),
        np.flatnonzero(is_padding),
        order,
        np.argsort(order),
        fitting[:, :, None] > 0,
        None if device == "cpu" else np.repeat(np.arange(len(words)), copies * words),
    )


def _in_buckets(lengths: Indices, device: str) -> tuple[list[Bucket], Indices, Indices, Indices]:
    """The buckets and the order of runs of these lengths, and each window's run and position."""
    shortest, ratio = _BUCKETS[device]
    classes = np.ceil(np.log(np.maximum(lengths / shortest, 1)) / np.log(ratio))
    members = [np.flatnonzero(classes == one) for one in np.unique(classes)] or [lengths]
    longest, counts = np.array([(lengths[runs].max(initial=1), len(runs)) for runs in members]).T
    buckets = list(zip(_starts(longest * counts).tolist(), longest.tolist(), counts.tolist()))
    run = np.concatenate(list(map(np.tile, members, longest)))
    position = np.concatenate(list(map(np.repeat, map(np.arange, longest), counts)))
    return buckets, np.concatenate(members), run, position


def _starts(counts: Indices) -> Indices:
    return np.cumsum(counts) - counts
