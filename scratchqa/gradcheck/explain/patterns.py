"""From the pattern of a wrong gradient to its likely cause.

Each rule looks for the pattern that a common mistake leaves. They are tried in order, from the most
specific to the least, and the first that fits is reported in the words of `causes`.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from scratchqa.backend import array_module
from scratchqa.gradcheck.explain.causes import cause_text
from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.measure.finite_differences import STEP
from scratchqa.gradcheck.report import Finding, Floats, entry_at
from scratchqa.utils.nests import arrays, close, mapped, on_host

Causes: TypeAlias = Iterator[tuple[str, object]]
"""The kind of each cause that fits, and a detail for its explanation."""

_MOST_OUTPUTS = 100  # that are each given a backward pass of their own


def diagnose(comparison: Comparison, others: list[Comparison]) -> Finding:
    """The finding for a tensor with wrong entries. `others` has a comparison for every tensor."""
    analytic, numeric = comparison.analytic, comparison.numeric
    entry = entry_at(_worst(comparison), analytic.shape)
    kind, detail = next(_causes(comparison, others))
    cause = cause_text(kind, detail)
    if analytic.size > 1:
        wrong, known = comparison.wrong.sum(), comparison.known.sum()
        cause = f"Wrong at {wrong} of {known} entries measured. {cause}"
    values = float(analytic[entry]), float(numeric[entry])
    return Finding(kind, cause, comparison.name, entry, *values, analytic, numeric)


def _worst(comparison: Comparison) -> int:
    """The flat position at which the two gradients are furthest apart."""
    gaps = abs(comparison.analytic - comparison.numeric)
    return int(np.where(comparison.wrong, gaps, -1).argmax())


def _causes(comparison: Comparison, others: list[Comparison]) -> Causes:
    yield from _absent(comparison)
    yield from _upstream_misused(comparison)
    yield from _misplaced(comparison, others)
    yield from _repeats_not_summed(comparison)
    yield from _scaled(comparison)
    yield from _regulariser_forgotten(comparison)
    yield from _path_missing(comparison)
    yield from _diagonal_alone(comparison)
    yield from _last_step_alone(comparison)
    yield from _partly_wrong(comparison)
    yield from _outputs_ignored(comparison)
    yield "unknown", None


def _fits(comparison: Comparison, guess: Floats) -> bool:
    """Is this the true gradient, as far as that is known?"""
    known = comparison.known
    return guess.shape == known.shape and close(guess[known], comparison.numeric[known], 1e-4)


def _absent(comparison: Comparison) -> Causes:
    if not comparison.analytic.any():
        yield "missing", None
    if not (abs(comparison.numeric) > comparison.error).any():
        yield "unused", None


def _upstream_misused(comparison: Comparison) -> Causes:
    """A right backward pass is linear: twice the upstream gradient gives twice the result."""
    subject = comparison.meter.subject
    if subject.takes_upstream:
        doubled = subject.gradients(mapped(lambda d_y: 2 * d_y, subject.upstream))[comparison.name]
        if close(doubled, comparison.analytic):
            yield "upstream", "does not depend on"
        if not close(doubled, 2 * comparison.analytic, 1e-4):
            yield "upstream", "is not proportional to"


def _misplaced(comparison: Comparison, others: list[Comparison]) -> Causes:
    x, known = comparison.analytic, comparison.known
    if _fits(comparison, -x):
        yield "sign", None
    if _fits(comparison, x) or known.sum() < 2:
        return  # so nearly right, or so small, that any rearrangement would seem to fit
    for other in others:
        if other.wrong.any() and _fits(comparison, other.analytic):
            yield "swapped", other.name
    if x.ndim > 1:
        guesses = x.T, x.swapaxes(-1, -2), x.swapaxes(0, 1), x.reshape(x.shape[::-1]).T
        if any(_fits(comparison, guess) for guess in guesses):
            yield "transpose", "this gradient"
    yield from _square_matrix_transposed(comparison)
    if close(np.sort(x[known]), np.sort(comparison.numeric[known]), 1e-5):
        yield "order", None
    sample = np.unique(comparison.numeric[comparison.wrong & (abs(comparison.numeric) > 1e-3)])[:16]
    if not known.all() and len(sample) > 3 and all(abs(x - v).min() < 1e-9 for v in sample):
        yield "order", None  # each value that was measured is there, somewhere


def _square_matrix_transposed(comparison: Comparison) -> Causes:
    """An experiment: transpose each square tensor in turn, after forward and before backward."""
    subject = comparison.meter.subject
    for name, matrix in subject.tensors.items():
        if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 1:
            overwrite, before = partial(array_module(matrix).copyto, matrix), matrix.copy()
            retried = comparison.analytic
            with suppress(Exception):  # an experiment that fails shows nothing
                retried = subject.gradients(between=partial(overwrite, before.T))[comparison.name]
            overwrite(before)
            if _fits(comparison, retried):
                yield "transpose", f"{name} in backward"


def _repeats_not_summed(comparison: Comparison) -> Causes:
    """Are the wrong rows all among those that an integer input names more than once?"""
    wrong = np.atleast_1d(comparison.wrong)
    for name, x in comparison.meter.subject.inputs.items():
        for path, ids in arrays(x, name):
            rows, counts = np.unique(on_host(ids), return_counts=True)
            if ids.dtype.kind not in "iu" or rows.max(initial=0) >= len(wrong):
                continue
            repeated = rows[counts > 1]
            in_proportion = _factor(comparison) is not None and len(repeated) == len(rows)
            if np.isin(np.nonzero(wrong)[0], repeated).all() and not in_proportion:
                yield "repeats", path


def _factor(comparison: Comparison) -> float | None:
    """The constant by which the claim is a multiple of the truth, if there is one."""
    analytic, numeric = comparison.analytic[comparison.known], comparison.numeric[comparison.known]
    factor = float(analytic @ numeric / (numeric @ numeric))
    # Any one number is a multiple of any other, so a lone entry needs a likely factor.
    likely = any(abs(factor / k - 1) < 1e-5 or abs(factor * k - 1) < 1e-5 for k in range(2, 100))
    enough = likely or comparison.wrong.sum() > 1
    if enough and factor and close(analytic, factor * numeric, 1e-5):
        return factor
    return None


def _scaled(comparison: Comparison) -> Causes:
    if _fits(comparison, comparison.analytic) and comparison.wrong.sum() > 1:
        yield "precision", None
    if factor := _factor(comparison):
        divisor = round(1 / factor)
        if 1 < divisor < 1e4 and abs(divisor * factor - 1) < 1e-5:
            yield "factor", f"1/{divisor} of"
        else:
            yield "factor", f"{factor:.5g} times"


def _path_missing(comparison: Comparison) -> Causes:
    analytic, upstream = comparison.analytic, comparison.meter.upstream
    if upstream.size == analytic.size > 1:
        upstream = upstream.reshape(analytic.shape)
        if _fits(comparison, analytic + upstream):
            yield "path", "missing: the direct one, by which forward adds this tensor to the output"
    missing_part = comparison.numeric - analytic
    for axis in _long_axes(analytic):
        if _is_constant(analytic, axis) and not _is_constant(comparison.numeric, axis):
            yield "broadcast", axis
        if _is_constant(missing_part, axis) and not _is_constant(analytic, axis):
            moved, gathered = _links(comparison)
            if gathered <= moved:  # or else backward has a path that forward lacks
                state = "missing" if gathered < moved else "missing or wrong"
                shared = f"a sum or a mean that all entries on axis {axis} share"
                yield "path", f"{state}: the one through {shared}"
    if upstream.size > 1 and close(upstream, analytic):
        yield "unchanged", None


def _outputs_ignored(comparison: Comparison) -> Causes:
    moved, gathered = _links(comparison)
    if gathered < moved:
        counts = f"moves {len(moved)} outputs, and backward gathers from only {len(gathered)}"
        yield "path", f"missing: this entry {counts}"


def _links(comparison: Comparison) -> tuple[set[np.intp], set[np.intp]]:
    """The outputs that the worst entry moves, and those that send it a gradient in backward.

    Each output takes a backward pass of its own. Of too many, both sets are empty.
    """
    meter, position = comparison.meter, _worst(comparison)
    subject, size = meter.subject, meter.output.size
    if not 1 < size <= _MOST_OUTPUTS:
        return set(), set()
    nudged = on_host(comparison.tensor)
    nudged.flat[position] += STEP * max(abs(nudged.flat[position]), 1)
    with suppress(Exception):  # an experiment that fails shows nothing
        with subject.holding({comparison.name: nudged}):
            moves = abs(meter.upstream * (subject.output() - meter.output))
        units = (_shaped_like(subject.upstream, unit) for unit in np.eye(size))
        shares = np.array([subject.gradients(u)[comparison.name].flat[position] for u in units])
        moved, gathered = moves > 1e-8 * moves.max(), meter.upstream * shares != 0
        return set(np.flatnonzero(moved)), set(np.flatnonzero(gathered))
    return set(), set()


def _shaped_like(nest: Any, vector: Floats) -> Any:
    """The nest, with its arrays filled in turn from the vector."""
    ends = np.cumsum([x.size for _, x in arrays(nest)])
    parts = iter(np.split(vector, ends))
    return mapped(lambda x: 0 * x + array_module(x).asarray(next(parts).reshape(x.shape)), nest)


def _regulariser_forgotten(comparison: Comparison) -> Causes:
    known = comparison.known
    tensor = on_host(comparison.tensor)[known]
    missing_part = (comparison.numeric - comparison.analytic)[known]
    if known.sum() > 2 and tensor.any() and comparison.meter.output.size == 1:
        rate = float(missing_part @ tensor / (tensor @ tensor))
        if close(missing_part, rate * tensor, 1e-4):
            yield "regulariser", f"{rate / comparison.meter.upstream[0]:.4g}"


def _diagonal_alone(comparison: Comparison) -> Causes:
    """Does each entry's gradient account for its own output alone? Measure that at a few."""
    meter, positions = comparison.meter, np.flatnonzero(comparison.wrong)[:4]
    if meter.upstream.size != comparison.analytic.size or len(positions) < 2:
        return
    own, whole = [], meter.upstream
    for position in positions:
        meter.upstream = whole * (np.arange(whole.size) == position)
        f = partial(meter.rise, comparison.tensor, position[None], np.ones(1))
        own.append((f(1e-5) - f(-1e-5)) / 2e-5)
    meter.upstream = whole
    if any(own) and close(np.array(own), comparison.analytic.ravel()[positions], 1e-4):
        yield "diagonal", None


