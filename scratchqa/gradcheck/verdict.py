"""What the measurements amount to: right, wrong, or too little to tell."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from scratchqa.gradcheck.diagnosis import diagnose
from scratchqa.gradcheck.report import Finding
from scratchqa.gradcheck.returns import FLOAT32_REMEDY
from scratchqa.gradcheck.survey import Survey
from scratchqa.nests import flattened, on_host


def judge(surveys: list[Survey]) -> list[Finding]:
    """At most one finding for each tensor. Float32 spoils all measurements, so it comes alone."""
    findings = [finding for survey in surveys for finding in _faults(survey, surveys)]
    rounded = [finding for finding in findings if finding.kind == "float32"]
    return rounded[:1] or findings or list(_blindness(surveys))


def _faults(survey: Survey, others: list[Survey]) -> Iterator[Finding]:
    tried, skipped = survey.tried.sum(), len(survey.skipped)
    doubtful = skipped > tried / 2
    if (doubtful or survey.wrong.any()) and _is_staircase(survey):
        cause = "The output moves in jumps as this changes, as if forward rounded it to float32."
        yield Finding("float32", f"{cause} {FLOAT32_REMEDY}", survey.name)
    elif survey.wrong.any():
        yield diagnose(survey, others)
    elif doubtful:
        yield Finding(
            "inconclusive",
            f"There is no clear slope at {skipped} of {tried} entries, which leaves too few to "
            "judge by. Use random values, away from zeros and ties. If they are random already, "
            "look for a step of forward that is in float32.",
            survey.name,
        )


def _is_staircase(survey: Survey) -> bool:
    """Is there a steady slope from afar, but another over a step too short for float32 to see?"""
    where = np.flatnonzero(survey.wrong | (survey.tried & ~survey.known))[:8]
    direction = on_host(survey.tensor).ravel()[where] * np.linspace(1, 2, len(where))
    f = partial(survey.meter.rise, survey.tensor, where, direction)
    far, near, tread = ((f(h) - f(-h)) / (2 * h) for h in (1e-3, 1e-4, 1e-10))
    steady = abs(far - near) < 0.02 * abs(near)
    return steady and abs(tread - near) > 0.1 * abs(near) + survey.meter.noise / 1e-10


def _blindness(surveys: list[Survey]) -> Iterator[Finding]:
    """Agreement means nothing if there was nothing to compare, or if anything would agree."""
    if not surveys:
        yield Finding("inconclusive", "Nothing here has a gradient: no float input, no parameter.")
    errors = flattened([survey.error[survey.known] for survey in surveys])
    slopes = flattened([survey.numeric[survey.known] for survey in surveys])
    if errors.size and errors.min() > 1e-2 * abs(slopes).max() + 1e-8:
        yield Finding(
            "inconclusive",
            "The output is so large beside its slopes that rounding hides them. Check it without "
            "the large constant, or on smaller inputs.",
        )
