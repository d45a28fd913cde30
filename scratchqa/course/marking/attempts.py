"""Putting a learner's work through its test cases, and noting any short cut that it takes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any

import numpy as np

from scratchqa.course.marking.library_code import library_code
from scratchqa.course.marking.marks import Answers, failure, in_words
from scratchqa.course.marking.test_cases import TestCase
from scratchqa.gradcheck.adapt.subject import Scope
from scratchqa.gradcheck.check import check
from scratchqa.gradcheck.report import Report
from scratchqa.layer import Layer
from scratchqa.utils import nests

_BORROWED = "It calls the library's own version of this layer, which earns nothing."
_NUDGE, _ROUGH = 2**-50, 1e-13  # a change of the inputs, and more than that can move a gradient


@np.errstate(all="ignore")
def attempt(cls: type[Layer], cases: Sequence[TestCase], layer_name: str) -> Answers:
    """Each case's answers, under "CASE/PASS/NAME". A pass that fails answers with an "error"."""
    answers: Answers = {}
    forbidden = library_code(layer_name)
    for number, case in enumerate(cases):
        stage, calls = "forward", Counter[int]()
        try:
            layer = case.build(cls)
            with _counting(calls):
                found, backs = case.forward(layer)
            answers |= {f"{number}/forward/{name}": x for name, x in found.items()}
            stage = "backward"
            with _counting(calls):
                found = case.backward(layer, backs)
            answers |= {f"{number}/backward/{name}": x for name, x in found.items()}
            if case.private and (evidence := _finite_differences(cls, case, found, calls)):
                answers[f"{number}/measured"] = np.array(evidence)
        except Exception as error:
            answers[f"{number}/{stage}/error"] = np.array(in_words(error))
        if forbidden & calls.keys():
            return _borrowed()
    return answers


def checked(cls: type[Layer], case: TestCase, find_line: bool = True) -> Report:
    """What the checker makes of the class on one test case. This is feedback, and earns no mark."""
    return check(cls.__name__, case.build(cls), case.inputs, Scope(), find_line=find_line)


def verdicts(test: Callable[[Any], object], classes: list[type[Layer]], layer_name: str) -> Answers:
    """What a learner's test says of each class, which is nothing if it passes; and if it ran it."""
    said, calls = [], Counter[int]()
    with _counting(calls):
        for cls in classes:
            try:
                test(cls)
                said.append("")
            except BaseException as error:  # pytest.fail raises no ordinary exception
                said.append(in_words(error))
    if library_code(layer_name) & calls.keys():
        return _borrowed()
    ran = [id(cls.forward.__code__) in calls for cls in classes]
    return {"verdicts": np.array(said), "ran": np.array(ran)}


def _borrowed() -> Answers:
    return failure(_BORROWED) | {"flag": np.array(_BORROWED)}


def _finite_differences(
    cls: type[Layer], case: TestCase, gradients: Answers, calls: Counter[int]
) -> str:
    """The evidence, if backward seems to take finite differences. To run forward again is none."""
    forwards, entries = calls[id(cls.forward.__code__)] - 1, nests.flattened(case.inputs).size
    if forwards > max(entries, 4):
        return f"backward ran forward {forwards} times, for an input of {entries} numbers"
    nudged = nests.mapped(lambda x: x * (1 + _NUDGE) if nests.is_float(x) else x, case.calls)
    layer = case.build(cls)
    _, backs = replace(case, calls=nudged).forward(layer)
    before, after = nests.flattened(gradients), nests.flattened(case.backward(layer, backs))
    moved = abs(after - before).max(initial=0) / (1 + abs(before).max(initial=0))
    if moved > _ROUGH:
        return f"a change of {_NUDGE:.0e} in the inputs moved the gradients by {moved:.0e}"
    return ""


@contextmanager
def _counting(calls: Counter[int]) -> Iterator[None]:
    """Count how often each Python function is called inside this block, by the id of its code."""

    def count(frame: FrameType, event: str, _: object) -> None:
        calls[id(frame.f_code)] += 1

    before = sys.gettrace()
    sys.settrace(count)  # it returns no tracer for the lines, so it sees calls alone
    try:
        yield
    finally:
        sys.settrace(before)
