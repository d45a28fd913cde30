"""Checking a class of layer, on the examples that it draws for itself."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scratchqa.backend import to_device
from scratchqa.errors import ContractError
from scratchqa.gradcheck.check import check_gradients
from scratchqa.gradcheck.functions import input_names
from scratchqa.gradcheck.report import Finding, Report, finding_for
from scratchqa.layer import Case, Layer
from scratchqa.nests import describe, moved


def build_example(cls: type[Layer], rng: np.random.Generator) -> Case:
    """`cls.example(rng)`, which may also return `(layer, x)` or `(layer, x, y)`."""
    case: object = cls.example(rng)
    if not isinstance(case, tuple) or len(case) < 2 or not isinstance(case[0], Layer):
        raise ContractError(
            f"{cls.__name__}.example must return a layer and a tuple of inputs for it, as in "
            f"'return cls(), (x,)', but it returned {describe(case)}."
        )
    layer, *inputs = case
    packed = len(inputs) == 1 and type(inputs[0]) in (tuple, list)  # a NamedTuple is one input
    return layer, tuple(inputs[0] if packed else inputs)


def check_class(
    cls: type[Layer], *, examples: int = 8, seed: int = 0, device: str = "cpu"
) -> Report:
    """Check a class on several of its examples. Returns the first report that is not ok.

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
    compared = 0
    for index in range(examples):
        try:
            layer, inputs = draw(np.random.default_rng([seed, 2, index]))
            report = check_gradients(layer.to(device), *moved(inputs, device), seed=seed + index)
        except Exception as error:
            return Report(name, [finding_for(error)])
        report.name = name
        if not report.ok:
            named = zip(input_names(layer, len(inputs)), inputs)
            report.example = "; ".join(f"{key}, {describe(x)}" for key, x in named)
            return report
        compared += report.compared
    if not compared:
        cause = "Every example was empty, so nothing was compared. Draw sizes from 1 up."
        return Report(name, [Finding("inconclusive", cause)])
    report.compared = compared
    return report
