"""From the pattern of a wrong gradient to its likely cause.

Each rule looks for the mark that a common mistake leaves. They are tried in order, from the most
specific to the least, and the first that fits is reported in the words of `causes`.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import numpy as np

from scratchqa.backend import array_module
from scratchqa.gradcheck.explain.causes import explain
from scratchqa.gradcheck.measure.comparison import Survey
from scratchqa.gradcheck.report import Finding, Floats, entry_at
from scratchqa.utils.nests import arrays, close, mapped, on_host

Causes: TypeAlias = Iterator[tuple[str, object]]
"""The kind of each cause that fits, and a detail for its explanation."""


def diagnose(survey: Survey, others: list[Survey]) -> Finding:
    """The finding for a tensor with wrong entries. `others` are the surveys of all tensors."""
    analytic, numeric = survey.analytic, survey.numeric
    entry = entry_at(np.where(survey.wrong, abs(analytic - numeric), -1).argmax(), analytic.shape)
    kind, detail = next(_causes(survey, others))
    cause = explain(kind, detail)
    if analytic.size > 1:
        cause = f"Wrong at {survey.wrong.sum()} of {survey.known.sum()} entries measured. {cause}"
    values = float(analytic[entry]), float(numeric[entry])
    return Finding(kind, cause, survey.name, entry, *values, analytic, numeric)


def _causes(survey: Survey, others: list[Survey]) -> Causes:
    yield from _absent(survey)
    yield from _upstream_misused(survey)
    yield from _misplaced(survey, others)
    yield from _repeats_not_summed(survey)
    yield from _scaled(survey)
    yield from _regulariser_forgotten(survey)
    yield from _path_missing(survey)
    yield from _diagonal_alone(survey)
    yield from _last_step_alone(survey)
    yield from _partly_wrong(survey)
    yield "unknown", None


def _fits(survey: Survey, guess: Floats) -> bool:
    """Is this the true gradient, as far as that is known?"""
    known = survey.known
    return guess.shape == known.shape and close(guess[known], survey.numeric[known], 1e-4)


def _absent(survey: Survey) -> Causes:
    if not survey.analytic.any():
        yield "missing", None
    if not (abs(survey.numeric) > survey.error).any():
        yield "unused", None


def _upstream_misused(survey: Survey) -> Causes:
    """A right backward pass is linear: twice the upstream gradient gives twice the result."""
    subject = survey.meter.subject
    if subject.takes_upstream:
        doubled = subject.gradients(mapped(lambda d_y: 2 * d_y, subject.upstream))[survey.name]
        if close(doubled, survey.analytic):
            yield "upstream", "does not depend on"
        if not close(doubled, 2 * survey.analytic, 1e-4):
            yield "upstream", "is not proportional to"


def _misplaced(survey: Survey, others: list[Survey]) -> Causes:
    x, known = survey.analytic, survey.known
    if _fits(survey, -x):
        yield "sign", None
    if _fits(survey, x) or known.sum() < 2:
        return  # so nearly right, or so small, that any rearrangement would seem to fit
    for other in others:
        if other.wrong.any() and _fits(survey, other.analytic):
            yield "swapped", other.name
    if x.ndim > 1:
        guesses = x.T, x.swapaxes(-1, -2), x.swapaxes(0, 1), x.reshape(x.shape[::-1]).T
        if any(_fits(survey, guess) for guess in guesses):
            yield "transpose", "this gradient"
    yield from _square_matrix_transposed(survey)
    if close(np.sort(x[known]), np.sort(survey.numeric[known]), 1e-5):
        yield "order", None
    sample = np.unique(survey.numeric[survey.wrong & (abs(survey.numeric) > 1e-3)])[:16]
    if not known.all() and len(sample) > 3 and all(abs(x - v).min() < 1e-9 for v in sample):
        yield "order", None  # each value that was measured is there, somewhere


def _square_matrix_transposed(survey: Survey) -> Causes:
    """An experiment: transpose each square tensor in turn, after forward and before backward."""
    subject = survey.meter.subject
    for name, matrix in subject.tensors.items():
        if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 1:
            overwrite, before = partial(array_module(matrix).copyto, matrix), matrix.copy()
            trial = survey.analytic
            with suppress(Exception):  # an experiment that fails shows nothing
                trial = subject.gradients(between=partial(overwrite, before.T))[survey.name]
            overwrite(before)
            if _fits(survey, trial):
                yield "transpose", f"{name} in backward"


def _repeats_not_summed(survey: Survey) -> Causes:
    """Are the wrong rows all among those that an integer input names more than once?"""
    wrong = np.atleast_1d(survey.wrong)
    for name, x in survey.meter.subject.inputs.items():
        for path, ids in arrays(x, name):
            rows, counts = np.unique(on_host(ids), return_counts=True)
            if ids.dtype.kind not in "iu" or rows.max(initial=0) >= len(wrong):
                continue
            repeated = rows[counts > 1]
            in_proportion = _factor(survey) is not None and len(repeated) == len(rows)
            if np.isin(np.nonzero(wrong)[0], repeated).all() and not in_proportion:
                yield "repeats", path


def _factor(survey: Survey) -> float | None:
    """The constant by which the claim is a multiple of the truth, if there is one."""
    analytic, numeric = survey.analytic[survey.known], survey.numeric[survey.known]
    factor = float(analytic @ numeric / (numeric @ numeric))
    # Any one number is a multiple of any other, so a lone entry needs a likely factor.
    likely = any(abs(factor / k - 1) < 1e-5 or abs(factor * k - 1) < 1e-5 for k in range(2, 100))
    enough = likely or survey.wrong.sum() > 1
    return factor if enough and factor and close(analytic, factor * numeric, 1e-5) else None


def _scaled(survey: Survey) -> Causes:
    if _fits(survey, survey.analytic) and survey.wrong.sum() > 1:
        yield "precision", None
    if factor := _factor(survey):
        divisor = round(1 / factor)
        is_fraction = 1 < divisor < 1e4 and abs(divisor * factor - 1) < 1e-5
        yield "factor", f"1/{divisor} of" if is_fraction else f"{factor:.5g} times"


def _path_missing(survey: Survey) -> Causes:
    analytic, upstream = survey.analytic, survey.meter.upstream
    if upstream.size == analytic.size > 1:
        upstream = upstream.reshape(analytic.shape)
        if _fits(survey, analytic + upstream):
            yield "path", "the direct one, by which forward adds this tensor to the output"
    lack = survey.numeric - analytic
    for axis in _long_axes(analytic):
        if _is_level(analytic, axis) and not _is_level(survey.numeric, axis):
            yield "broadcast", axis
        if _is_level(lack, axis) and not _is_level(analytic, axis):
            yield "path", f"the one through a sum or a mean that all entries on axis {axis} share"
    if upstream.size > 1 and close(upstream, analytic):
        yield "unchanged", None


def _regulariser_forgotten(survey: Survey) -> Causes:
    tensor, known = on_host(survey.tensor)[survey.known], survey.known
    lack = (survey.numeric - survey.analytic)[known]
    if known.sum() > 2 and tensor.any() and survey.meter.output.size == 1:
        rate = float(lack @ tensor / (tensor @ tensor))
        if close(lack, rate * tensor, 1e-4):
            yield "regulariser", f"{rate / survey.meter.upstream[0]:.4g}"


def _diagonal_alone(survey: Survey) -> Causes:
    """Does each entry's gradient account for its own output alone? Measure that at a few."""
    meter, positions = survey.meter, np.flatnonzero(survey.wrong)[:4]
    if meter.upstream.size != survey.analytic.size or len(positions) < 2:
        return
    own, whole = [], meter.upstream
    for position in positions:
        meter.upstream = whole * (np.arange(whole.size) == position)
        rises = [meter.rise(survey.tensor, position[None], np.ones(1), t) for t in (1e-5, -1e-5)]
        own.append((rises[0] - rises[1]) / 2e-5)
    meter.upstream = whole
    if any(own) and close(np.array(own), survey.analytic.ravel()[positions], 1e-4):
        yield "diagonal", None


