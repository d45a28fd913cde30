"""What the measurements amount to, where none is wrong: right, or too little to tell."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.report import Finding
from scratchqa.utils.nests import flattened, on_host

FLOOR = 1e-8  # slopes under this are too near the tolerance for their agreement to mean much


def rounds_to_float32(comparison: Comparison) -> bool:
    """Does the output move in jumps, with most of this tensor's entries?

    With only some, the cause is a large constant, as in a mask of -1e9, or a near tie.
    """
    sloped = comparison.tried & ~(abs(comparison.numeric) <= FLOOR)
    unclear = sloped & (comparison.coarse | ~comparison.known)
    if unclear.sum() <= sloped.sum() / 2:
        return False
    where = np.flatnonzero(unclear)[:8]
    direction = on_host(comparison.tensor).ravel()[where] * np.linspace(1, 2, len(where))
    f = partial(comparison.meter.rise, comparison.tensor, where, direction)
    # The slope over a long step, a short one, and one that float32 rounds away. They are taken a
    # little to one side, where rounding is the same but a near tie is out of reach.
    side = 2e-3
    long, short, tiny = ((f(side + h) - f(side - h)) / (2 * h) for h in (1e-3, 1e-4, 1e-10))
    steady = abs(long - short) < 0.02 * abs(short)
    return steady and abs(tiny - short) > 0.1 * abs(short) + comparison.meter.noise / 1e-10


def tiny_slope(comparisons: list[Comparison]) -> float:
    """The largest slope, if it is under the floor and yet is no rounding error. Otherwise 0."""
    largest = largest_slope(comparisons)
    if not 0 < largest < FLOOR:
        return 0
    owner = next(c for c in comparisons if (abs(c.numeric) == largest).any())
    where = np.flatnonzero(abs(owner.numeric) == largest)[:1]
    f = partial(owner.meter.rise, owner.tensor, where, np.ones(1))
    slopes = np.array([abs(f(h) - f(-h)) / (2 * h) for h in (0.73e-3, 0.73e-5, 0.73e-7)])
    return largest if np.allclose(slopes, largest, rtol=1e-3, atol=0) else 0


def inconclusive_findings(comparisons: list[Comparison]) -> Iterator[Finding]:
    """Agreement means nothing if there was nothing to compare, or if anything would agree."""
    if not comparisons:
        yield Finding("inconclusive", "Nothing here has a gradient: no float input, no parameter.")
        return
    for comparison in comparisons:
        skipped, tried = len(comparison.skipped), comparison.tried.sum()
        if skipped > tried / 2:
            yield Finding(
                "inconclusive",
                f"There is no clear slope at {skipped} of {tried} entries, which leaves too few to "
                "judge by. Use random values, away from zeros and ties. If they are random "
                "already, look for a step of forward that is in float32.",
                comparison.name,
            )
    atol = comparisons[0].meter.subject.scope.atol
    if atol and FLOOR < largest_slope(comparisons) <= atol:
        cause = f"Every slope is under atol={atol:g}, so a gradient of zeros would pass. Lower it."
        yield Finding("inconclusive", cause)
    errors = flattened([comparison.error[comparison.known] for comparison in comparisons])
    if errors.size and errors.min() > 1e-2 * largest_slope(comparisons) + FLOOR:
        yield Finding(
            "inconclusive",
            "The output is so large beside its slopes that rounding hides them. Check it without "
            "the large constant, or on smaller inputs.",
        )


def largest_slope(comparisons: list[Comparison]) -> float:
    slopes = flattened([comparison.numeric[comparison.known] for comparison in comparisons])
    return float(abs(slopes).max(initial=0))


def resolution(comparisons: list[Comparison]) -> float:
    """The error that could pass, as a share of the largest slope."""
    error = np.median(flattened([comparison.error[comparison.known] for comparison in comparisons]))
    return float(error / max(largest_slope(comparisons), FLOOR) + comparisons[0].meter.relative)
