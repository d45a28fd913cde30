"""Putting a learner's class through its trials. All that comes of it is arrays, text included."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from scratchqa.course.trial import Answers, Trial, asks_for_stability
from scratchqa.gradcheck.adapt.subject import Scope
from scratchqa.gradcheck.check import check
from scratchqa.gradcheck.report import Report, finding_for
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers

UNFINISHED = "It is not written yet."
BORROWED = "It calls the library's own version of this layer, which earns nothing."
MEASURED = "Backward calls forward over and over. Finite differences earn nothing: derive it."
_MOST_FORWARDS = 2  # inside one backward pass, which may choose to compute things again


def attempt(cls: type[Layer], right: type[Layer], trials: Sequence[Trial]) -> Answers:
    """Each trial's answers, under "TRIAL/PASS/NAME". A pass that fails answers with an "error"."""
    answers: Answers = {}
    forbidden = code_of(right)
    for number, trial in enumerate(trials):
        stage = "forward"
        try:
            layer = trial.build(cls)
            with counting() as in_forward:
                found, backs = trial.forward(layer)
            answers |= {f"{number}/forward/{name}": x for name, x in found.items()}
            if forbidden & in_forward.keys():
                return {"flag": np.array(BORROWED)}
            stage = "backward"
            with counting() as in_backward:
                found = trial.backward(layer, backs)
            answers |= {f"{number}/backward/{name}": x for name, x in found.items()}
            if forbidden & in_backward.keys():
                return {"flag": np.array(BORROWED)}
            if in_backward[id(cls.forward.__code__)] > _MOST_FORWARDS * len(backs):
                return {"flag": np.array(MEASURED)}
            if asks_for_stability(right):
                answers |= {f"{number}/large/{k}": x for k, x in trial.on_large_inputs(cls).items()}
        except Exception as error:
            answers[f"{number}/{stage}/error"] = np.array(in_words(error))
    return answers


def diagnosis(cls: type[Layer], trial: Trial, find_line: bool = True) -> Answers:
    """What the checker makes of the class on one trial. This is feedback, and earns no mark."""
    report = checked(cls, trial, find_line)
    return {"ok": np.array(report.ok), "text": np.array(report.explanation)}


def checked(cls: type[Layer], trial: Trial, find_line: bool = True) -> Report:
    return check(cls.__name__, trial.build(cls), trial.calls[0], Scope(), find_line=find_line)


def verdicts(test: Callable[[type[Layer]], object], right: type[Layer], classes: Any) -> Answers:
    """What a learner's test says of each class: nothing if it passes."""
    said = []
    with counting() as calls:
        for cls in classes:
            try:
                test(cls)
                said.append("")
            except BaseException as error:  # pytest.fail raises no ordinary exception
                said.append(in_words(error))
    borrowed = code_of(right) & calls.keys()
    return {"flag": np.array(BORROWED)} if borrowed else {"verdicts": np.array(said)}


def in_words(error: BaseException) -> str:
    return UNFINISHED if isinstance(error, NotImplementedError) else str(finding_for(error))


def code_of(right: type[Layer]) -> set[int]:
    """The passes of a class, of any fused layer that stands in for it, and their loops."""
    fused = [c for c in library_layers().values() if right in getattr(c, "replaces", ())]
    passes = [getattr(cls, name) for cls in (right, *fused) for name in ("forward", "backward")]
    loops = [f for name, f in inspect.getmembers(inspect.getmodule(right)) if "through" in name]
    return {id(function.__code__) for function in (*passes, *loops)}


@contextmanager
def counting() -> Iterator[Counter[int]]:
    """How often each Python function is called inside this block, by the id of its code."""
    calls: Counter[int] = Counter()

    def count(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            calls[id(frame.f_code)] += 1

    before = sys.getprofile()
    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(before)
