"""The check itself: first the layer's conduct, then its derivatives, in both modes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scratchqa import nests
from scratchqa.errors import InputError
from scratchqa.gradcheck import conduct, returns
from scratchqa.gradcheck.differences import Meter
from scratchqa.gradcheck.functions import Function
from scratchqa.gradcheck.report import Floats, Report, entry_at, finding_for
from scratchqa.gradcheck.subject import Subject
from scratchqa.gradcheck.survey import DIRECTIONS, EXHAUSTIVE, Survey
from scratchqa.gradcheck.verdict import judge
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
        if not survey.tried.all():
            report.sampled += [] if survey.name in report.sampled else [survey.name]
            report.skipped_directions += 0 if survey.wrong.any() else DIRECTIONS - survey.directions

    report.findings += judge(surveys)
