"""Checking a class of layer, on the examples that it draws for itself."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scratchqa.backend import to_device
from scratchqa.gradcheck.adapt.adapter import input_names
from scratchqa.gradcheck.adapt.isolation import isolated
from scratchqa.gradcheck.adapt.subject import Scope
from scratchqa.gradcheck.check import check
from scratchqa.gradcheck.measure.measurements import ALL_SLOPES_ZERO
from scratchqa.gradcheck.report import Finding, Report, finding_for
from scratchqa.layer import Case, Layer
from scratchqa.utils.errors import ContractError
from scratchqa.utils.nests import describe, flattened, moved


def build_example(cls: type[Layer], rng: np.random.Generator) -> Case:
    """`cls.example(rng)`, which may also return `(layer, x)` or `(layer, x, y)`."""
    case: object = cls.example(rng)
    if not isinstance(case, tuple) or len(case) < 2 or not isinstance(case[0], Layer):
        raise ContractError(
            f"{cls.__name__}.example must return a layer and a tuple of inputs for it, as in "
            f"'return cls(), (x,)', but it returned {describe(case)}."
        )
    layer, *inputs = case
    if len(inputs) == 1 and type(inputs[0]) in (tuple, list):  # a NamedTuple is one input
        return layer, tuple(inputs[0])
    return layer, tuple(inputs)


def check_class(
    cls: type[Layer], *, examples: int = 8, seed: int = 0, device: str = "cpu"
) -> Report:
    """Check a class on several of its examples. Returns the report on the smallest that fails.

    If all are ok, so is the result, and it counts the slopes of them all.
    """
    return check_cases(cls.__name__, partial(build_example, cls), examples, seed, device)


def check_cases(
    name: str,
    draw: Callable[[np.random.Generator], Case],
    examples: int = 8,
    seed: int = 0,
    device: str = "cpu",
) -> Report:
    """`check_class`, for the examples that any function draws."""
    to_device(np.zeros(0), device)  # a missing GPU is no fault of the class
    cases = []
    try:
        with isolated():
            for index in range(examples):
                layer, inputs = draw(np.random.default_rng([seed, 2, index]))
                cases.append((layer.to(device), moved(inputs, device), Scope(seed=seed + index)))
    except Exception as error:
        return Report(name, [finding_for(error)])
    cases.sort(key=lambda case: flattened(case[1]).size)
    reports = []
    for number, (layer, inputs, scope) in enumerate(cases, start=1):
        scope = scope._replace(other_points=number > examples - 3)  # the three largest will do
        report = check(name, layer, inputs, scope, echo_ok=number == examples)
        reports.append(report)
        if not report.ok:
            named = zip(input_names(layer, len(inputs)), inputs)
            report.example = "; ".join(f"{key}, {describe(x)}" for key, x in named)
            return report
    if not any(report.compared and ALL_SLOPES_ZERO not in report.notes for report in reports):
        cause = "Every example was empty, or had no slope but zero. Draw sizes from 1 up."
        return Report(name, [Finding("inconclusive", cause)])
    last = reports[-1]
    last.compared = sum(report.compared for report in reports)
    notes = [note for report in reports for note in report.notes if note != ALL_SLOPES_ZERO]
    last.notes = list(dict.fromkeys(notes))
    return last
