"""An instructor's own exercises: a layer or a function, marked against theirs or by hidden tests.

A learner's folder gets each one's starter, and in a JSON file the answers to its public trials.
"""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course import plain_data
from scratchqa.course.exercises import Ask, Exercise, Rewrite
from scratchqa.course.judging import Judge, judge_for
from scratchqa.course.marks import UNFINISHED, Mark
from scratchqa.course.starters import imports_of, starter
from scratchqa.course.trial import Trial
from scratchqa.layers.library import layers_defined_in
from scratchqa.layers.user_files import run_file
from scratchqa.utils.errors import InputError

GIVEN = ".given"  # beside a plan that is handed out, the hidden folder of its own exercises
_CASES = 8  # of a function: so many public ones, and as many private


@dataclass(frozen=True)
class Own(Exercise):
    """`path` is the instructor's file, or in a learner's folder, the starter cut from it."""

    path: Path = field(compare=False)
    text: str
    write: tuple[str, ...]  # a layer's passes, or one function
    tests: str = ""  # the hidden file of tests, beside `path`

    @cached_property
    def handed(self) -> dict[str, Any]:
        """What came with a starter in the place of the instructor's solution."""
        path = self.path.with_suffix(".json")
        return plain_data.loads(path.read_bytes()) if self.is_given and path.exists() else {}

    @property
    def is_given(self) -> bool:
        return self.path.parent.name == GIVEN

    @property
    def subject(self) -> str:
        return self.write[0]

    def starters(self, variant: int) -> dict[str, str]:
        text = self.text if self.is_given else starter(self.text, self.subject, self.write)
        return {f"{self.name}.py": text, **self._neighbours(text)}

    def helpers(self) -> dict[str, str]:
        return self._neighbours(self.starters(0)[f"{self.name}.py"])

    def solution(self) -> dict[str, str]:
        own = {f"{self.name}.py": self.text, **self._neighbours(self.text)}
        return {} if self.is_given else own

    def for_learners(self) -> dict[str, Any]:
        """What `handed` will be."""
        return {}

    def _neighbours(self, source: str) -> dict[str, str]:
        """The files beside the exercise that this source imports, directly or not."""
        found, waiting = {}, [source]
        while waiting:
            for module in imports_of(waiting.pop()).keys() - {self.name}:
                files = [*self.path.parent.glob(f"{module}.py")]
                for file in [*files, *self.path.parent.glob(f"{module}/**/*.py")]:
                    name = file.relative_to(self.path.parent).as_posix()
                    if name not in found and module != "scratchqa":
                        found[name] = file.read_text("utf-8-sig")
                        waiting.append(found[name])
        return found


@dataclass(frozen=True)
class OwnLayer(Own, Rewrite):
    """With no backward pass in the file, the right gradients come from finite differences."""

    @property
    def parts(self) -> dict[str, float]:
        return dict.fromkeys(self.write, 1 / len(self.write))

    @property
    def subject(self) -> str:
        return self.right.__name__

    @property
    def has_backward(self) -> bool:
        trial = self.judge(0).trials[0]
        try:
            trial.backward(layer := trial.build(self.right), trial.forward(layer)[1])
        except NotImplementedError:
            return False
        return True

    def solution(self) -> dict[str, str]:
        known = not self.is_given and (self.has_backward or "backward" not in self.write)
        return super().solution() if known else {}

    def judge(self, seed: int) -> Judge:
        if not self.handed:
            return judge_for(self.right, seed)
        return Judge([Trial(**trial) for trial in self.handed["trials"]], self.handed["truths"])

    def for_learners(self) -> dict[str, Any]:
        if not self.solution():
            return self.handed
        trials, truths = self.judge(0)
        return {"trials": list(map(asdict, trials)), "truths": truths}


