"""A saved layer answers its exercise, until the learner writes in the assignment's own file."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from scratchqa.course.instructor.plan import Plan
from scratchqa.course.student.marked_files import choices, marked_files
from tests.course.notebook.tanh_cells import IMPORTS, IMPROVED, RIGHT, tanh
from tests.course.solutions import STORED, write
from tests.lessons.notebooks import run

PLAN = "[exercises]\ntanh = 2\nlinear = 2"
OWN, SAVED = "foundations/tanh.py", "lessons/my_layers/Tanh.py"
TEXT = "import numpy as np\nfrom scratchqa import layers\n" + tanh(decorator="")


def in_a_lesson(cell, monkeypatch):
    with monkeypatch.context() as inside:
        inside.chdir("lessons")
        run([IMPORTS, cell])


@pytest.mark.parametrize(
    ("change", "marked", "is_mentioned"),
    [
        (lambda file: None, SAVED, True),
        (Path.unlink, SAVED, True),
        (lambda file: file.write_text(file.read_text() + "\n# to do\n"), SAVED, True),
        (lambda file: file.write_text(file.read_text() + "\nunfinished ="), OWN, True),
        (lambda file: file.write_text(TEXT.replace("y * y", "y**2")), OWN, True),
        (lambda file: file.write_text(TEXT), OWN, False),
    ],
    ids=["untouched", "deleted", "a comment", "begun", "an older copy", "an equal copy"],
)
def test_the_assignments_file_counts_once_it_has_code_of_the_learners(
    change, marked, is_mentioned, start
):
    folder = write(start(PLAN), {SAVED: TEXT})
    change(folder / OWN)
    plan = Plan.read(folder / "course.toml")
    assert marked_files(folder, plan)[OWN] == folder / marked
    assert ("tanh" in choices(folder, plan)) == is_mentioned


@pytest.mark.slow
def test_check_pytest_training_and_the_instructor_all_get_the_saved_layer(
    start, cli, monkeypatch, tmp_path
):
    folder = start(PLAN)
    starter, note = (folder / OWN).read_text(), f"{SAVED} counts as {OWN}"
    in_a_lesson(RIGHT, monkeypatch)
    assert (folder / OWN).read_text() == starter
    edited = (folder / SAVED).read_text().replace("(1 -", "(ONE -") + "from units import ONE\n"
    write(folder, {SAVED: edited, "lessons/my_layers/units.py": "ONE = 1"})

    status, said, _ = cli("course", "check", "tanh")
    assert (status, note in said) == (0, True)
    command = [sys.executable, "-m", "pytest", "-k", "tanh"]
    tested = subprocess.run(command, capture_output=True, text=True)
    assert (tested.returncode, note in tested.stdout) == (0, True)
    train = "train", "ap-mpcnn", "--data", "sample", "--epochs", 1, "--set", "filters=4"
    said = cli(*train, "--out", "runs/a", "--layers", "foundations")[2]
    assert note in said
    assert "Using your Tanh." in said

    assert note in cli("course", "submit", "--out", tmp_path / "class" / "a.zip")[1]
    assert zipfile.ZipFile(tmp_path / "class" / "a.zip").read(OWN).decode() == edited
    options = "--out", tmp_path / "out", "--config", tmp_path / "plan.toml", "--no-sandbox"
    said = cli("course", "grade", tmp_path / "class", *options)
    assert "a: 2 of 4" in said[2]

    write(folder, {"lessons/my_layers/units.py": "ONE = 2"})
    assert cli("course", "check", "tanh")[0] == 1
    status, _, said = cli(*train, "--out", "runs/b", "--layers", ".")
    assert (status, "Tanh.py does not run" in said) == (2, True)


@pytest.mark.slow
def test_a_learner_who_improves_the_cell_is_told_that_an_older_copy_is_marked(
    start, cli, monkeypatch, capsys
):
    folder, note = write(start(PLAN), {OWN: TEXT}), f"{OWN} counts, and not {SAVED}"
    in_a_lesson(IMPROVED, monkeypatch)
    assert note in capsys.readouterr().out
    assert note in cli("course", "check", "tanh")[1]
    assert note in cli("course", "submit")[1]
    assert zipfile.ZipFile("submission.zip").read(OWN).decode() == TEXT
    assert (folder / OWN).read_text() == TEXT


@pytest.mark.parametrize("command", ["check", "submit"])
def test_a_helper_that_an_exercises_file_would_hide_is_refused(command, start, cli):
    helped = TEXT.replace("(1 -", "(ONE -") + "from linear import ONE\n"
    write(start(PLAN), {SAVED: helped, "lessons/my_layers/linear.py": "ONE = 1"})
    status, _, said = cli("course", command)
    assert status == 2
    assert "lessons/my_layers/linear.py has the name of foundations/linear.py" in said


def test_a_saved_layer_counts_for_a_blank_starter_of_the_first_release(cli, tmp_path):
    shutil.unpack_archive(STORED / "format-1.zip", tmp_path)
    cli("course", "start", tmp_path)
    write(tmp_path, {"lessons/my_layers/Hinge.py": "from scratchqa.losses import Hinge"})
    files = marked_files(tmp_path, Plan.read(tmp_path / "course.toml"))
    assert files["ap-mpcnn/hinge.py"].name == "Hinge.py"
