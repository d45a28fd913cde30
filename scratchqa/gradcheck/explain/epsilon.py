"""A gap that comes from a small constant in forward, as in log(p + 1e-7), and from nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any

import numpy as np

from scratchqa.gradcheck.adapt.subject import STREAM
from scratchqa.gradcheck.explain.source import functions_run
from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.measure.finite_differences import Meter


def lone_epsilon(comparisons: list[Comparison]) -> str | None:
    """The cause, if the claimed gradients are those of forward with one small constant at zero."""
    subject = comparisons[0].meter.subject
    wrong = [comparison for comparison in comparisons if comparison.wrong.any()]
    functions = functions_run(subject.output)
    holders = [vars(subject.layer), vars(getattr(subject.layer, "original", subject.layer))]
    holders += [f.__globals__ for f in functions]
    constants = [x for f in functions for x in (*f.__code__.co_consts, *(f.__defaults__ or ()))]
    constants += [x for holder in holders for x in holder.values()]
    for epsilon in {x for x in constants if type(x) is float and 0 < x <= 1e-3}:
        again = []
        with _at_zero(epsilon, functions, holders), suppress(Exception):  # it may divide by zero
            again = [Comparison(Meter(subject), c.name, c.analytic) for c in wrong]
            for comparison in again:
                comparison.measure_direction(np.random.default_rng(STREAM))
        if again and all(comparison.directions for comparison in again):
            gap = max(
                np.nanmax(abs(c.numeric - c.analytic)) / np.nanmax(abs(c.numeric)) for c in wrong
            )
            return (
                f"backward gives the gradient of forward without its epsilon of {epsilon:g}. The "
                f"gap is {gap:.0e} of the largest slope. Put the epsilon in both passes or in "
                "neither, or accept a small gap with rtol= or atol=."
            )
    return None


@contextmanager
def _at_zero(epsilon: float, functions: list[FunctionType], holders: list[Any]) -> Iterator[None]:
    def zeroed(values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(0.0 if type(x) is float and x == epsilon else x for x in values)

    before = [(f, f.__code__, f.__defaults__) for f in functions]
    places = [(h, k) for h in holders for k, x in h.items() if type(x) is float and x == epsilon]
    try:
        for f, code, defaults in before:
            f.__code__ = code.replace(co_consts=zeroed(code.co_consts))
            if defaults:
                f.__defaults__ = zeroed(defaults)
        for holder, key in places:
            holder[key] = 0.0
        yield
    finally:
        for f, code, defaults in before:
            f.__code__, f.__defaults__ = code, defaults
        for holder, key in places:
            holder[key] = epsilon
