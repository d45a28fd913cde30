"""Words for a wrong array, and for the input that gave it."""

import textwrap
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.course.marking.test_cases import TestCase
from scratchqa.ragged import Ragged


def difference(item: str, found: Array, wanted: Array) -> str:
    if found.dtype.kind not in "biuf":
        return str(found)
    both = f"Here {item} should be\n{_text(wanted)}\nbut is\n{_text(found)}"
    if found.shape != wanted.shape:
        return f"{both}\nIts shape should be {wanted.shape}, not {found.shape}."
    found, wanted = np.atleast_1d(found.astype(float), wanted.astype(float))
    gap = found - wanted
    worst = np.nan_to_num(abs(gap)).argmax()
    if abs(gap.flat[worst]) < 1e-3 * (1 + abs(wanted.flat[worst])):
        return (
            f"Here {item} has {found.flat[worst]:.8g} where it should have {wanted.flat[worst]:.8g}"
            ". That is close, but more than rounding. Does it add a small constant?"
        )
    ratio = found / wanted if found.any() and wanted.all() else np.full(1, np.nan)
    if np.allclose(ratio, ratio.flat[0] if ratio.size > 1 else ratio.round()):
        factor = f"a factor of {ratio.flat[0]:.4g}"
        return f"{both}\nIt is off by {factor}. Check the signs, and any sum or mean."
    if gap.ndim > 1 and np.allclose(gap, gap[0]):
        return f"{both}\nEvery row is off by the same amount. Is a bias missing?"
    return both


def listing(case: TestCase) -> str:
    settings: Any = {k: x for k, x in case.arguments.items() if np.isscalar(x) or type(x) is tuple}
    lines = []
    if sizes := [str(x) for x in settings.pop("*") if np.isscalar(x)]:
        lines.append(f"the layer's sizes = {', '.join(sizes)}")
    if not case.training:
        settings["training"] = False
    given = case.calls[0] | {f"self.{name}": x for name, x in (settings | case.weights).items()}
    for name, x in given.items():
        text = _text(x)
        lines.append(f"{name} =\n{text}" if "\n" in text else f"{name} = {text.strip()}")
    return "The smallest input that fails:\n" + textwrap.indent("\n".join(lines), "  ")


def _text(x: Any) -> str:
    if isinstance(x, Ragged):
        return f"{_text(x.values)} in sequences of lengths {x.lengths.tolist()}"
    return textwrap.indent(np.array2string(np.asarray(x), precision=4, threshold=60), "  ")
