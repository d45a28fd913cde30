"""Other points than the one that was given. A backward pass can be right at one point by luck."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.gradcheck.report import Floats
from scratchqa.utils import nests


def nearby(subject: Subject, rng: Generator) -> dict[str, Floats]:
    """Every tensor moved a little: off ties and zeros, and off a gain of 1. Signs are kept."""

    def moved(x: Floats) -> Floats:
        steps = rng.uniform(0.05, 0.25, x.shape)
        if (x < 0).any() or not x.any():
            steps = steps * np.sign(rng.normal(size=x.shape))
        size = np.abs(x).mean() if x.any() else 1
        return np.where(x == 0, size * steps, x * (1 - steps))  # so a probability stays one

    return {name: moved(nests.on_host(x)) for name, x in subject.tensors.items()}


def distant(subject: Subject) -> Iterator[tuple[str, dict[str, Floats]]]:
    """Inputs that may take another branch, or may be outside what the code is meant for."""
    names = [name for name in subject.tensors if name not in subject.parameters]
    if not names:
        return
    inputs = {name: nests.on_host(subject.tensors[name]) for name in names}
    first = names[0]
    yield f"the sign of {first} reversed", {first: -inputs[first]}
    yield "inputs 8 times as large", {name: 8 * x for name, x in inputs.items()}


def comparisons_at(subject: Subject, values: dict[str, Floats], rng: Generator) -> list[Comparison]:
    """One direction for each tensor at this point. Empty, if the code does not run there."""
    with subject.holding(values), suppress(Exception):
        meter = Meter(subject)
        comparisons = [
            Comparison(meter, name, found) for name, found in subject.gradients().items()
        ]
        for comparison in comparisons:
            comparison.measure_direction(rng)
        return comparisons
    return []
