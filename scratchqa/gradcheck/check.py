"""The check itself: first the layer's conduct, then its derivatives, in both modes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from scratchqa.errors import InputError
from scratchqa.gradcheck import conduct, nests, returns
from scratchqa.gradcheck.diagnosis import diagnose
from scratchqa.gradcheck.differences import Meter
from scratchqa.gradcheck.functions import Function
from scratchqa.gradcheck.report import Finding, Floats, Report, entry_at, finding_for
from scratchqa.gradcheck.subject import Subject
from scratchqa.gradcheck.survey import EXHAUSTIVE, Survey
from scratchqa.layer import Layer


def check_gradients(
    layer: Layer | Callable[..., Any],
    *inputs: Any,
    grad: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    term: int | None = None,
    parameters: Sequence[str] | None = None,
    seed: int = 0,
) -> Report:
    """Compare a backward pass with finite differences, on every input and parameter.

        check_gradients(layer, x)
        check_gradients(f, x, w, grad=g)      # f gives a number, g(x, w) its gradients
        check_gradients(f, x, w, backward=b)  # f gives an array, b(d_y, x, w) the gradients

    `term` picks one item of a tuple output, and `parameters` limits the check to those at or
    under the given paths. `seed` draws the upstream gradient. The check runs on float64 copies,
    so the layer and the inputs stay as they were.
    """
    report = Report(getattr(layer, "__name__", type(layer).__name__))
    layer = _as_layer(layer, grad, backward)
    settled = None  # the output and the gradients of the mode before
    for mode in ("training", "eval"):
        rng = np.random.default_rng([seed, 1])  # not the stream that the inputs may come from
        try:
            with np.errstate(all="ignore"):  # a step may leave the domain; NaN is dealt with
                subject = Subject(layer, inputs, mode == "training", parameters)
                returns.check_output(subject.first_output)
                conduct.check_forward(subject)
                subject.draw_upstream(rng, term)
                gradients = conduct.checked_backward(subject)
                report.findings += conduct.overwritten(subject, gradients)
                report.findings += conduct.remembered(subject, gradients)

                results = nests.flattened([subject.output(), *gradients.values()])
                if settled is None or not np.array_equal(results, settled):
                    _compare(subject, gradients, rng, report)
                settled = results
        except InputError:
            raise
        except Exception as error:
            report.findings.append(finding_for(error))
        if not report.ok:
            report.mode = mode
            break
    return report


def assert_gradients(layer: Layer | Callable[..., Any], *inputs: Any, **options: Any) -> None:
    """`check_gradients` for a test: unless the report is ok, raise it as an AssertionError."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check_gradients(layer, *inputs, **options)
    if not report.ok:
        raise AssertionError(str(report))


def _as_layer(
    layer: Any, grad: Callable[..., Any] | None, backward: Callable[..., Any] | None
) -> Layer:
    if isinstance(layer, type) or not callable(layer):
        raise InputError(f"The first argument is a layer or a function to check, not {layer!r}.")
    if not isinstance(layer, Layer):
        return Function(layer, grad, backward)
    if grad or backward:
        raise InputError("grad= and backward= are for plain functions. A layer has its own.")
    return layer


def _compare(
    subject: Subject, gradients: dict[str, Floats], rng: np.random.Generator, report: Report
) -> None:
    """Measure the true gradients, and enter in the report how the claimed ones fared."""
    meter = Meter(subject)
    surveys = [Survey(meter, name, gradient) for name, gradient in gradients.items()]
    small = sum(gradient.size for gradient in gradients.values()) <= EXHAUSTIVE
    for survey in surveys:
        if small:
            survey.measure_all()
        else:
            survey.measure_some(rng)
        report.compared += int(survey.known.sum()) + survey.directions
        if survey.skipped.size:
            entries = {entry_at(position, survey.analytic.shape) for position in survey.skipped}
            report.skipped[survey.name] = sorted(entries.union(report.skipped.get(survey.name, [])))
        if not survey.tried.all() and survey.name not in report.sampled:
            report.sampled.append(survey.name)

    for survey in surveys:
        doubtful = 2 * len(survey.skipped) > survey.tried.sum()
        if (doubtful or survey.wrong.any()) and _is_staircase(survey):
            cause = "The output moves in jumps as this changes, as if forward rounded to float32."
            report.findings.append(
                Finding("float32", f"{cause} {returns.FLOAT32_REMEDY}", survey.name)
            )
        elif survey.wrong.any():
            report.findings.append(diagnose(survey, gradients))
        elif doubtful:
            cause = (
                f"Of {survey.tried.sum()} entries, {len(survey.skipped)} have no clear slope, which "
                "leaves too few to judge by. Use random values, away from zeros and ties. If "
                "they are random already, look for a step of forward that is in float32."
            )
            report.findings.append(Finding("inconclusive", cause, survey.name))
    if report.ok:
        report.findings += _blind(surveys)


def _is_staircase(survey: Survey) -> bool:
    """Does the output stand still for a move that float32 cannot see, but not for larger ones?"""
    values = nests.on_host(survey.tensor).ravel()
    where = np.flatnonzero(survey.wrong | ~survey.known & survey.tried)[:8]
    direction = values[where] * np.linspace(1, 2, len(where))
    unseen, *seen = (survey.meter.rise(survey.tensor, where, direction, t) for t in (1e-11, 1e-4))
    return unseen == 0 and abs(seen[0]) > 1e7 * survey.meter.noise


def _blind(surveys: list[Survey]) -> Iterator[Finding]:
    """Agreement means nothing if there was nothing to compare, or if anything would agree."""
    if not surveys:
        yield Finding("inconclusive", "Nothing here has a gradient: no float input, no parameter.")
    errors = nests.flattened([survey.error[survey.known] for survey in surveys])
    slopes = nests.flattened([survey.numeric[survey.known] for survey in surveys])
    if errors.size and errors.min() > 1e-2 * abs(slopes).max() + 1e-8:
        yield Finding(
            "inconclusive",
            "The output is so large beside its slopes that rounding hides them. Check it without "
            "the large constant, or on smaller inputs.",
        )
