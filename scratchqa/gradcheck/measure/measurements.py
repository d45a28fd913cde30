"""All the measurements of one check, in order: side effects, slopes, other points, overflow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.gradcheck.adapt import return_values
from scratchqa.gradcheck.adapt.adapter import Adapter
from scratchqa.gradcheck.adapt.subject import Scope, Subject
from scratchqa.gradcheck.measure import coverage, other_points, side_effects, verdict
from scratchqa.gradcheck.measure.comparison import DIRECTIONS, EXHAUSTIVE, Comparison
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.gradcheck.measure.stability import overflow
from scratchqa.gradcheck.report import Broken, Floats, Report, entry_at, finding_for
from scratchqa.layer import Layer
from scratchqa.utils import nests
from scratchqa.utils.errors import InputError

ALL_SLOPES_ZERO = (
    "Every slope here is zero, or lost in rounding, so their agreement shows little. Try inputs on "
    "which the output moves."
)


@dataclass
class Measurements:
    """A report that still lacks the findings on wrong gradients, and the evidence for those."""

    report: Report
    subject: Subject | None = None
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def wrong(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.wrong.any()]


def measure(layer: Layer, inputs: Sequence[Any], scope: Scope) -> Measurements:
    """A Layer is measured in training mode, and then in eval mode if that differs."""
    measured = Measurements(Report(""))
    modes = ["training"] if isinstance(layer, Adapter) else ["training", "eval"]
    previous = None  # the output and the gradients in the mode before
    for mode in modes:
        rng = np.random.default_rng([scope.seed, 1])  # not the stream that the inputs may come from
        try:
            measured.subject = subject = _subject(layer, inputs, mode == "training", scope)
            gradients = _first_passes(subject, rng, measured.report)
            results = nests.flattened([subject.output(), *gradients.values()])
            if previous is None or not np.array_equal(results, previous):
                _compare(measured, subject, gradients, rng)
                if measured.report.ok and not measured.wrong:
                    _compare_at_other_points(measured, subject, rng)
            previous = results
            subject.rewind()
        except Exception as error:
            if isinstance(error, InputError) and not hasattr(error, "__notes__"):
                raise  # a wrong option, and not an error inside a forward pass
            measured.report.findings.append(finding_for(error))
            measured.comparisons = []
        if measured.wrong or not measured.report.ok:
            measured.report.mode = mode
            break
    measured.report.notes = list(dict.fromkeys(measured.report.notes))
    return measured


def _subject(layer: Layer, inputs: Sequence[Any], training: bool, scope: Scope) -> Subject:
    """In float64, unless adapted code was given float32 and runs on nothing else."""
    given = nests.arrays([inputs, [parameter.value for parameter in layer.parameters().values()]])
    if isinstance(layer, Adapter) and any(x.dtype == np.float32 for _, x in given):
        try:
            subject = Subject(layer, inputs, training, scope)
            subject.draw_upstream(np.random.default_rng(0))
            subject.gradients()
        except Exception:
            layer.dtype = np.float32
    return Subject(layer, inputs, training, scope)


def _first_passes(subject: Subject, rng: Generator, report: Report) -> dict[str, Floats]:
    """The claimed gradients, after a check of return values and side effects."""
    coverage.check_readable(subject)
    return_values.check_output(subject.first_output, exact=not subject.is_adapted)
    side_effects.check_forward(subject)
    subject.draw_upstream(rng)
    gradients = side_effects.checked_backward(subject)
    report.notes += coverage.notes(subject, gradients)
    report.findings += coverage.findings(subject, gradients)
    subject.tensors = {name: subject.tensors[name] for name in gradients}
    layer = subject.layer
    if isinstance(layer, Adapter):
        report.notes += sorted(layer.notes)
        dtypes = [layer.dtype, *(y.dtype for _, y in nests.arrays(subject.first_output))]
        subject.coarse = np.float32 in dtypes or _has_float32_digits(gradients)
        layer.eval()
    else:
        report.findings += side_effects.overwritten(subject, gradients)
        report.findings += side_effects.remembered(subject, gradients)
    return gradients


def _has_float32_digits(gradients: dict[str, Floats]) -> bool:
    """Does a gradient end where float32 does? Round numbers, such as 0.5, end much sooner."""
    rounded = [g for g in gradients.values() if (g == g.astype(np.float32)).all()]
    return any((np.frexp(g)[0] * 2**16 % 1).any() for g in rounded)


def _compare(
    measured: Measurements, subject: Subject, gradients: dict[str, Floats], rng: Generator
) -> None:
    """Measure the true gradients at the given point."""
    meter, report = Meter(subject), measured.report
    comparisons = [Comparison(meter, name, gradient) for name, gradient in gradients.items()]
    small = sum(gradient.size for gradient in gradients.values()) <= EXHAUSTIVE
    for comparison in comparisons:
        if small:
            comparison.measure_all()
        else:
            comparison.measure_some(rng)
        if not subject.coarse and verdict.rounds_to_float32(comparison):
            if not subject.is_adapted:
                raise Broken(
                    "float32",
                    "The output moves in jumps as this changes, as if forward rounded it to "
                    f"float32. {return_values.FLOAT32_REMEDY}",
                    comparison.name,
                )
            subject.coarse = True
            return _compare(measured, subject, gradients, rng)
    if subject.atol is None and (slope := verdict.tiny_slope(comparisons)):
        subject.atol = 1e-3 * slope
        return _compare(measured, subject, gradients, rng)
    measured.comparisons = comparisons
    for comparison in comparisons:
        _add_counts(report, comparison)
    if not measured.wrong:
        report.findings += verdict.inconclusive_findings(comparisons)
    if subject.coarse and any(comparison.known.any() for comparison in comparisons):
        report.notes.append(
            "It rounds as float32 does, so it was checked at that precision: an error under about "
            f"{verdict.resolution(comparisons):.0e} of the largest slope would pass."
        )


def _add_counts(report: Report, comparison: Comparison) -> None:
    """Record how much of one tensor was compared, skipped and sampled."""
    name = comparison.name
    report.compared += int(comparison.known.sum()) + comparison.directions
    if comparison.skipped.size:
        entries = {entry_at(position, comparison.analytic.shape) for position in comparison.skipped}
        report.skipped[name] = sorted(entries.union(report.skipped.get(name, [])))
    if not comparison.tried.all():
        if name not in report.sampled:
            report.sampled.append(name)
        if not comparison.wrong.any():
            report.skipped_directions += DIRECTIONS - comparison.directions


def _compare_at_other_points(measured: Measurements, subject: Subject, rng: Generator) -> None:
    """A mismatch at another point is a note, unless the code is sure to be meant for that point.

    If every slope was zero at the given point, only the others can decide, so any mismatch fails.
    """
    notes = measured.report.notes
    largest = verdict.largest_slope(measured.comparisons)
    all_zero = largest < verdict.FLOOR and not verdict.tiny_slope(measured.comparisons)
    if not (all_zero or subject.scope.other_points):
        return
    moved = other_points.nearby(subject, rng)
    free = {c.name: moved[c.name] for c in measured.comparisons if _may_be_moved(c, subject)}
    points = []
    if free:
        points.append((f"{', '.join(free)} moved a little", free, True))
    if len(free) < len(moved):
        points.append(("every value moved a little", moved, all_zero))
    points += [(change, values, all_zero) for change, values in other_points.distant(subject)]
    for change, values, is_decisive in points:
        comparisons = other_points.comparisons_at(subject, values, rng)
        wrong = ", ".join(c.name for c in comparisons if c.wrong.any())
        if not wrong:
            continue
        if is_decisive:
            subject.put(values)
            measured.comparisons = comparisons
            notes.append(f"It is right at the values given, but not with {change}, as shown here.")
            return
        notes.append(
            f"With {change}, the gradient of {wrong} is wrong. If the code is meant for such "
            "inputs, it has a mistake that these do not show, such as a branch never taken."
        )
        break
    if all_zero and measured.report.compared:
        notes.append(ALL_SLOPES_ZERO)
    if note := overflow(subject):
        notes.append(note)


def _may_be_moved(comparison: Comparison, subject: Subject) -> bool:
    """Must the code be right at nearby values of this tensor too?

    An input may have a constraint, as a symmetric matrix does. A weight has none, nor has an array
    of ones, and one that sits on kinks must be moved to be judged at all.
    """
    tensor = comparison.tensor
    is_constant = tensor.size > 1 and len(np.unique(nests.on_host(tensor))) == 1
    has_kinks = not comparison.tried.all() and comparison.directions < DIRECTIONS
    return bool(comparison.name in subject.parameters or is_constant or has_kinks)
