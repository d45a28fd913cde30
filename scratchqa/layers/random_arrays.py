"""Random arrays: initial weights, and the inputs of each layer's `example`.

Everything is drawn on the host, so that one seed means one model on either device.
"""

from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.layer import Parameter
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError

Size: TypeAlias = int | np.integer


def generator(rng: Generator) -> Generator:
    """`rng` itself, once it is known to be no seed, size or flag that was given in its place."""
    if not hasattr(rng, "uniform"):
        raise ContractError(
            f"A layer draws its numbers from a generator, and not from {rng!r}. Make one with "
            "'rng = np.random.default_rng(0)', and pass that same one to every layer."
        )
    return rng


def glorot(rng: Generator, *shape: int) -> Parameter:
    """Weights whose last axis is the output, scaled to keep signal and gradient the same size."""
    fan_in, fan_out = np.prod(shape[:-1]), shape[-1]
    limit = np.sqrt(6 / (fan_in + fan_out))
    return Parameter(generator(rng).uniform(-limit, limit, shape).astype(np.float32))


def zeros(*shape: int) -> Parameter:
    """A bias, which starts at zero."""
    return Parameter(np.zeros(shape, np.float32))


def some_lengths(rng: Generator, count: Size | None = None) -> Indices:
    """The lengths of a few short sequences. Some may be empty, but never all."""
    lengths = rng.integers(0, 5, size=count or rng.integers(1, 4))
    lengths[rng.integers(len(lengths))] += 1
    return lengths


def some_sequences(rng: Generator, width: Size, count: Size | None = None) -> Ragged:
    """A few short sequences of vectors."""
    lengths = some_lengths(rng, count)
    return Ragged(rng.normal(size=(lengths.sum(), width)), lengths)


def some_ids(rng: Generator, limit: Size, count: Size | None = None) -> Ragged:
    """A few short sequences of ids below `limit`."""
    lengths = some_lengths(rng, count)
    return Ragged(rng.integers(0, limit, size=lengths.sum()), lengths)


def some_words(rng: Generator, width: Size) -> tuple[Array, Ragged]:
    """A small table, and the pieces of six words: one or two rows of that table for each."""
    table = rng.normal(size=(7, width)).astype(np.float32)
    return table, Ragged.of([np.array([word, 6][: 1 + word % 2]) for word in range(6)])
