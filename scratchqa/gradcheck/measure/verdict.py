"""What the measurements amount to, where none is wrong: right, or too little to tell."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from scratchqa.gradcheck.measure.comparison import Survey
from scratchqa.gradcheck.report import Finding
from scratchqa.utils.nests import flattened, on_host

FLOOR = 1e-8  # slopes under this are too near the tolerance for their agreement to mean much


def rounds_to_float32(survey: Survey) -> bool:
    """Does the output move in jumps, with most of this tensor's entries?

    With only some, the cause is a large constant, as in a mask of -1e9, or a near tie.
    """
    sloped = survey.tried & ~(abs(survey.numeric) <= FLOOR)
    unclear = sloped & (survey.coarse | ~survey.known)
    if unclear.sum() <= sloped.sum() / 2:
        return False
    where = np.flatnonzero(unclear)[:8]
    direction = on_host(survey.tensor).ravel()[where] * np.linspace(1, 2, len(where))
    f = partial(survey.meter.rise, survey.tensor, where, direction)
    far, near, tread = ((f(h) - f(-h)) / (2 * h) for h in (1e-3, 1e-4, 1e-10))
    steady = abs(far - near) < 0.02 * abs(near)
    return steady and abs(tread - near) > 0.1 * abs(near) + survey.meter.noise / 1e-10


def doubts(surveys: list[Survey]) -> Iterator[Finding]:
    """Agreement means nothing if there was nothing to compare, or if anything would agree."""
    if not surveys:
        yield Finding("inconclusive", "Nothing here has a gradient: no float input, no parameter.")
    for survey in surveys:
        if (skipped := len(survey.skipped)) > (tried := survey.tried.sum()) / 2:
            yield Finding(
                "inconclusive",
                f"There is no clear slope at {skipped} of {tried} entries, which leaves too few to "
                "judge by. Use random values, away from zeros and ties. If they are random "
                "already, look for a step of forward that is in float32.",
                survey.name,
            )
    errors = flattened([survey.error[survey.known] for survey in surveys])
    if errors.size and errors.min() > 1e-2 * largest_slope(surveys) + FLOOR:
        yield Finding(
            "inconclusive",
            "The output is so large beside its slopes that rounding hides them. Check it without "
            "the large constant, or on smaller inputs.",
        )


def largest_slope(surveys: list[Survey]) -> float:
    slopes = flattened([survey.numeric[survey.known] for survey in surveys])
    return float(abs(slopes).max(initial=0))


def resolution(surveys: list[Survey]) -> float:
    """The error that could pass, as a share of the largest slope."""
    error = np.median(flattened([survey.error[survey.known] for survey in surveys]))
    return float(error / max(largest_slope(surveys), FLOOR) + surveys[0].meter.relative)
