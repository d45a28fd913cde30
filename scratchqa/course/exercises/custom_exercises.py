"""An instructor's own exercises: a layer or a function, marked against theirs or by hidden tests.

A learner's folder gets each one's starter, and in a JSON file the answers to its public test cases.
"""

from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from scratchqa.course.exercises.kinds import Ask, Exercise, Rewrite
from scratchqa.course.exercises.starters import starter
from scratchqa.course.marking import plain_data
from scratchqa.course.marking.imports import neighbours
from scratchqa.course.marking.library_code import PASSES
from scratchqa.course.marking.marks import UNFINISHED, Mark
from scratchqa.course.marking.scoring import AnswerKey
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.marking.test_cases import Edge, TestCase
from scratchqa.course.sandbox import parent
from scratchqa.course.sandbox.hidden_tests import run_tests
from scratchqa.layers.library import layers_defined_in
from scratchqa.layers.user_files import run_file
from scratchqa.utils.errors import InputError

_CASES = 8  # of a function: so many public ones, and as many private


@dataclass(frozen=True, kw_only=True)
class CustomExercise(Exercise):
    is_custom: ClassVar[bool] = True

    path: Path = field(compare=False)
    text: str
    is_starter: bool  # in a learner's folder, the file is only the starter that was cut from it
    write: tuple[str, ...]  # a layer's passes, or one function
    tests: str = ""  # the hidden file of tests, beside `path`

    @property
    def subject(self) -> str:
        """The name of the class or the function."""
        return self.write[0]

    def starters(self, variant: int) -> dict[str, str]:
        return {f"{self.name}.py": self._starter, **self.helpers()}

    def helpers(self) -> dict[str, str]:
        return neighbours(self.path, self._starter)

    def solution(self) -> dict[str, str]:
        if self.is_starter:
            return {}
        return {f"{self.name}.py": self.text, **neighbours(self.path, self.text)}

    def for_learners(self) -> dict[str, Any]:
        """What comes with the starter, in the place of the instructor's solution."""
        return {}

    @cached_property
    def _received(self) -> dict[str, Any]:
        """In a learner's folder, what `for_learners` gave."""
        path = self.path.with_suffix(".json")
        return plain_data.loads(path.read_bytes()) if self.is_starter and path.exists() else {}

    @property
    def _starter(self) -> str:
        return self.text if self.is_starter else starter(self.text, self.subject, self.write)


@dataclass(frozen=True)
class CustomLayer(CustomExercise, Rewrite):
    """With no backward pass in the file, the right gradients come from finite differences."""

    @property
    def parts(self) -> dict[str, float]:
        return dict.fromkeys(self.write, 1 / len(self.write))

    @property
    def subject(self) -> str:
        return self.right.__name__

    def solution(self) -> dict[str, str]:
        if self.is_starter or ("backward" in self.write and not self._has_backward()):
            return {}
        return super().solution()

    def answer_key(self, seed: int) -> AnswerKey:
        if not self._received:
            return super().answer_key(seed)
        cases = [TestCase(**case) for case in self._received["cases"]]
        return AnswerKey(cases, self._received["truths"])

    def for_learners(self) -> dict[str, Any]:
        if not self.solution():
            return self._received
        cases, truths = self.answer_key(0)
        return {"cases": list(map(asdict, cases)), "truths": truths}

    def _has_backward(self) -> bool:
        case = self.answer_key(0).cases[0]
        layer = case.build(self.right)
        _, backs = case.forward(layer)
        try:
            case.backward(layer, backs)
        except NotImplementedError:
            return False
        return True


