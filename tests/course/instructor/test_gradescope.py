"""The autograder's zip, unpacked and run as Gradescope runs it, with this Python for setup.sh's."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor.gradescope import SECONDS, within_limits
from scratchqa.course.instructor.plan import Plan
from tests.course.solutions import write

PLAN = 'seed = "private"\nvisibility = "after_due_date"\nseconds = 1.5\n'
PLAN += "[exercises]\ntanh = 2\nlinear = 3\nhinge = 1\nmaxout = 1"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.slow
def test_the_autograder_marks_a_submission_that_cannot_read_the_seed(cli, tmp_path):
    write(tmp_path, {"plan.toml": PLAN})
    cli("course", "gradescope", "--config", tmp_path / "plan.toml", "--out", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert {"setup.sh", "run_autograder", "scratchqa/layer.py"} <= set(archive.namelist())
        assert b"matplotlib" in archive.read("requirements.txt")
        archive.extractall(tmp_path / "source")
    subprocess.run(["bash", "-n", tmp_path / "source" / "setup.sh"], check=True)
    write(tmp_path, {"venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"'})
    (tmp_path / "venv" / "bin" / "python").chmod(0o755)
    files = {
        "work/tanh.py": EXERCISES["tanh"].source,
        "linear.py": "while True: pass",
        "hinge.py": f"raise ValueError(open({str(tmp_path / 'source/course.toml')!r}).read())",
    }
    write(tmp_path / "submission", files)

    write(tmp_path, {"submission_metadata.json": '{"id": 7}'})

    command, results = ["bash", tmp_path / "source" / "run_autograder"], []
    for _ in range(2):
        subprocess.run(command, env=os.environ | {"AUTOGRADER": str(tmp_path)}, check=True)
        results.append((tmp_path / "results" / "results.json").read_text("utf-8"))
    report = json.loads(results[0])
    assert [(t["score"], t["max_score"]) for t in report["tests"]] == [
        (2, 2),
        (0, 3),
        (0, 1),
        (0, 1),
    ]
    assert "course.toml" in report["tests"][2]["output"]
    assert report["visibility"] == "after_due_date"
    assert "private" not in results[0] == results[1]


def test_the_whole_course_ends_in_time_though_every_child_hangs():
    plan, left = Plan.read(None), SECONDS
    for remaining in range(len(plan.points), 0, -1):
        limits = within_limits(plan, left, remaining).limits
        assert limits.wall_seconds >= 1
        assert limits.megabytes <= 500
        left -= 3 * limits.wall_seconds
    assert left >= 0


def test_the_zip_never_replaces_its_plan(cli, tmp_path):
    plan = write(tmp_path, {"plan.toml": PLAN}) / "plan.toml"
    assert cli("course", "gradescope", "--config", plan, "--out", plan)[0] == 2
    assert plan.read_text() == PLAN