def _last_step_alone(comparison: Comparison) -> Causes:
    """Time is the first axis of a sequence, or the second of a batch of them."""
    for axis in range(min(comparison.wrong.ndim - 1, 2)):
        by_step = np.moveaxis(comparison.wrong, axis, 0).reshape(comparison.wrong.shape[axis], -1)
        last = comparison.analytic.take(-1, axis)
        enough = len(by_step) > 2 and comparison.known.all() and last.any()
        if enough and by_step[:-1].any(axis=1).all() and not by_step[-1].any():
            yield "time", axis


def _partly_wrong(comparison: Comparison) -> Causes:
    analytic, numeric, wrong = comparison.analytic, comparison.numeric, comparison.wrong
    if (abs(numeric) <= comparison.error)[wrong].all():
        yield "mask", None
    if not analytic[wrong].any():
        yield "dropped", None
    if analytic.ndim == 2 and 1 in _long_axes(analytic) and _is_constant(analytic / numeric, 1):
        yield "rows", None
    if wrong.sum() == 1 and comparison.known.sum() > 2:
        yield "entry", None


def _long_axes(x: Floats) -> list[int]:
    return [axis for axis, length in enumerate(x.shape) if length > 1]


def _is_constant(x: Floats, axis: int) -> bool:
    """Is x the same all along this axis, where it is known? Too few neighbours show nothing."""
    beside = np.roll(x, 1, axis)
    both = np.isfinite(x) & np.isfinite(beside)
    return bool(both.sum() >= min(x.size, 8)) and close(x[both], beside[both], 1e-5)
