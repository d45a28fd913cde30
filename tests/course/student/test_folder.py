"""A learner's folder, from `course start` to the marks for its zip."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from tests.course.solutions import ROOT, solution, write


def test_starting_again_restores_what_is_missing_and_overwrites_nothing(start):
    folder = start()
    assert len(list(folder.glob("lessons/*.ipynb"))) == 23
    write(folder, {"foundations/tanh.py": "# mine"})
    (folder / "xnet" / "compare.py").unlink()
    start()
    assert (folder / "foundations" / "tanh.py").read_text() == "# mine"
    assert (folder / "xnet" / "compare.py").exists()


def test_handouts_name_every_starter(start):
    for file in start().glob("*/*.py"):
        assert f"`{file.name}`" in (file.parent / "README.md").read_text("utf-8")


def test_planted_mistakes_vary_with_the_student_and_the_seed(start):
    def hunts(seed, student):
        folder = start(f'seed = "{seed}"', "--student", student, name=seed + student)
        assert not any(seed in path.read_text("utf-8") for path in folder.rglob("?*.*"))
        return tuple(path.read_text("utf-8") for path in sorted(folder.glob("*/hunt_*.py")))

    assert len({hunts(seed, student) for seed in ("xyzzy", "plugh") for student in "ab"}) == 4


@pytest.mark.slow
def test_check_pytest_and_the_instructor_agree(start, cli, tmp_path):
    folder = start('seed = "private"\n[exercises]\ntanh = 2\nlinear = 2')
    half = EXERCISES["linear"].source.replace("d_rows.sum(", "d_rows.mean(")
    write(folder / "foundations", solution(EXERCISES["tanh"]) | {"linear.py": half})
    status, said, _ = cli("course", "check")
    assert (status, said.splitlines()[-1]) == (1, "Total: 3.67 of 4")
    assert cli("course", "check", "foundations/tanh.py")[0] == 0

    tested = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True).stdout
    assert "1 failed, 3 passed" in tested
    assert "constant factor" in tested

    (tmp_path / "class").mkdir()
    cli("course", "submit", "--out", tmp_path / "class" / "a.zip")
    assert "foundations/answers.md" in zipfile.ZipFile(tmp_path / "class" / "a.zip").namelist()
    options = "--out", tmp_path / "out", "--config", tmp_path / "plan.toml", "--no-sandbox"
    assert "a: 3.67 of 4" in cli("course", "grade", tmp_path / "class", *options)[2]


def test_a_model_trains_on_the_layers_that_are_finished(start, cli):
    folder = start('assignments = ["ap-mpcnn"]')
    train = (
        "train",
        "ap-mpcnn",
        "--data",
        "sample",
        "--epochs",
        1,
        "--set",
        "filters=4",
        "--out",
        "m",
    )
    assert "no finished layer" in cli(*train, "--layers", ".")[2]
    wrong = (
        EXERCISES["hinge"].source.replace("self.margin", "2 * self.margin").replace("  2 * ", "  ")
    )
    write(folder / "ap-mpcnn", solution(EXERCISES["max_pool"]) | {"hinge.py": wrong})
    status, _, said = cli(*train, "--layers", "ap-mpcnn")
    assert status == 0
    assert "Using your MaxPool, Hinge." in said
    assert "hinge.py fails" in said
    assert re.search("Not finished.*softmax.py.*hunt_distance.py", said)


def test_the_guides_own_exercise_is_handed_out_without_its_answer(start, cli, tmp_path):
    guide = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    source = re.search("```python\n(.*?)```", guide, re.DOTALL)[1]
    write(tmp_path, {"swish.py": source})
    folder = start('[exercises]\n"swish.py" = 4')
    answer = source.split("def backward")[1].splitlines()[2]
    assert not any(answer in path.read_text("utf-8") for path in folder.rglob("*.py"))
    assert "Total: 0 of 4" in cli("course", "check")[1]
    write(folder, {"extra/swish.py": source})
    assert "Total: 4 of 4" in cli("course", "check")[1]


@pytest.mark.parametrize("line", ["", "format = 2", "format = 3"])
def test_a_handout_fits_the_format_of_its_plan(start, line):
    folder = start(f'{line}\nassignments = ["xnet"]') / "xnet"
    named = set(re.findall(r"`(\w+\.py)`", (folder / "README.md").read_text()))
    assert named == {path.name for path in folder.glob("*.py")}
    assert ("sparsemax" in (folder / "attention_model.py").read_text()) == bool(line)


def test_start_follows_the_folders_plan_and_keeps_its_planted_mistake(course, tmp_path):
    write(tmp_path, {"plan.toml": "[exercises]\nhunt_normalize = 4"})
    course("start", "ann", "--config", "plan.toml", "--student", "ann")
    before = (hunt := Path("ann/foundations/hunt_normalize.py")).read_text()
    hunt.unlink()
    course("start", "ann")
    assert hunt.read_text() == before
    assert not Path("ann/xnet").exists()
    write(tmp_path, {"course.toml": 'seed = "private"'})
    assert "left as it is" in course("start", ".", "--config", "course.toml", status=2)
