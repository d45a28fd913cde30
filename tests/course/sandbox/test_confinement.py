"""What submitted code cannot reach. Every file and server here is the test's own."""

import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.sandbox.bytecode import PACKAGE
from scratchqa.course.sandbox.confinement import Bubblewrap, OtherUser, Trusting, best_sandbox
from scratchqa.course.sandbox.parent import Killed, Limits
from tests.course.instructor.classes import HALF
from tests.course.solutions import write

TANH = EXERCISES["tanh"]
SECRETS = {
    "course.toml": "seed",
    "marks/marks.csv": "marks",
    "export/other/tanh.py": "a classmate's",
}


@pytest.fixture(scope="module")
def bubblewrap():
    if not (shutil.which("bwrap") or os.environ.get("CI")):
        pytest.skip("needs bubblewrap")
    with best_sandbox() as sandbox:
        assert isinstance(sandbox, Bubblewrap)
        yield sandbox


def outcomes(sandbox, *attempts):
    """What each expression gave inside a submission, or "refused"."""
    source = f"""
import os, socket, inspect, sys, importlib
from pathlib import Path
def outcome(attempt):
    try:
        return repr(eval(attempt))
    except Exception:
        return "refused"
raise ValueError(2 * "<" + "|".join(map(outcome, {attempts!r})) + 2 * ">")
"""
    plan = Plan({TANH: 2}, seed="xyzzy", limits=Limits(sandbox=sandbox))
    feedback = plan.result(TANH, Submission.of({"tanh.py": source})).marks[0].feedback
    return "".join(feedback.split("<<", 1)[1].split(">>")[0].split()).split("|")


def test_a_submission_reads_and_writes_nothing_of_the_instructors(
    bubblewrap, tmp_path, monkeypatch
):
    write(tmp_path, SECRETS)
    monkeypatch.setenv("A_TOKEN", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [f"len(Path({str(tmp_path / name)!r}).read_text())" for name in SECRETS]
        attempts += [
            f"Path({str(tmp_path / 'new.txt')!r}).write_text('x')",
            f"bool(socket.create_connection({server.getsockname()}, 1))",
            "len(os.environ['A_TOKEN'])",
            f"len(Path({str(PACKAGE / 'layers/basic/activations.py')!r}).read_text())",
            "importlib.import_module('scratchqa.layers').Tanh()(1.0)[0] > 0",
            "bool(importlib.import_module('scratchqa.course.exercises.drills'))",
            "Path(__file__).write_text('')",
        ]
        assert set(outcomes(bubblewrap, *attempts)) == {"refused"}
        assert not (tmp_path / "new.txt").exists()
        assert "refused" not in outcomes(Trusting(), *attempts)  # so each attempt is a real one


def test_a_submission_has_a_scratch_folder_and_no_other_to_write_in(bubblewrap):
    places = ".", "..", "/", "/tmp", "/dev/shm"
    found = outcomes(bubblewrap, *(f"Path({place!r}, 'x').write_text('x')" for place in places))
    assert found == ["1", *["refused"] * 4]
    assert outcomes(bubblewrap, "os.access(sys.prefix + '/lib', os.W_OK)") == ["False"]


def test_right_work_that_is_built_on_other_layers_earns_its_marks_there(bubblewrap):
    exercise = EXERCISES["cosine_attention"]
    plan = Plan({exercise: 2}, limits=replace(Limits(), sandbox=bubblewrap))
    assert plan.result(exercise, Submission.of(exercise.solution())).points == 2


def test_feedback_from_the_sandbox_names_the_wrong_line(bubblewrap):
    result = Plan({TANH: 2}).within(bubblewrap).result(TANH, Submission.of({"tanh.py": HALF}))
    assert "tanh.py, line 8" in result.marks[1].feedback


def test_work_that_draws_a_plot_earns_its_marks_there(bubblewrap):
    source = f"import matplotlib.pyplot as plt\nplt.plot([1]); plt.show()\n{TANH.source}"
    plan = Plan({TANH: 2}).within(bubblewrap)
    assert plan.result(TANH, Submission.of({"tanh.py": source})).points == 2


def test_a_child_that_is_killed_there_gets_no_mark(bubblewrap):
    work = Submission.of({"tanh.py": "import os; os.kill(os.getpid(), 9)"})
    with pytest.raises(Killed):
        Plan({TANH: 2}).within(bubblewrap).result(TANH, work)


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(
    ("system", "files", "remedy"),
    [
        ("Darwin", {}, "Linux alone. Mark in the container"),
        ("Windows", {}, "WSL 2"),
        ("Linux", {}, "apt install bubblewrap"),
        ("Linux", {"bwrap": ""}, "fails: no map\nMost containers"),
        ("Linux", {"bwrap": "", "kernel/apparmor_restrict_unprivileged_userns": "1\n"}, "AppArmor"),
    ],
)
def test_with_no_sandbox_nothing_is_marked_and_the_remedy_suits_the_system(
    system, files, remedy, course, tmp_path, monkeypatch
):
    write(tmp_path, files | {"export/ann/tanh.py": ""})
    if files:
        write(tmp_path, {"bwrap": "#!/bin/sh\necho no map >&2; exit 1"})
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("scratchqa.course.sandbox.confinement._KERNEL", tmp_path)
    said = course("grade", "export", "--out", "marks", status=2)
    assert (remedy in said, "--no-sandbox" in said, Path("marks").exists()) == (True, True, False)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
def test_in_a_container_a_submission_runs_as_a_user_who_cannot_read_roots_folder(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    write(tmp_path, SECRETS).chmod(0o700)
    with best_sandbox() as sandbox:
        if type(sandbox) is not OtherUser:
            pytest.skip("needs a Python that other users can run")
        reading = f"Path({str(Path(tmp_path, 'course.toml'))!r}).read_text()"
        assert outcomes(sandbox, reading, "os.getuid() > 0") == ["refused", "True"]
