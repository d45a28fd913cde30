"""From the pattern of a wrong gradient to its likely cause.

Each rule looks for the mark that one common mistake leaves. They are tried in order, from the
most telling to the least, and the first that fits is reported.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from scratchqa.backend import Array
from scratchqa.gradcheck import nests
from scratchqa.gradcheck.report import Finding, Floats, entry_at
from scratchqa.gradcheck.survey import Survey

Causes = Iterator[tuple[str, str]]
"""The kind of each cause that fits, and its explanation."""


def diagnose(survey: Survey, gradients: dict[str, Floats]) -> Finding:
    """The finding for a tensor with wrong entries. `gradients` has the claims for all tensors."""
    analytic, numeric = survey.analytic, survey.numeric
    entry = entry_at(np.where(survey.wrong, abs(analytic - numeric), -1).argmax(), analytic.shape)
    kind, cause = next(_causes(survey, gradients))
    tally = f"Wrong at {survey.wrong.sum()} of the {survey.known.sum()} entries measured."
    values = float(analytic[entry]), float(numeric[entry])
    return Finding(kind, f"{tally} {cause}", survey.name, entry, *values, analytic, numeric)


def _causes(survey: Survey, gradients: dict[str, Floats]) -> Causes:
    yield from _absent(survey)
    yield from _upstream_misused(survey)
    yield from _misplaced(survey, gradients)
    yield from _repeats(survey)
    yield from _scaled(survey)
    yield from _incomplete(survey)
    yield (
        "unknown",
        (
            "No simple pattern fits. Look for a missing path (a value that forward uses twice needs "
            "the sum of both gradients), or a step whose derivative is wrong or left out."
        ),
    )


def _fits(survey: Survey, guess: Floats) -> bool:
    """Is this the true gradient, as far as that is known?"""
    known = survey.known
    return guess.shape == known.shape and nests.close(guess[known], survey.numeric[known], 1e-4)


def _absent(survey: Survey) -> Causes:
    if not survey.analytic.any():
        yield (
            "missing",
            (
                "The gradient is all zeros, yet the output depends on this tensor: backward never "
                "computes it, or never adds it to .grad."
            ),
        )
    if not (abs(survey.numeric) > survey.error).any():
        yield (
            "unused",
            (
                "The output does not depend on this tensor here, so its gradient must be zero. "
                "Either forward forgets to use it, or backward lacks a mask or a term that cancels."
            ),
        )


def _upstream_misused(survey: Survey) -> Causes:
    """A right backward pass is linear: twice the upstream gradient gives twice the result."""
    subject = survey.meter.subject
    if not subject.takes_upstream:
        return
    doubled = subject.gradients(nests.mapped(lambda d_y: 2 * d_y, subject.upstream))[survey.name]
    if not nests.close(doubled, 2 * survey.analytic, 1e-4):
        how = "does not depend on" if nests.close(doubled, survey.analytic) else "is not linear in"
        yield (
            "upstream",
            (
                f"The result {how} the upstream gradient. By the chain rule, every term is a local "
                "derivative times the gradient that backward receives."
            ),
        )


def _misplaced(survey: Survey, gradients: dict[str, Floats]) -> Causes:
    analytic, known = survey.analytic, survey.known
    if _fits(survey, -analytic):
        yield "sign", "The sign is flipped: look for a lost minus, or a subtraction turned round."
    for name, other in gradients.items():
        if name != survey.name and _fits(survey, other) and known.sum() > 1:
            yield (
                "swapped",
                (
                    f"The right values went to {name}. Return gradients in the order of the inputs, "
                    "and add each parameter's to its own .grad."
                ),
            )
    if analytic.ndim > 1 and any(_fits(survey, guess) for guess in _transposes(analytic)):
        yield "transpose", "The values are right, but transposed. Check the order of the axes."
    for name in _mended_by_transposing(survey):
        yield (
            "transpose",
            (
                f"It would be right with {name} transposed in backward. That matrix is square, so the "
                "shapes did not object."
            ),
        )
    if nests.close(np.sort(analytic[known]), np.sort(survey.numeric[known]), 1e-5):
        yield (
            "order",
            (
                "The values are right, but in the wrong places. Look for an index that is off by "
                "one, or a reversal, sort or reshape that backward does not undo."
            ),
        )


def _transposes(x: Floats) -> list[Floats]:
    return [x.T, x.swapaxes(-1, -2), x.swapaxes(0, 1), x.reshape(x.shape[::-1]).T]


def _mended_by_transposing(survey: Survey) -> list[str]:
    """Try it: transpose each square matrix in turn, after forward and before backward."""
    subject, mended = survey.meter.subject, []
    for name, matrix in subject.tensors.items():
        if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 1:
            before = matrix.copy()
            with suppress(Exception):  # the experiment may fail; then it shows nothing
                trial = subject.gradients(between=partial(_assign, matrix, before.T))
                mended += [name] if _fits(survey, trial[survey.name]) else []
            _assign(matrix, before)
    return mended


def _assign(tensor: Array, values: Array) -> None:
    tensor[...] = values


def _repeats(survey: Survey) -> Causes:
    """Are the wrong rows just those which an integer input names more than once?"""
    if survey.wrong.ndim == 0:
        return
    rows = np.nonzero(survey.wrong)[0]
    for name, x in survey.meter.subject.inputs.items():
        for path, ids in nests.arrays(x, name):
            if ids.dtype.kind in "iu":
                values, counts = np.unique(nests.on_host(ids), return_counts=True)
                if values.max(initial=0) < len(survey.wrong) and set(rows) <= set(
                    values[counts > 1]
                ):
                    yield (
                        "repeats",
                        (
                            f"Only rows that {path} names more than once are wrong: repeated indices "
                            "are not summed. 'grad[ids] += rows' keeps one row for each id; use "
                            "np.add.at(grad, ids, rows), or Parameter.add_rows."
                        ),
                    )


def _scaled(survey: Survey) -> Causes:
    analytic, numeric = survey.analytic[survey.known], survey.numeric[survey.known]
    factor = analytic @ numeric / (numeric @ numeric)
    if nests.close(analytic, numeric, 1e-4):
        yield (
            "precision",
            (
                "The two are close, but further apart than float64 explains. Look for a step in "
                "float32, a rounded constant, or an epsilon that only one of the passes has."
            ),
        )
    if survey.wrong.sum() > 1 and factor and nests.close(analytic, factor * numeric, 1e-5):
        whole = round(1 / factor)
        times = f"1/{whole} of" if whole > 1 and abs(whole * factor - 1) < 1e-4 else None
        yield (
            "factor",
            (
                f"Every entry is {times or f'{factor:.5g} times'} the true one. Look for a constant "
                "factor: a mean taken for a sum, the 2 from a square, a scale in only one pass."
            ),
        )


def _incomplete(survey: Survey) -> Causes:
    analytic, numeric, wrong = survey.analytic, survey.numeric, survey.wrong
    upstream = survey.meter.upstream
    if upstream.size == analytic.size > 1:
        upstream = upstream.reshape(analytic.shape)
        if _fits(survey, analytic + upstream):
            yield (
                "path",
                (
                    "A path is missing: what is lacking is the upstream gradient itself. Forward adds "
                    "this tensor straight to the output, so backward must add that share too."
                ),
            )
    if (abs(numeric) <= survey.error)[wrong].all():
        yield (
            "mask",
            (
                "The true gradient is zero at each of them, as they do not reach the output. Apply "
                "the mask or the selection that forward applied."
            ),
        )
    if not analytic[wrong].any():
        yield (
            "path",
            (
                "backward gives zero at each of them, so a path is missing. Look for a slice or a "
                "loop that stops short, or a mask that hides too much."
            ),
        )
    for axis, length in enumerate(analytic.shape):
        if length > 1 and not np.ptp(analytic, axis=axis).any() and wrong.sum() > 1:
            yield (
                "broadcast",
                (
                    f"backward gives the same value all along axis {axis}. Look for a sum over the "
                    "wrong axis, whose result was then broadcast to this shape."
                ),
            )
    for axis, length in enumerate(analytic.shape):
        lack = numeric - analytic
        if length > 1 and nests.close(lack, np.roll(lack, 1, axis), 1e-4):
            yield (
                "path",
                (
                    f"The error is the same all along axis {axis}, so a path is missing: the one "
                    "through something that those entries share, such as their mean or their sum."
                ),
            )
    if wrong.sum() == 1 and survey.known.sum() > 2:
        yield "entry", "The rest are right, so look at an edge case, or at the ends of a range."
