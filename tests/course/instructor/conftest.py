import pickle
from contextlib import nullcontext
from pathlib import Path

import pytest

from scratchqa.course.sandbox import parent
from scratchqa.course.sandbox.confinement import Trusting
from tests.course.instructor.classes import PLAN

_ANSWERS = {}


def ask_once(submission, limits, file, **job):
    """A child's real answers. These tests hand in the same few files again and again."""
    key = submission.trouble_with(file), submission.source(file), pickle.dumps(job)
    if key not in _ANSWERS:
        _ANSWERS[key] = parent.ask(submission, limits, file, **job)
    return _ANSWERS[key]


@pytest.fixture
def grade(course, monkeypatch):
    """Mark `export` into `marks`, by plan.toml and any class.csv, with no sandbox."""
    monkeypatch.setattr("scratchqa.course.instructor.plan.ask", ask_once)
    monkeypatch.setattr(
        "scratchqa.course.sandbox.confinement.safe_sandbox", lambda: nullcontext(Trusting())
    )
    Path("plan.toml").write_text(PLAN.format(""))

    def run(*options, status=0, config=("--config", "plan.toml")):
        roster = ["--roster", "class.csv"] if Path("class.csv").exists() else []
        return course(
            "grade", "export", "--out", "marks", *config, *roster, *options, status=status
        )

    return run
