"""The check itself: adapt the code, measure its gradients, and explain any that is wrong."""

import math
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from scratchqa.gradcheck.adapt.dispatch import adapted
from scratchqa.gradcheck.adapt.functions import WithBackward, WithCache
from scratchqa.gradcheck.adapt.isolation import isolated
from scratchqa.gradcheck.adapt.subject import Scope
from scratchqa.gradcheck.explain.findings import explain
from scratchqa.gradcheck.measure.measurements import Measurements, measure
from scratchqa.gradcheck.report import NOT_CHECKED, Finding, Report
from scratchqa.layer import Layer
from scratchqa.utils.errors import InputError


def check_gradients(
    layer: Any,
    *inputs: Any,
    grad: Callable[..., Any] | bool | None = None,
    backward: Callable[..., Any] | None = None,
    cache: bool = False,
    weights: Mapping[str, str] | None = None,
    wrt: Sequence[int | str] | None = None,
    term: int | None = None,
    parameters: Sequence[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    seed: int = 0,
) -> Report:
    """Compare a backward pass with finite differences, on every input and parameter.

        check_gradients(layer, x)
        check_gradients(f, x, w, grad=g)                  # f gives a number, g(x, w) its gradients
        check_gradients(f, x, w, grad=True)               # f gives (loss, gradients)
        check_gradients(f, x, w, backward=b)              # b(d_y, x, w) gives the gradients
        check_gradients(f, x, w, backward=b, cache=True)  # f gives (y, cache); b takes (d_y, cache)
        check_gradients(dense, x, weights={"W": "dW"})    # any object with forward and backward
        check_gradients(MyFunction.apply, tensor)         # PyTorch, and likewise JAX

    `wrt` picks inputs by position or name, `term` one item of a tuple output, and `parameters`
    those at or under the given paths. `rtol` and `atol` are the relative and absolute tolerances,
    and `seed` draws the upstream gradient. The check runs on float64 copies, so the code and inputs
    stay as they were.
    """
    if rtol is not None and not 0 < rtol < 1:
        raise InputError(f"rtol is a relative tolerance, above 0 and below 1, and not {rtol}.")
    if atol is not None and not 0 <= atol < math.inf:
        raise InputError(f"atol is an absolute tolerance, 0 or more, and not {atol}.")
    with isolated():
        code, arrays = adapted(layer, inputs, grad, backward, cache, weights)
    scope = Scope(term, parameters, wrt, rtol, atol, seed)
    return check(_name_of(layer), code, arrays, scope, find_line=not _is_shrinking())


def assert_gradients(layer: Any, *inputs: Any, **options: Any) -> None:
    """`check_gradients` for a test: unless the report is ok, raise it as an AssertionError.

    Code that is no `Layer` may leave out a gradient. A test shows no notes, so that gives a
    warning, unless `wrt` says which inputs are meant.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check_gradients(layer, *inputs, **options)
    if not report.ok:
        raise AssertionError(str(report))
    if not isinstance(layer, Layer) and options.get("wrt") is None:
        for note in report.notes:
            if note.startswith(NOT_CHECKED):
                warnings.warn(f"{report.name}: {note}", stacklevel=2)


def check(
    name: str,
    layer: Layer,
    inputs: Sequence[Any],
    scope: Scope,
    *,
    find_line: bool = True,
    echo_ok: bool = True,
) -> Report:
    """The report on adapted code. Whatever that code prints, it prints for one call alone.

    Without `echo_ok`, it prints nothing unless the check fails.
    """
    with isolated() as output:
        measured = measure(layer, inputs, scope)
        measured.report.name = name
        if _lacks_cache_keyword(measured, layer, inputs, scope):
            cause = "forward gives (out, cache), and backward takes (d_out, cache). Add cache=True."
            return Report(name, [Finding("contract", cause)])
        shown = explain(measured, find_line)
    if output.written and (echo_ok or not measured.report.ok):
        with isolated(quiet=False), suppress(Exception):
            if shown and shown.upstream is not None:
                shown.gradients()
            else:
                layer(*inputs)
    if isinstance(layer, WithBackward):  # it may keep its last inputs, so end on the real ones
        with isolated(), suppress(Exception):
            _, back = layer(*inputs)
            back(measured.subject.upstream if measured.subject else None)
    return measured.report


def _name_of(code: Any) -> str:
    owner = getattr(code, "__self__", None)
    if isinstance(owner, type):  # MyFunction, of MyFunction.apply
        return owner.__name__
    return getattr(code, "__name__", type(code).__name__)


def _is_shrinking() -> bool:
    """Hypothesis makes a test fail hundreds of times, and shows only the last report."""
    control = sys.modules.get("hypothesis.control")
    if control is None or not control.currently_in_test_context():
        return False
    return not control.current_build_context().is_final


def _lacks_cache_keyword(measured: Measurements, layer: Layer, inputs: Any, scope: Scope) -> bool:
    """Did the check stop early, where with cache=True it would run?"""
    if type(layer) is not WithBackward or measured.report.ok or measured.comparisons:
        return False
    return bool(measure(WithCache(layer.code, layer.derivative), inputs, scope).comparisons)
