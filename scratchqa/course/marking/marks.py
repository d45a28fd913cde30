"""What marking deals in: a learner's answers, and the marks for them."""

import textwrap
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

import numpy as np

from scratchqa.backend import Array
from scratchqa.gradcheck.report import finding_for

Answers: TypeAlias = dict[str, Array]
"""All that comes back from a learner's code is arrays, text included."""

UNFINISHED = "It is not written yet."


class Mark(NamedTuple):
    part: str  # such as "forward"
    share: float  # of that part's points, from 0 to 1
    feedback: str = ""
    flag: str = ""  # the evidence, if a person should look at this work
    findings: tuple[str, ...] = ()  # each fault in a few words, for the summary of a class

    @property
    def verdict(self) -> str:
        if self.feedback == UNFINISHED:
            return "not written yet"
        verdict = {0.0: "wrong", 1.0: "right"}.get(self.share, "partly right")
        return f"{verdict}, and flagged" if self.flag else verdict

    @property
    def details(self) -> str:
        feedback = "" if self.feedback == UNFINISHED else self.feedback[:5000]
        return f"{self.flag}\n{feedback}".strip()

    def __str__(self) -> str:
        return f"{self.part}: {self.verdict}\n{textwrap.indent(self.details, '  ')}".rstrip()


class Result(NamedTuple):
    exercise: str
    points: float
    out_of: float
    marks: list[Mark]


def totals(results: Collection[Result]) -> tuple[float, float]:
    return round(sum(r.points for r in results), 2), sum(r.out_of for r in results)


def failure(reason: str) -> Answers:
    """The answers of code that could not run."""
    return {"error": np.array(reason)}


def in_words(error: BaseException) -> str:
    return UNFINISHED if isinstance(error, NotImplementedError) else str(finding_for(error))
