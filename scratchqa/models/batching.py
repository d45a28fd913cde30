"""Which pairs go together into one batch, and into one part of it.

Pairs come in *groups*, which are never cut: a Ragged of pair numbers, with a sequence for each.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices
from scratchqa.ragged import Ragged


def singly(pairs: Indices) -> Ragged:
    """Each pair as a group of its own."""
    return Ragged(pairs, np.ones(len(pairs), np.int64))


def shuffled(groups: Ragged, size: float, rng: Generator) -> list[Ragged]:
    """The groups in random order, cut into even batches of at most `size` groups."""
    count = min(math.ceil(len(groups) / size), len(groups))
    return list(map(groups.take, np.array_split(rng.permutation(len(groups)), count)))


def within(budget: int, groups: Ragged, words: Indices) -> list[Indices]:
    """The pairs of these groups, in order, cut into batches of about `budget` words."""
    totals = np.cumsum(groups.like(words[groups.values]).sum() + 1)
    cuts = groups.starts[np.flatnonzero(np.diff(totals // budget)) + 1]
    return np.split(groups.values, cuts) if len(groups) else []


def bounded(count: int, size: int, budget: int, words: Indices, rng: Generator) -> list[Ragged]:
    """So many sequences in random order, `size` at a time, or fewer if that is over the budget."""
    batches = shuffled(singly(np.arange(count)), size, rng)
    return [singly(some) for batch in batches for some in evenly(budget, batch, words)]


def by_length(size: int, budget: int, words: Indices, rng: Generator) -> list[Ragged]:
    """As `bounded`, but a batch's sequences are of like length, so its parts take as long."""
    batches = np.array_split(np.argsort(words, kind="stable"), math.ceil(len(words) / size))
    cut = [some for batch in batches for some in evenly(budget, singly(batch), words)]
    return [singly(cut[n]) for n in rng.permutation(len(cut))]


def evenly(budget: int, groups: Ragged, words: Indices) -> list[Indices]:
    """As `within`, in batches of like size. Where one will not do, their number is even."""
    total = int(words[groups.values].sum()) + len(groups)
    count = 1 if total <= budget else 2 * math.ceil(total / budget / 2)
    return within(total // count + 1, groups, words)


def longest_first(groups: Ragged, words: Indices) -> Ragged:
    """So that a batch holds texts of like length, and the threads end on the shortest."""
    return groups.take(np.argsort(-groups.like(words[groups.values]).sum(), kind="stable"))


def parts(groups: Ragged, words: Indices, part_words: int, fewest_pairs: int) -> list[Indices]:
    """A batch's pairs in 1, 2, 4 or more parts of like size: as many as keep both lower limits.

    A power of two shares out evenly among the usual numbers of cores.
    """
    sizes = groups.like(words[groups.values]).sum()
    middles = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)  # as shares of the batch
    starts = np.append(groups.starts, len(groups.values))
    edges, count = starts[[0, -1]], 2
    while 0 < count * part_words <= sizes.sum():
        finer = np.append(starts[np.searchsorted(middles, np.arange(count) / count)], starts[-1])
        if np.diff(finer).min() < fewest_pairs:
            break
        edges, count = finer, 2 * count
    return [groups.values[start:end] for start, end in pairwise(edges)]
