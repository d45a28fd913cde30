"""All the measurements of one check, in order: conduct, slopes, other points, large inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import is_array
from scratchqa.gradcheck.adapt import return_values
from scratchqa.gradcheck.adapt.adapter import Adapter
from scratchqa.gradcheck.adapt.objects import Stateful
from scratchqa.gradcheck.adapt.subject import Scope, Subject
from scratchqa.gradcheck.measure import other_points, side_effects, verdict
from scratchqa.gradcheck.measure.comparison import DIRECTIONS, EXHAUSTIVE, Survey
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.gradcheck.measure.stability import overflow
from scratchqa.gradcheck.report import Broken, Floats, Report, entry_at, finding_for
from scratchqa.layer import Layer
from scratchqa.utils import nests
from scratchqa.utils.errors import InputError


@dataclass
class Examination:
    """A report that still lacks the findings on wrong gradients, and the evidence for those."""

    report: Report
    subject: Subject | None = None
    surveys: list[Survey] = field(default_factory=list)

    @property
    def wrong(self) -> list[Survey]:
        return [survey for survey in self.surveys if survey.wrong.any()]


def examine(layer: Layer, inputs: Sequence[Any], scope: Scope) -> Examination:
    """A Layer is examined in training mode, and then in eval mode if that differs."""
    found, settled = Examination(Report("")), None
    for mode in ("training",) if isinstance(layer, Adapter) else ("training", "eval"):
        rng = np.random.default_rng([scope.seed, 1])  # not the stream that the inputs may come from
        try:
            found.subject = subject = _subject(layer, inputs, mode == "training", scope)
            gradients = _first_passes(subject, rng, found.report)
            results = nests.flattened([subject.output(), *gradients.values()])
            if settled is None or not np.array_equal(results, settled):
                _compare(found, subject, gradients, rng)
                if found.report.ok and not found.wrong:
                    _look_elsewhere(found, subject, rng)
            settled = results
            subject.rewind()
        except Exception as error:
            if isinstance(error, InputError) and not hasattr(error, "__notes__"):
                raise  # a wrong option, and not an error inside a forward pass
            found.report.findings.append(finding_for(error))
            found.surveys = []
        if found.wrong or not found.report.ok:
            found.report.mode = mode
            break
    found.report.notes = list(dict.fromkeys(found.report.notes))
    return found


def _subject(layer: Layer, inputs: Sequence[Any], training: bool, scope: Scope) -> Subject:
    """In float64, unless outside code was given float32 and runs on nothing else."""
    if isinstance(layer, Adapter) and any(x.dtype == np.float32 for _, x in nests.arrays(inputs)):
        try:
            subject = Subject(layer, inputs, training, scope)
            subject.draw_upstream(np.random.default_rng(0))
            subject.gradients()
        except Exception:
            layer.dtype = np.float32
    return Subject(layer, inputs, training, scope)


def _first_passes(subject: Subject, rng: Generator, report: Report) -> dict[str, Floats]:
    """The claimed gradients, once the code is known to return the right things and to behave."""
    return_values.check_output(subject.first_output, exact=not subject.outside)
    side_effects.check_forward(subject)
    subject.draw_upstream(rng)
    gradients = side_effects.checked_backward(subject)
    if unchecked := [*_unchecked(subject, gradients)]:
        remedy = " If a gradient was taken for another input's, name its own in wrt=."
        remedy *= subject.outside and bool(subject.wrt) and subject.wrt[0] in gradients
        report.notes.append(f"Not checked, for lack of a gradient: {', '.join(unchecked)}.{remedy}")
    if isinstance(subject.layer, Stateful) and (arrays := ", ".join(subject.layer.unchecked())):
        report.notes.append(f"Not checked: {arrays}. Name any weights among them in weights=.")
    subject.tensors = {name: subject.tensors[name] for name in gradients}
    if isinstance(layer := subject.layer, Adapter):
        report.notes += sorted(layer.remarks)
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


def _unchecked(subject: Subject, gradients: dict[str, Floats]) -> Iterator[str]:
    yield from (name for name in subject.tensors if name not in gradients)
    if not subject.outside:
        for path, part in {"self": subject.layer, **subject.layer.sublayers()}.items():
            floats = [k for k, x in vars(part).items() if is_array(x) and nests.is_float(x)]
            yield from (f"{path}.{key}, which is no Parameter" for key in floats)


def _compare(
    found: Examination, subject: Subject, gradients: dict[str, Floats], rng: Generator
) -> None:
    """Measure the true gradients at the given point."""
    meter, report = Meter(subject), found.report
    surveys = [Survey(meter, name, gradient) for name, gradient in gradients.items()]
    small = sum(gradient.size for gradient in gradients.values()) <= EXHAUSTIVE
    for survey in surveys:
        survey.measure_all() if small else survey.measure_some(rng)
        if not subject.coarse and verdict.rounds_to_float32(survey):
            if not subject.outside:
                cause = "The output moves in jumps as this changes, as if forward rounded it to "
                raise Broken(
                    "float32", f"{cause}float32. {return_values.FLOAT32_REMEDY}", survey.name
                )
            subject.coarse = True
            return _compare(found, subject, gradients, rng)
    found.surveys = surveys
    for survey in surveys:
        report.compared += int(survey.known.sum()) + survey.directions
        if survey.skipped.size:
            entries = {entry_at(position, survey.analytic.shape) for position in survey.skipped}
            report.skipped[survey.name] = sorted(entries.union(report.skipped.get(survey.name, [])))
        if not survey.tried.all():
            report.sampled += [] if survey.name in report.sampled else [survey.name]
            report.skipped_directions += 0 if survey.wrong.any() else DIRECTIONS - survey.directions
    if not found.wrong:
        report.findings += verdict.doubts(surveys)
    if subject.coarse and any(survey.known.any() for survey in surveys):
        report.notes.append(
            "It rounds as float32 does, so it was checked at that precision: an error under about "
            f"{verdict.resolution(surveys):.0e} of the largest slope would pass."
        )


def _look_elsewhere(found: Examination, subject: Subject, rng: Generator) -> None:
    """A mismatch elsewhere fails the check only if that point is sure to be a fair one.

    An input may be bound by a rule, as a symmetric matrix is. A weight is not, nor is an array of
    ones, and one that sits on kinks must be moved to be judged at all.
    """
    notes = found.report.notes
    flat = verdict.largest_slope(found.surveys) < verdict.FLOOR
    if not (flat or subject.scope.elsewhere):
        return
    moved = other_points.nearby(subject, rng)
    free = {s.name: moved[s.name] for s in found.surveys if _is_free(s, subject)}
    points = [(f"{', '.join(free)} moved a little", free, True)] if free else []
    points += [("every value moved a little", moved, flat)] * (len(free) < len(moved))
    points += [(change, values, flat) for change, values in other_points.distant(subject)]
    for change, values, is_fair in points:
        surveys = other_points.surveys_at(subject, values, rng)
        if not (wrong := ", ".join(survey.name for survey in surveys if survey.wrong.any())):
            continue
        if is_fair:
            subject.put(values)
            found.surveys = surveys
            notes.append(f"It is right at the values given, but not with {change}, as shown here.")
            return
        notes.append(
            f"With {change}, the gradient of {wrong} is wrong. If the code is meant for such "
            "inputs, it has a mistake that these do not show, such as a branch never taken."
        )
        break
    if flat and found.report.compared:
        notes.append(FLAT)
    notes += filter(None, [overflow(subject)])


def _is_free(survey: Survey, subject: Subject) -> bool:
    unseen = not survey.tried.all() and survey.directions < DIRECTIONS
    level = survey.tensor.size > 1 and len(np.unique(nests.on_host(survey.tensor))) == 1
    return bool(survey.name in subject.parameters or level or unseen)


FLAT = (
    f"Every slope here is zero, or under {verdict.FLOOR:.0e}, so their agreement shows little. Try "
    "inputs on which the output moves."
)
