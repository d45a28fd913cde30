"""Whichever write fails, nothing of the user's is lost, and the same command then completes."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from tests.course.solutions import write
from tests.small import SMALL, train_small

TINY = " ".join(f"--set={key}={value}" for key, value in SMALL["xnet"].items())
COMMANDS = {
    "train": f"train xnet --data sample-documents {TINY} --out out --resume",
    "export": "export model --out out",
    "explain": "explain model --data sample --out out/why.png",
    "download": "data --download out --vectors glove",
    "start": "course start out --config plan.toml",
    "submit": "course submit --out out/work.zip",
    "gradescope": "course gradescope --config plan.toml --out out/grader.zip",
    "grade": "course grade class --out out --config plan.toml --no-sandbox",
}
LOOK_ALIKES = """
    weights-20240101.safetensors table-0123456789abcdef.safetensors state-1.json manifest-2.json
    why.png.part .0123456789abcdef.png work.zip.tmp a.txt.part feedback/notes.html attachments/a.png
    lessons/01_notes.ipynb foundations/tanh.py config.json.bak
"""
REPLACED = {"explain": "why.png", "submit": "work.zip", "gradescope": "grader.zip"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.slow] * (n in ("grade", "start"))) for n in COMMANDS],
)
def test_a_fault_at_each_write_in_turn_loses_nothing(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = 'seed = "s"\n[exercises]\ntanh = 2'
    write(
        tmp_path,
        {"plan.toml": plan, "course.toml": plan, "class/a/tanh.py": EXERCISES["tanh"].source},
    )
    train_small("transformer", out="model")
    monkeypatch.setattr("scratchqa.data.sharing.listed_sources", lambda: ["a.txt", "b.txt"])
    monkeypatch.setattr("scratchqa.data.sharing.source", lambda _: tmp_path / "plan.toml")
    monkeypatch.setattr("scratchqa.data.sharing.vector_files", lambda _: {})
    mine = dict.fromkeys(LOOK_ALIKES.split(), "mine")
    earlier = {REPLACED[name]: "earlier"} if name in REPLACED else {}

    for failing in count():
        shutil.rmtree("out", ignore_errors=True)
        write(Path("out"), mine | earlier)
        writes = count()

        def fsync(_, writes=writes, failing=failing):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            status, _, said = cli(*COMMANDS[name].split())
        if status == 0:
            break
        assert "Cannot write" in said
        assert all(Path("out", file).read_text() == text for file, text in (mine | earlier).items())
        status, _, said = cli(*COMMANDS[name].split())
        assert status == 0, said
        assert all(Path("out", file).read_text() == text for file, text in mine.items())
    assert next(writes) == failing > 0


def test_a_folder_that_cannot_be_made_gets_a_message(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"out": "a file", "plan.toml": "[exercises]\ntanh = 2"})
    for name in ("train", "start", "gradescope"):
        status, _, said = cli(*COMMANDS[name].split())
        assert (status, "Errno" in said) == (2, False), said
        assert "Cannot " in said
