"""A marks folder knows its assignment, serves one run at a time, and changes as a whole."""

import os
import random
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from scratchqa.course.instructor.marks_folder import MarksFolder
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.sandbox.parent import Killed
from tests.course.instructor.classes import HALF, PLAN, RIGHT, column, contents, edit, put

STORED = Path(__file__).parent / "stored"


def test_the_folder_follows_its_own_plan_and_never_holds_the_seed(grade):
    put({"plan.toml": PLAN.format("").replace("= 2", "= 5"), "export/ann/tanh.py": RIGHT})
    grade()
    grade()
    before = contents()
    grade(config=())
    assert contents() == before
    assert not any(b"a private phrase" in content for content in before.values())
    Path("plan.toml").unlink()
    assert "plan.toml, which is gone" in grade(config=(), status=2)


@pytest.mark.parametrize("plan", [PLAN.format('title = "Lab 2"'), PLAN.format("") + "hinge = 1"])
def test_another_assignment_is_refused_unless_it_is_said_to_be_the_same(plan, grade):
    put({"export/ann/tanh.py": RIGHT})
    grade()
    before = contents()
    put({"plan.toml": plan})
    assert "--plan-changed" in grade(status=2)
    assert contents() == before
    grade("--plan-changed")
    grade()
    assert column() == {"ann": "2"}


@pytest.mark.slow
@pytest.mark.parametrize("edition", [1, 2])
def test_a_folder_that_was_marked_with_no_plan_keeps_its_exercises(edition, grade, monkeypatch):
    put({"export/ann/tanh.py": RIGHT})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("scratchqa.course.instructor.migration.EDITION", edition)
        grade(config=())
    before = contents()["marks.csv"]
    assert b"lora" not in before
    grade(config=())
    assert contents()["marks.csv"] == before


def test_a_second_run_is_refused_while_one_goes_on(grade):
    put({"export/ann/tanh.py": RIGHT})
    with MarksFolder(Path("marks")).locked():
        assert "Another run" in grade(status=2)
    grade()


def test_a_mark_that_is_saved_during_a_run_is_taken_in(grade, monkeypatch):
    def result(*arguments):
        edit("ann", tanh="1.5")
        edit("ann", "marks/marks.csv", note="seen")
        calls.append(arguments)
        return usual(*arguments)

    put({"export/ann/tanh.py": HALF})
    grade()
    put({"export/bo/tanh.py": RIGHT})
    usual, calls = Plan.result, []
    monkeypatch.setattr(Plan, "result", result)
    grade()
    assert column() == {"ann": "1.5", "bo": "2"}
    assert (column("note", "marks/marks.csv")["ann"], len(calls)) == ("seen", 1)


def test_work_that_the_machine_killed_is_not_a_zero_and_is_marked_next_time(grade, monkeypatch):
    def result(*_):
        raise Killed

    put({"export/doeann_11_1_tanh.py": RIGHT})
    with monkeypatch.context() as patch:
        patch.setattr(Plan, "result", result)
        assert "tanh: not marked yet" in grade()
    assert (column(), Path("marks/canvas.csv").exists()) == ({"doeann": ""}, False)
    grade()
    assert (column(), Path("marks/canvas.csv").exists()) == ({"doeann": "2"}, True)


def test_work_that_student_leaves_out_is_in_doubt_if_it_has_changed(grade):
    put({f"export/{name}/tanh.py": RIGHT for name in ("ann", "bo", "cy")})
    grade()
    put({f"export/{name}/tanh.py": HALF for name in ("ann", "bo", "di")})
    grade("--student", "ANN")
    assert column() == {"ann": "1", "bo": "", "cy": "2", "di": ""}
    assert "had 2 points before" in column("flags")["ann"]


