"""Putting a learner's work through its trials, and noting any short cut that it takes."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any

import numpy as np

from scratchqa.course.marks import Answers, in_words
from scratchqa.course.trial import Trial
from scratchqa.gradcheck.adapt.subject import Scope
from scratchqa.gradcheck.check import check
from scratchqa.gradcheck.report import Report
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.utils import nests

BORROWED = "It calls the library's own version of this layer, which earns nothing."
_NUDGE, _ROUGH = 2**-50, 1e-13  # a change of the inputs, and more than that can move a gradient


@np.errstate(all="ignore")
def attempt(cls: type[Layer], trials: Sequence[Trial], forbidden: set[int]) -> Answers:
    """Each trial's answers, under "TRIAL/PASS/NAME". A pass that fails answers with an "error"."""
    answers: Answers = {}
    for number, trial in enumerate(trials):
        stage, calls = "forward", Counter[int]()
        try:
            layer = trial.build(cls)
            with counting(calls):
                found, backs = trial.forward(layer)
            answers |= {f"{number}/forward/{name}": x for name, x in found.items()}
            stage = "backward"
            with counting(calls):
                found = trial.backward(layer, backs)
            answers |= {f"{number}/backward/{name}": x for name, x in found.items()}
            if trial.private and (sign := _measured(cls, trial, found, calls)):
                answers[f"{number}/measured"] = np.array(sign)
        except Exception as error:
            answers[f"{number}/{stage}/error"] = np.array(in_words(error))
        if forbidden & calls.keys():
            return {"error": np.array(BORROWED), "flag": np.array(BORROWED)}
    return answers


def _measured(cls: type[Layer], trial: Trial, gradients: Answers, calls: Counter[int]) -> str:
    """The evidence, if backward seems to take finite differences. To run forward again is none."""
    forwards, entries = calls[id(cls.forward.__code__)] - 1, nests.flattened(trial.inputs).size
    if forwards > max(entries, 4):
        return f"backward ran forward {forwards} times, for an input of {entries} numbers"
    nudged = nests.mapped(lambda x: x * (1 + _NUDGE) if nests.is_float(x) else x, trial.calls)
    layer = trial.build(cls)
    again = trial.backward(layer, replace(trial, calls=nudged).forward(layer)[1])
    before, after = nests.flattened(gradients), nests.flattened(again)
    moved = abs(after - before).max(initial=0) / (1 + abs(before).max(initial=0))
    return f"a change of {_NUDGE:.0e} in the inputs moved the gradients by {moved:.0e}" * int(
        moved > _ROUGH
    )


def checked(cls: type[Layer], trial: Trial, find_line: bool = True) -> Report:
    """What the checker makes of the class on one trial. This is feedback, and earns no mark."""
    return check(cls.__name__, trial.build(cls), trial.inputs, Scope(), find_line=find_line)


def verdicts(test: Callable[[type[Layer]], object], classes: Any, forbidden: set[int]) -> Answers:
    """What a learner's test says of each class, which is nothing if it passes; and if it ran it."""
    said, calls = [], Counter[int]()
    with counting(calls):
        for cls in classes:
            try:
                test(cls)
                said.append("")
            except BaseException as error:  # pytest.fail raises no ordinary exception
                said.append(in_words(error))
    if forbidden & calls.keys():
        return {"error": np.array(BORROWED), "flag": np.array(BORROWED)}
    ran = [id(cls.forward.__code__) in calls for cls in classes]
    return {"verdicts": np.array(said), "ran": np.array(ran)}


def code_of(name: str) -> set[int]:
    """The passes of a library layer, of any fused layer that stands in for it, and their loops."""
    if (right := library_layers().get(name)) is None:
        return set()
    fused = [c for c in library_layers().values() if right in getattr(c, "replaces", ())]
    passes = [getattr(cls, name) for cls in (right, *fused) for name in ("forward", "backward")]
    loops = [f for name, f in inspect.getmembers(inspect.getmodule(right)) if "through" in name]
    return {id(function.__code__) for function in (*passes, *loops)}


@contextmanager
def counting(calls: Counter[int]) -> Iterator[None]:
    """Count how often each Python function is called inside this block, by the id of its code."""

    def count(frame: FrameType, event: str, _: object) -> None:
        calls[id(frame.f_code)] += 1

    before = sys.gettrace()
    sys.settrace(count)  # it returns no tracer for the lines, so it sees calls alone
    try:
        yield
    finally:
        sys.settrace(before)
