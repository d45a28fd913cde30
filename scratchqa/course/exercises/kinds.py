"""The kinds of exercise: what each hands out, and how it is marked."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

from scratchqa.course.exercises.hunts import disguised, versions
from scratchqa.course.exercises.starters import library_starter
from scratchqa.course.marking.case_generator import Amendment, Subject
from scratchqa.course.marking.marks import UNFINISHED, Answers, Mark
from scratchqa.course.marking.scoring import AnswerKey, answer_key
from scratchqa.course.marking.test_cases import Edge, TestCase
from scratchqa.layer import Layer

Ask: TypeAlias = Callable[..., Answers]
"""ask(file, kind=..., **job) runs a job of `child` on one of the learner's files."""


def number_from(*words: object) -> int:
    """A seed that depends on these words, and does not give them away."""
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:6])


@dataclass(frozen=True)
class Exercise:
    name: str  # which is also that of the learner's file
    patience: ClassVar[float] = 1  # it may take so many times the plan's seconds
    is_custom: ClassVar[bool] = False  # True for an instructor's own

    @property
    def parts(self) -> dict[str, float]:
        """Each part's share of the points."""
        raise NotImplementedError

    @property
    def files(self) -> tuple[str, ...]:
        """Those that the learner hands in."""
        return (f"{self.name}.py",)

    def starters(self, variant: int) -> dict[str, str]:
        raise NotImplementedError

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        raise NotImplementedError

    def solution(self) -> dict[str, str]:
        """Files that should earn every point, if they are known."""
        return {}

    def helpers(self) -> dict[str, str]:
        """The instructor's modules that a learner's file may import."""
        return {}


@dataclass(frozen=True)
class Rewrite(Exercise):
    """Write both passes of one of the library's layers."""

    right: type[Layer]
    edges: tuple[Edge, ...] = ()  # that are marked, besides the rules for every layer
    training: bool = True  # False, to mark it in prediction alone
    amend: Amendment = list  # one of `special_cases`, if it needs any

    @property
    def parts(self) -> dict[str, float]:
        return {"forward": 0.5, "backward": 0.5}

    @property
    def source(self) -> str:
        return Path(inspect.getfile(self.right)).read_text("utf-8")

    def starters(self, variant: int) -> dict[str, str]:
        return {f"{self.name}.py": library_starter(self.right, removed=tuple(self.parts))}

    def solution(self) -> dict[str, str]:
        return {f"{self.name}.py": self.source}

    def answer_key(self, seed: int) -> AnswerKey:
        return answer_key(Subject(self.right, self.edges, self.training, self.amend), seed)

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        forward, backward = self._both_passes(ask, seed)
        if "forward" not in self.parts and forward.share < 1:  # what was given has been changed
            return [forward._replace(part="backward", share=0)]
        return [mark for mark in (forward, backward) if mark.part in self.parts]

    def _both_passes(self, ask: Ask, seed: int, find_line: bool = True) -> tuple[Mark, Mark]:
        file, layer, key = f"{self.name}.py", self.right.__name__, self.answer_key(seed)

        def diagnose(case: TestCase) -> str:
            answers = ask(file, kind="diagnosis", layer=layer, case=case, find_line=find_line)
            return str(answers.get("text", ""))

        return key.marks(ask(file, kind="cases", layer=layer, cases=key.cases), diagnose)


class Derive(Rewrite):
    """Write the backward pass of a layer whose forward pass is given."""

    @property
    def parts(self) -> dict[str, float]:
        return {"backward": 1.0}

    def solution(self) -> dict[str, str]:
        return {}


class Hunt(Rewrite):
    """Fix a planted mistake, and write a test that would have caught it and others like it."""

    @property
    def parts(self) -> dict[str, float]:
        return {"fix": 0.25, "test": 0.75}

    @property
    def files(self) -> tuple[str, ...]:
        return f"{self.name}.py", f"{self.name}_trap.py"

    def starters(self, variant: int) -> dict[str, str]:
        _, *broken = versions(self.right)
        test = _TEST.format(layer=self.right.__name__)
        return {f"{self.name}.py": broken[variant % len(broken)], f"{self.name}_trap.py": test}

    def solution(self) -> dict[str, str]:
        return {}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        # To find the wrong line is the exercise, so the checker does not name it.
        worse = min(self._both_passes(ask, seed, find_line=False), key=lambda mark: mark.share)
        fix = worse._replace(part="fix", share=float(worse.share == 1))
        return [fix, self._test(ask, seed)]

    def _test(self, ask: Ask, seed: int) -> Mark:
        right, *broken = versions(self.right)
        rng = np.random.default_rng(seed)
        sources = [disguised(source, rng) for source in (right, right, *broken)]
        order = rng.permutation(len(sources))
        job: Any = {"layer": self.right.__name__, "versions": [sources[n] for n in order]}
        answers = ask(f"{self.name}_trap.py", kind="trap", **job)
        said, ran = (answers.get(name, np.zeros(0)) for name in ("verdicts", "ran"))
        if not said.shape == ran.shape == order.shape:
            flag = str(answers.get("flag", ""))
            reason = "" if flag else str(answers.get("error", "It gave no verdicts."))
            return Mark("test", 0, reason, flag, ("the test did not run",))
        said, ran = said[order.argsort()].astype(str), ran[order.argsort()].astype(bool)
        if on_right := str(said[0] or said[1]):
            heading = "" if on_right == UNFINISHED else "It fails the right layer:\n"
            return Mark("test", 0, heading + on_right, findings=("the test fails a right layer",))
        caught = int(((said != "") & ran).sum())
        if caught == len(broken):
            return Mark("test", 1)
        advice = (
            f"It catches {caught} of {len(broken)} broken layers by running them. Try several "
            "shapes, and test what forward computes as well as its gradient."
        )
        return Mark("test", caught / len(broken), advice, findings=("the test misses some",))


_TEST = '''"""A trap for broken versions of {layer}."""

import numpy as np

from scratchqa import Ragged, assert_gradients


def trap({layer}):
    """Raise an AssertionError if this class is broken, and return if it is right.

    You are given the class, and not a layer. Seed any randomness, and do not compare it with the
    library's own {layer}.
    """
    raise NotImplementedError
'''