class CustomFunction(CustomExercise):
    """The file's `example(rng)` gives a tuple of arguments. Each case earns an equal share."""

    @property
    def parts(self) -> dict[str, float]:
        return {"result": 1.0}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        public = self.for_learners()["cases"]
        private = [] if self.is_starter else self._cases(seed)
        calls = [arguments for arguments, _ in public + private]
        answers = ask(f"{self.name}.py", kind="calls", function=self.subject, calls=calls)
        if "error" in answers:
            return [Mark("result", 0, str(answers["error"]), findings=("it did not run",))]
        faults = [_fault(str(answers.get(str(n))), *c) for n, c in enumerate(public + private)]
        share = faults[: len(public)].count("") / len(public)
        if share == 1 and private and faults[len(public) :].count("") <= len(private) / 2:
            share = 0  # it knows the public cases, and not the function
        if share == 1:
            return [Mark("result", 1)]
        first = next(fault for fault in faults if fault)
        return [Mark("result", share, first, findings=("the result is wrong",))]

    def for_learners(self) -> dict[str, Any]:
        return self._received if self.is_starter else {"cases": self._cases(0)}

    def _cases(self, seed: int) -> list[Any]:
        """The arguments and the right result of each case. The public ones have the seed 0."""
        drawn = (self._module.example(np.random.default_rng([seed, n])) for n in range(_CASES))
        saved = map(plain_data.dumps, drawn)  # so that the function gets a copy
        function = getattr(self._module, self.subject)
        return [(plain_data.loads(text), function(*plain_data.loads(text))) for text in saved]

    @cached_property
    def _module(self) -> Any:
        return run_file(self.path)


class HiddenTests(CustomExercise):
    """Each test earns an equal share. A learner is told which failed, and nothing more."""

    @property
    def parts(self) -> dict[str, float]:
        return {"hidden tests": 1.0}

    @cached_property
    def test_source(self) -> str:
        return (self.path.parent / self.tests).read_text("utf-8-sig")

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        if self.is_starter:
            return [Mark("hidden tests", 0, "Your instructor's tests mark this. None is here.")]
        names = self._names
        faults, error = self._run(ask)
        failed = [name for name in names if faults.get(name) != ""]
        if not failed:
            return [Mark("hidden tests", 1)]
        share = 1 - len(failed) / len(names)
        feedback = error or f"These fail: {', '.join(failed)}."
        return [Mark("hidden tests", share, feedback, findings=tuple(f"{n} fails" for n in failed))]

    @cached_property
    def _names(self) -> list[str]:
        """The tests that there are, found by running them on the instructor's solution."""
        solution = Submission.of(self.solution())
        faults, error = self._run(partial(parent.ask, solution, parent.Limits()))
        if not faults:
            raise InputError(f"{self.tests} has no test that runs. {error}")
        for name, fault in faults.items():
            if fault:
                raise InputError(
                    f"The solution of {self.name} does not earn its points: {name} fails.\n{fault}"
                )
        return list(faults)

    def _run(self, ask: Ask) -> tuple[dict[str, str], str]:
        return run_tests(ask, self.name, self.subject, self.solution(), self.test_source)


def custom_exercise(
    path: Path, write: tuple[str, ...], tests: str, edges: tuple[Edge, ...], is_starter: bool
) -> CustomExercise:
    """The kind of exercise that `write` and `tests` ask for, if the file is fit for it."""
    text, module = path.read_text("utf-8-sig"), run_file(path)
    common: Any = {"path": path, "text": text, "is_starter": is_starter, "write": write}
    if set(write) <= set(PASSES):
        layers = layers_defined_in(module)
        if len(layers) != 1 or tests:
            raise InputError(f"{path.name} must define one layer, which is marked with no tests.")
        if not hasattr(layers[0], "backward"):
            layers[0].backward = _not_written
        return CustomLayer(path.stem, layers[0], edges, **common)
    if len(write) > 1 or f"def {write[0]}(" not in text:
        raise InputError(f"write names the passes of a layer, or one function of {path.name}.")
    if tests:
        return HiddenTests(path.stem, tests=tests, **common)
    if not (is_starter or hasattr(module, "example")):
        raise InputError(f"{path.name} needs a function example(rng), or else a file of tests.")
    return CustomFunction(path.stem, **common)


def _not_written(*_: Any) -> None:
    raise NotImplementedError


def _fault(answer: str, arguments: Any, wanted: Any) -> str:
    try:
        found = plain_data.loads(answer)
    except (ValueError, TypeError, LookupError, RecursionError):  # the text of an error
        return answer if answer == UNFINISHED else f"For {arguments!r:.500}: {answer}"
    if plain_data.close(found, wanted):
        return ""
    return f"For {arguments!r:.500} it should give {wanted!r:.500}, and not {found!r:.500}."
