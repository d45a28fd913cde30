"""Which examples, or which pairs, go together into one batch."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices

SCORING_WORDS = 8_000  # about this many words go into one batch for scoring


def runs(sizes: Indices, budget: int) -> list[Indices]:
    """The numbers 0, 1, 2, ... cut into runs whose sizes add up to about the budget."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes + 1) // budget)) + 1
    return [run for run in np.split(np.arange(len(sizes)), cuts) if len(run)]


def shuffled_runs(count: int, size: int, rng: Generator) -> list[Indices]:
    """The numbers below `count` in random order, cut into even runs of at most `size`."""
    return np.array_split(rng.permutation(count), -(-count // size))
