"""How much work the search for a wrong line has done.

It is counted, and not timed, so that a busy machine names the same line as an idle one. One unit is
the work of running one line of Python.
"""

import ast
import sys
from types import FrameType
from typing import Any

from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.utils import nests

_NUMBERS_A_UNIT = 100  # of an array that is computed
_PRODUCTS_A_UNIT = 10_000  # inside a product of matrices
_UNITS_A_NODE = 10  # of a syntax tree that is edited and compiled


class Work:
    """A running total, to which each forward or backward pass of the subject adds."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._per_pass = _work_of_both_passes(subject) / 2
        self._passes_before, self._other = subject.passes, 0.0

    @property
    def done(self) -> float:
        return (self.subject.passes - self._passes_before) * self._per_pass + self._other

    def add_numbers(self, count: int) -> None:
        self._other += count / _NUMBERS_A_UNIT

    def add_edit_of(self, tree: ast.AST) -> None:
        self._other += _UNITS_A_NODE * sum(1 for _ in ast.walk(tree))


def _work_of_both_passes(subject: Subject) -> float:
    """The lines that they run, in any library, and the numbers that they take and give."""
    lines = 0

    def count(frame: FrameType, event: str, _: object) -> Any:
        nonlocal lines
        lines += event == "line"
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        subject.gradients()
    finally:
        sys.settrace(before)
    numbers: int = nests.flattened([subject.tensors, subject.first_output]).size
    products = float(numbers**1.5)  # about the most that matrices of so many numbers could take
    return lines + numbers / _NUMBERS_A_UNIT + products / _PRODUCTS_A_UNIT
