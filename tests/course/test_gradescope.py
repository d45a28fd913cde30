"""The autograder's zip, unpacked and run as Gradescope runs it, with this Python for setup.sh's."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from scratchqa.course.catalogue import EXERCISES
from scratchqa.course.gradescope import within_limits
from scratchqa.course.plan import Plan
from tests.course.solutions import write

PLAN = 'seed = "private"\nseconds = 4\n[exercises]\ntanh = 2\nlinear = 3\nhinge = 1\nmaxout = 1'


@pytest.mark.skipif(os.name != "posix", reason="Gradescope runs Linux")
def test_the_autograder_marks_a_submission_that_cannot_read_the_seed(cli, tmp_path):
    write(tmp_path, {"plan.toml": PLAN})
    cli("course", "gradescope", "--config", tmp_path / "plan.toml", "--out", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert {"setup.sh", "run_autograder", "scratchqa/layer.py"} <= set(archive.namelist())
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

    environment = os.environ | {"AUTOGRADER": str(tmp_path), "RUN_AS": ""}  # as this user
    subprocess.run(["bash", tmp_path / "source" / "run_autograder"], env=environment, check=True)
    results = (tmp_path / "results" / "results.json").read_text("utf-8")
    tests = json.loads(results)["tests"]
    assert [(t["score"], t["max_score"]) for t in tests] == [(2, 2), (0, 3), (0, 1), (0, 1)]
    assert "course.toml" in tests[2]["output"]
    assert "private" not in results


def test_the_whole_course_ends_in_time_though_every_child_hangs():
    plan, children = within_limits(Plan.read(None)), []
    for exercise in plan.points:
        exercise.mark(lambda *_, **job: children.append(job) or {"error": "It hung."}, 0)
    diagnoses = len(plan.points)
    assert (len(children) + diagnoses) * plan.limits.seconds <= 450
    assert plan.limits.seconds >= 5
    assert plan.limits.megabytes <= 500