def _last_step_alone(survey: Survey) -> Causes:
    """Time is the first axis of a sequence, or the second of a batch of them."""
    for axis in range(min(survey.wrong.ndim - 1, 2)):
        by_step = np.moveaxis(survey.wrong, axis, 0).reshape(survey.wrong.shape[axis], -1)
        last = survey.analytic.take(-1, axis)
        enough = len(by_step) > 2 and survey.known.all() and last.any()
        if enough and by_step[:-1].any(axis=1).all() and not by_step[-1].any():
            yield "time", axis


def _partly_wrong(survey: Survey) -> Causes:
    analytic, numeric, wrong = survey.analytic, survey.numeric, survey.wrong
    if (abs(numeric) <= survey.error)[wrong].all():
        yield "mask", None
    if not analytic[wrong].any():
        yield "dropped", None
    if analytic.ndim == 2 and 1 in _long_axes(analytic) and _is_level(analytic / numeric, 1):
        yield "rows", None
    if wrong.sum() == 1 and survey.known.sum() > 2:
        yield "entry", None


def _long_axes(x: Floats) -> list[int]:
    return [axis for axis, length in enumerate(x.shape) if length > 1]


def _is_level(x: Floats, axis: int) -> bool:
    """Is x the same all along this axis, where it is known? Too few neighbours show nothing."""
    both = np.isfinite(x) & np.isfinite(beside := np.roll(x, 1, axis))
    return bool(both.sum() >= min(x.size, 8)) and close(x[both], beside[both], 1e-5)
