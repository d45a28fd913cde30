"""Numeric side information: its kinds, and the scale on which each comes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scratchqa.data import Example
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import InputError


@dataclass(frozen=True)
class VectorKind:
    """Each entry's mean and standard deviation in the training data, for one named vector."""

    mean: Sequence[float]
    std: Sequence[float]


def vector_kinds(examples: Sequence[Example]) -> dict[str, VectorKind]:
    """The kinds of vector that these examples have, by name."""
    found: dict[str, list[Sequence[float]]] = defaultdict(list)
    for number, example in enumerate(examples):
        for name, vector in _given(example).items():
            found[name].append(vector)
            _check_width(example, number, name, len(found[name][0]))
    kinds = {}
    for name, vectors in sorted(found.items()):
        mean, std = np.mean(vectors, axis=0), np.std(vectors, axis=0)
        varies = np.ptp(vectors, axis=0) > 0
        kinds[name] = VectorKind(mean.tolist(), np.where(varies, std, 1).tolist())
    return kinds


def standardized(examples: Sequence[Example], kinds: Mapping[str, VectorKind]) -> list[Ragged]:
    """For each kind, a sequence for each example: its vector as z-scores, or none."""
    for number, example in enumerate(examples):
        for name in _given(example):
            if name not in kinds:
                raise InputError(
                    f"Example {example.id or number + 1} has a vector {name!r}, but the training "
                    f"data had {', '.join(map(repr, kinds)) or 'none'}. Rename or remove it."
                )
            _check_width(example, number, name, len(kinds[name].mean))
    columns = []
    for name, kind in kinds.items():
        vectors = [example.vectors.get(name, ()) for example in examples]
        rows = np.reshape([vector for vector in vectors if vector], (-1, len(kind.mean)))
        z = np.clip((rows - kind.mean) / kind.std, -100, 100)  # so that products stay finite
        columns.append(Ragged(z.astype(np.float32), [bool(vector) for vector in vectors]))
    return columns


def _given(example: Example) -> dict[str, Sequence[float]]:
    return {name: vector for name, vector in example.vectors.items() if vector}


def _check_width(example: Example, number: int, name: str, width: int) -> None:
    if len(example.vectors[name]) != width:
        raise InputError(
            f"Example {example.id or number + 1} has {len(example.vectors[name])} numbers in its "
            f"vector {name!r}, where others have {width}. Give a vector of one name one length."
        )