class OwnFunction(Own):
    """The file's `example(rng)` gives a tuple of arguments. Each case earns an equal share."""

    @property
    def parts(self) -> dict[str, float]:
        return {"result": 1.0}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        cases = self._cases(None)
        private = [] if self.is_given else self._cases(seed)
        every = [arguments for arguments, _ in cases + private]
        answers = ask(f"{self.name}.py", kind="calls", function=self.subject, calls=every)
        if "error" in answers:
            return [Mark("result", 0, str(answers["error"]), findings=("it did not run",))]
        faults = [_fault(str(answers.get(str(n))), *case) for n, case in enumerate(cases + private)]
        right = faults[: len(cases)].count("") / len(cases)
        if right == 1 and faults[len(cases) :].count("") <= len(private) / 2 and private:
            right = 0  # it knows the public cases, and not the function
        first = next(filter(None, faults), "") * (right < 1)
        return [Mark("result", right, first, findings=("the result is wrong",) * (right < 1))]

    def for_learners(self) -> dict[str, Any]:
        return {"cases": self._cases(None)}

    def _cases(self, seed: int | None) -> list[Any]:
        """The arguments and the right result of each public case, or with a seed, private case."""
        if self.is_given:
            return list(self.handed["cases"])
        drawn = (self._module.example(np.random.default_rng([seed or 0, n])) for n in range(_CASES))
        saved = map(plain_data.dumps, drawn)  # so that the function gets a copy
        function = getattr(self._module, self.subject)
        return [(plain_data.loads(text), function(*plain_data.loads(text))) for text in saved]

    @cached_property
    def _module(self) -> Any:
        return run_file(self.path)


class HiddenTests(Own):
    """Each test earns an equal share. A learner is told which failed, and nothing more."""

    @property
    def parts(self) -> dict[str, float]:
        return {"hidden tests": 1.0}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        if self.is_given:
            return [Mark("hidden tests", 0, "Your instructor's tests mark this. None is here.")]
        answers = ask(f"{self.name}.py", kind="tests", tests=self._test_source)
        passed = set(map(str, np.ravel(answers.get("passed", []))))
        failed = [name for name in self._names if name not in passed]
        feedback = str(answers.get("error", "")) or f"These fail: {', '.join(failed)}." * any(
            failed
        )
        share = 1 - len(failed) / len(self._names)
        return [Mark("hidden tests", share, feedback, findings=tuple(f"{n} fails" for n in failed))]

    @cached_property
    def _test_source(self) -> str:
        return (self.path.parent / self.tests).read_text("utf-8-sig")

    @cached_property
    def _names(self) -> list[str]:
        """The tests that there are, found by running them on the instructor's solution."""
        from scratchqa.course.parent import Limits, ask
        from scratchqa.course.submissions import Submission

        job = {"kind": "tests", "tests": self._test_source}
        answers = ask(Submission.of(self.solution()), Limits(), f"{self.name}.py", **job)
        if not len(answers.get("every", ())):
            raise InputError(f"{self.tests} has no test that runs. {answers.get('error', '')}")
        return list(map(str, answers["every"]))


def own_exercise(path: Path, write: tuple[str, ...], tests: str) -> Own:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    name, text, module = path.stem, path.read_text("utf-8-sig"), run_file(path)
    if not set(write) <= {"forward", "backward"}:
        if len(write) > 1 or f"def {write[0]}(" not in text:
            raise InputError(f"write names the passes of a layer, or one function of {path.name}.")
        if not (tests or hasattr(module, "example") or path.parent.name == GIVEN):
            raise InputError(f"{path.name} needs a function example(rng), or else a file of tests.")
        return (HiddenTests if tests else OwnFunction)(name, path, text, write, tests)
    layers = layers_defined_in(module)
    if len(layers) != 1 or tests:
        raise InputError(f"{path.name} must define one layer, which is marked with no tests.")
    if not hasattr(layers[0], "backward"):
        layers[0].backward = _not_written
    return OwnLayer(name=name, right=layers[0], path=path, text=text, write=write)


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
