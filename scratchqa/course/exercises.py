"""The three kinds of exercise: what each hands out, and how it is marked."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

from scratchqa.course.attempt import UNFINISHED
from scratchqa.course.hunts import exposing_seed, versions
from scratchqa.course.judging import Mark, judge_for
from scratchqa.course.starters import starter
from scratchqa.course.trial import Answers
from scratchqa.layer import Layer

Ask: TypeAlias = Callable[..., Answers]
"""ask(file, **job) runs a job of `child` on one of the learner's files."""


def number_from(*words: object) -> int:
    """A seed that depends on these words, and does not give them away."""
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:6])


@dataclass(frozen=True)
class Rewrite:
    """Write both passes of one of the library's layers."""

    name: str
    right: type[Layer]
    own_source: str = ""  # of a class that is not in the package
    parts: ClassVar[dict[str, float]] = {"forward": 0.5, "backward": 0.5}

    @property
    def source(self) -> str:
        return self.own_source or Path(inspect.getfile(self.right)).read_text("utf-8")

    def starters(self, variant: int) -> dict[str, str]:
        return {f"{self.name}.py": starter(self.source, self.right.__name__)}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        return list(self._both_passes(ask, seed))

    def _both_passes(self, ask: Ask, seed: int, **more: Any) -> tuple[Mark, Mark]:
        job = {"layer": self.right.__name__, "seed": seed, **more}
        answers, judge = ask(f"{self.name}.py", **job), judge_for(self.right, seed)
        return judge.marks(answers, lambda trial: ask(f"{self.name}.py", diagnose=trial, **job))


class Derive(Rewrite):
    """Write the backward pass of a layer whose forward pass is given."""

    parts: ClassVar[dict[str, float]] = {"backward": 1.0}

    @property
    def given(self) -> str:
        return starter(self.source, self.right.__name__, removed=("backward",))

    def starters(self, variant: int) -> dict[str, str]:
        return {f"{self.name}.py": self.given}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        forward, backward = self._both_passes(ask, seed, given=self.given)
        return [backward if forward.share else forward._replace(part="backward")]


class Hunt(Rewrite):
    """Mend a planted mistake, and write a test that would have caught it and others like it."""

    parts: ClassVar[dict[str, float]] = {"mend": 0.25, "test": 0.75}

    def starters(self, variant: int) -> dict[str, str]:
        _, *broken = versions(self.right)
        test = _TEST.format(layer=self.right.__name__)
        return {f"{self.name}.py": broken[variant % len(broken)], f"{self.name}_trap.py": test}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        # To find the wrong line is the exercise, so the checker does not name it.
        forward, backward = self._both_passes(ask, exposing_seed(self.right, seed), find_line=False)
        mend = backward if forward.share else forward
        return [mend._replace(part="mend"), self._test(ask, seed)]

    def _test(self, ask: Ask, seed: int) -> Mark:
        sources = versions(self.right)
        order = np.random.default_rng(seed).permutation(len(sources))
        shuffled = [sources[number] for number in order]
        answers = ask(f"{self.name}_trap.py", layer=self.right.__name__, versions=shuffled)
        if (verdicts := answers.get("verdicts", np.zeros(0))).shape != order.shape:
            trouble = str(answers.get("flag", answers.get("error", "It gave no verdicts.")))
            return Mark("test", 0, trouble, "flag" in answers)
        on_right, *on_broken = map(str, verdicts[order.argsort()])
        if on_right:
            heading = "" if on_right == UNFINISHED else "It fails the right layer:\n"
            return Mark("test", 0, heading + on_right)
        caught = sum(map(bool, on_broken))
        advice = (
            f"It catches {caught} of {len(on_broken)} broken layers. Try several shapes, and test "
            "what forward computes as well as its gradient."
        )
        return Mark("test", caught / len(on_broken), advice * (caught < len(on_broken)))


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
