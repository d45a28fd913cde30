import sys

import pytest

from scratchqa.course.marking.marks import failure, in_words
from scratchqa.course.sandbox import child
from tests.course.solutions import write


@pytest.fixture
def marked(tmp_path, monkeypatch):
    """Mark an exercise's files as a child would, but in this process, which is much quicker."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path.copy())

    def ask(file, **job):
        try:
            return child.work(file, **job)
        except Exception as error:
            return failure(in_words(error))

    def mark(exercise, files, seed=0):
        write(tmp_path, files)
        return exercise.mark(ask, seed)

    return mark


@pytest.fixture
def course(cli, tmp_path, monkeypatch):
    """Run `scratchqa course`, which must end with this status. Returns all that it printed."""

    def run(*words, inside=".", status=0):
        monkeypatch.chdir(tmp_path / inside)
        found, *said = cli("course", *words)
        monkeypatch.chdir(tmp_path)
        assert found == status, said
        return "".join(said)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def start(cli, tmp_path, monkeypatch):
    """Start a folder on the text of a plan, and go into it."""

    def run(plan=None, *options, name="course"):
        config = ["--config", write(tmp_path, {"plan.toml": plan}) / "plan.toml"] if plan else []
        assert cli("course", "start", tmp_path / name, *config, *options)[0] == 0
        monkeypatch.chdir(tmp_path / name)
        return tmp_path / name

    return run
