"""Who is who, in an export and in a list of the class."""

import csv

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor.roster import enrolled, labels, students_in
from scratchqa.course.marking.submissions import Submission
from tests.course.solutions import write, zipped

RIGHT = EXERCISES["tanh"].source


def test_exports_of_canvas_and_moodle_are_marked(cli, tmp_path):
    moodle = "Étudiante 甲_1234_assignsubmission_file_"
    shouting = "raise ValueError('<script>alert(1)</script>')"
    export = write(tmp_path / "in", {"=1+1/a/b/tanh.py": shouting, "index.html": ""})
    zipped(export / "second_LATE_12_345_work.zip", {"w/tanh.py": RIGHT, "__MACOSX/w/tanh.py": ""})
    (export / moodle).mkdir()
    zipped(export / moodle / "submission.zip", {"foundations\\tanh.py": RIGHT})
    (export / "torn.zip").write_bytes(b"PK\3\4")
    write(tmp_path, {"plan.toml": 'seed = "private"\n[exercises]\ntanh = 3'})

    out = tmp_path / "out"
    status, _, said = cli(
        "course", "grade", export, "--out", out, "--config", tmp_path / "plan.toml"
    )
    assert status == 0
    assert "index.html is neither" in said
    assert list(csv.reader((out / "marks.csv").read_text("utf-8-sig").splitlines())) == [
        ["student", "tanh", "total", "out_of"],
        ["'=1+1", "0", "0", "3"],
        ["second", "3", "3", "3"],
        ["torn", "0", "0", "3"],
        ["Étudiante 甲", "3", "3", "3"],
    ]
    assert "&lt;script&gt;alert" in (out / "feedback" / "_1_1.html").read_text("utf-8")
    assert "cannot be read" in (out / "feedback" / "torn.html").read_text("utf-8")


def test_namesakes_keep_rows_of_their_own(tmp_path):
    for number in (1, 2):
        (tmp_path / f"Same Name_{number}_assignsubmission_file").mkdir()
    assert [*labels(students_in(tmp_path, tmp_path / "out")[0].values()).values()] == [
        "Same Name (1)",
        "Same Name (2)",
    ]


def test_a_students_attachments_are_one_submission(tmp_path):
    canvas = [
        "doejane_LATE_12_901_tanh-1.py",
        "doejane_LATE_12_902_linear.py",
        "doejane_12_text.html",
    ]
    moodle = [
        "Bo Li_7_assignsubmission_file/tanh.py",
        "Bo Li_7_assignsubmission_onlinetext/onlinetext.html",
    ]
    flat = ["Al_8_assignsubmission_file_tanh.py"]
    students, strays = students_in(
        write(tmp_path, dict.fromkeys(canvas + moodle + flat, "")), tmp_path / "out"
    )
    found = {
        (s.name, s.id): sorted(f.path.name for f in Submission.read(s.paths).files)
        for s in students.values()
    }
    assert found == {
        ("doejane", "12"): ["linear.py", "tanh.py", "text.html"],
        ("Bo Li", "7"): ["onlinetext.html", "tanh.py"],
        ("Al", "8"): ["tanh.py"],
    }
    assert not strays


def test_a_roster_may_have_capitals_and_spaces(tmp_path):
    (tmp_path / "class.csv").write_text("Student;Submitted\n s1 ;2027-02-01 10:00\n")
    (student,) = enrolled(tmp_path / "class.csv")
    assert (student.name, student.submitted) == ("s1", "2027-02-01 10:00")
