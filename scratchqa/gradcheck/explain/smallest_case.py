"""A failing case that is small enough to work out by hand."""

import textwrap
from contextlib import suppress
from typing import Any

import numpy as np

from scratchqa.backend import is_array
from scratchqa.gradcheck.adapt.subject import STREAM, Subject
from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils import nests

MOST_NUMBERS = 100  # in the inputs and weights of a case that is printed


def smallest_case(comparison: Comparison) -> Comparison:
    """The same gradient, wrong on as few rows of the inputs as will do, and on round numbers."""
    subject, name = comparison.meter.subject, comparison.name
    for rows, columns in ((1, 2), (2, 2), (2, 3), (1, None), (2, None), (3, None), (None, None)):
        with suppress(Exception):  # the code may refuse so small an input
            inputs = _cut(list(subject.inputs.values()), rows, columns)
            small = Subject(subject.layer, inputs, subject.layer.training, subject.scope)
            small.coarse, small.atol = subject.coarse, subject.atol
            small.draw_upstream(np.random.default_rng(STREAM))
            small.upstream = nests.mapped(_rounded, small.upstream)
            small.put({n: _rounded(nests.on_host(x)) for n, x in small.tensors.items()})
            if _size(small) <= MOST_NUMBERS:
                again = Comparison(Meter(small), name, small.gradients()[name])
                again.measure_all()
                if again.wrong.any() and again.known.all():
                    return again
    return comparison


def describe_case(comparison: Comparison) -> str:
    """The inputs, the weights and both gradients as text, or nothing if they are too large."""
    subject = comparison.meter.subject
    if _size(subject) > MOST_NUMBERS:
        return ""
    given = subject.inputs | {name: p.value for name, p in subject.parameters.items()}
    if subject.takes_upstream:
        given["upstream gradient"] = subject.upstream
    given[f"backward's gradient of {comparison.name}"] = comparison.analytic
    given["the true one"] = comparison.numeric.round(8) + 0.0  # adding zero turns -0.0 into 0.0
    lines = "\n".join(f"{name} = {_text(x)}" for name, x in given.items())
    return f"The smallest failing case that was found:\n{textwrap.indent(lines, '  ')}"


def _cut(inputs: list[Any], rows: int | None, columns: int | None) -> list[Any]:
    """Every axis as long as the first input's first, or its last, is cut to so many."""
    first = next(x for x in inputs if is_array(x) or isinstance(x, Ragged))
    if isinstance(first, Ragged):
        chosen = np.arange(len(first))[:rows]
        return [x.take(chosen) if isinstance(x, Ragged) else x[:rows] for x in inputs]
    lengths = {first.shape[-1]: columns, first.shape[0]: rows}

    def cut(x: Any) -> Any:
        return x[tuple(slice(lengths.get(length)) for length in x.shape)]

    return [nests.mapped(cut, x) for x in inputs]


def _rounded(x: Any) -> Any:
    rounded = np.round(x, 1)
    return np.where(rounded == 0, np.round(x, 3), rounded)


def _size(subject: Subject) -> int:
    weights = [parameter.value for parameter in subject.parameters.values()]
    return sum(x.size for _, x in nests.arrays([subject.inputs, weights]))


def _text(x: Any) -> str:
    def listed(item: Any) -> str:
        text = np.array2string(
            nests.on_host(values_of(item)), precision=5, suppress_small=True, separator=", "
        )
        text = " ".join(text.split()).replace("[ ", "[").replace(" ,", ",").replace(" ]", "]")
        return f"Ragged({text}, {item.lengths.tolist()})" if isinstance(item, Ragged) else text

    if isinstance(x, Ragged) or nests.is_numeric(x):
        return listed(x)
    if isinstance(x, dict):
        items = [f"{key!r}: {_text(item)}" for key, item in x.items()]
        return "{" + ", ".join(items) + "}"
    if isinstance(x, tuple | list):
        return "(" + ", ".join(map(_text, x)) + ")"
    return repr(x)