@pytest.mark.parametrize("name", ["summary.html", "marks.csv", "records.json", "feedback/ann.html"])
def test_a_file_of_the_instructors_own_is_named_and_kept(name, grade):
    put({f"marks/{name}": "mine", "export/ann/tanh.py": RIGHT})
    assert str(Path("marks", name)) in grade(status=2)
    assert contents() == {str(Path(name)): b"mine"}


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_hundred_kills_lose_no_entered_mark_and_leave_no_mixture_that_looks_whole(grade):
    def is_killed_at(step):
        """Run the command in a process that gets SIGKILL at its nth use of the folder."""
        if not (child := os.fork()):
            steps = count()

            def hook(event, arguments):
                is_step = event.startswith(("open", "os.")) and "marks" in str(arguments[:1])
                if is_step and next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)

            try:
                sys.addaudithook(hook)
                grade()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)

    rng, kills, steps, midway = random.Random(0), 0, count(), 0
    put({"export/a_1_1_tanh.py": RIGHT, "export/b_2_2_tanh.py": HALF, "export/c_3_3_tanh.py": HALF})
    grade()
    while kills < 100:
        in_sheet, in_marks = (f"{rng.randrange(1, 100) / 100:g}" for _ in range(2))
        edit("b", tanh=in_sheet)
        edit("c", "marks/marks.csv", tanh=in_marks)
        code = rng.choice([RIGHT, HALF])
        put({"export/a_1_1_tanh.py": code, f"export/n_{(n := 4 + kills % 3)}_{n}_tanh.py": RIGHT})
        if not is_killed_at(next(steps)):
            steps = count()
            continue
        kills += 1
        if Path("marks/summary.html").exists():  # so the rest is of the same run
            for name in "abc":
                page = Path(f"marks/feedback/{name}.html").read_text()
                assert f"{name}: {column()[name]} of 2" in page
            assert column()["a"] == column("total", "marks/marks.csv")["a"]
        else:
            midway += 1
        edit("b", comment=str(kills))  # and the instructor goes on, unaware
        edit("c", "marks/marks.csv", note=str(kills))
        grade()
        assert [column()[name] for name in "abc"] == [
            "2" if code == RIGHT else "1",
            in_sheet,
            in_marks,
        ]
        assert column("comment")["b"] == column("note", "marks/marks.csv")["c"] == str(kills)
    assert midway >= 5


def test_hand_marks_of_format_1_are_told_from_the_machines_and_kept(grade):
    shutil.unpack_archive(STORED / "marks-1.zip", ".")
    before = contents()
    shutil.rmtree("export/Ann Doe")
    put({"export/Cy Wu/tanh.py": RIGHT})
    for _ in range(2):
        grade()
        assert column() == {"Ann Doe": "2", "Bo Li": "1.5", "Cy Wu": "2"}
    assert column("note", "marks/marks.csv")["Bo Li"] == "seen"
    assert contents()["marks-before.csv"] == before["marks.csv"]
    assert (
        Path("marks/feedback/Ann Doe.html").read_bytes()
        == before[str(Path("feedback/Ann Doe.html"))]
    )


def test_a_mark_of_format_1_with_no_page_is_reported_when_it_changes(grade):
    old = "student,tanh,total,out_of\r\nann,1.5,1.5,2\r\nbob,0.5,0.5,2\r\n"
    put({"marks/marks.csv": old, "export/bob/tanh.py": RIGHT})
    grade()
    assert column() == {"ann": "1.5", "bob": "2"}
    assert "had 0.5 points before" in column("flags")["bob"]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("with_roster", [True, False])
def test_a_stored_folder_opens_whole(version, with_roster, grade):
    shutil.unpack_archive(STORED / f"marks-{version}.zip", ".")
    before = contents()
    if not with_roster:
        Path("class.csv").unlink()
        for path in Path("export").glob("doeann*"):
            path.unlink()
    put({"other.toml": "[exercises]\nhinge = 1"})
    assert "--plan-changed" in grade(config=("--config", "other.toml"), status=2)
    grade()
    assert column() == {"Doe, Ann": "4", "Li, Bo": "1.2", "Wu, Cy": "0.5"}
    assert contents()["canvas.csv"] == before["canvas.csv"].replace(b"13,,0", b"13,,0.5")
    assert column("comment")["Doe, Ann"] == "Good."
    assert column("note", "marks/marks.csv")["Li, Bo"] == "seen"
    assert "By two paths." in Path("marks/answers.html").read_text("utf-8")
    assert contents().keys() >= before.keys()
