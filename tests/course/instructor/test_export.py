"""Exports as they come, with any names, nesting, resubmissions and damage."""

import csv
import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scratchqa.course.instructor.export import Export
from scratchqa.course.marking.submissions import Submission
from tests.course.instructor.classes import CANVAS, HALF, RIGHT, column, ledger, packed, put

FIRST = "Ann", "Renée", "Jan Piet", "甲", "Zoë", "D'Arcy"
LAST = "Doe", "van der Berg", "Müller-Roy", "李", "Ng", "O'Neil"
MARKS = {RIGHT: "2", HALF: "1"}
PLAIN_NAMES = (
    "{first} {last}".format,
    "{last}, {first}".format,
    lambda first, last: f"{first}_{last}".upper(),
    lambda first, last: unicodedata.normalize("NFD", f"{first} {last}"),
)
HABITS = st.fixed_dictionaries(
    {
        "code": st.sampled_from([RIGHT, HALF]),
        "folder": st.sampled_from(["", "foundations/", "my-course/foundations/"]),
        "zips": st.integers(0, 2),
        "clutter": st.sampled_from([[], [".DS_Store"], ["__MACOSX/._tanh.py", "notes.txt"]]),
        "spelling": st.sampled_from(PLAIN_NAMES),
        "event": st.sampled_from(["none", "none", "again", "cut", "absent"]),
    }
)


def upload(code, habits):
    """Its name, its content, and the paths of all that is inside it."""
    if not habits["zips"]:
        return "tanh.py", code.encode(), []
    files = {f"{habits['folder']}tanh.py": code} | dict.fromkeys(habits["clutter"], "")
    if habits["zips"] == 1:
        return "work.zip", packed(files), list(files)
    inner = ["inner.zip", *(f"inner.zip/{name}" for name in files)]
    return "work.zip", packed({"inner.zip": packed(files)}), inner


def files_of(system, number, first, last, habits):
    """One student's files in the export, each with its content and with what is inside it."""
    versions = [habits["code"]]
    if habits["event"] == "again":
        versions.insert(0, HALF if habits["code"] == RIGHT else RIGHT)
    for n, code in enumerate(versions):
        name, content, inside = upload(code, habits)
        if habits["event"] == "cut" and inside:
            content, inside = content[: len(content) // 2], []
        if system == "canvas":
            sender = "".join(filter(str.isalpha, f"{last}{first}".lower()))
            path = f"{sender}_{number}_{number}{n}_{name.replace('.', '-1.') if n else name}"
        elif system == "moodle":
            name = name.replace(".", " (1).") if n else name
            path = f"{first} {last}_{number}_assignsubmission_file/{name}"
        else:
            path = f"{habits['spelling'](first=first, last=last)}/{n}/{name}"
        yield path, content, inside


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(
    system=st.sampled_from(["canvas", "moodle", "plain"]),
    students=st.dictionaries(
        st.tuples(st.sampled_from(FIRST), st.sampled_from(LAST)), HABITS, min_size=1, max_size=5
    ),
    own_roster=st.booleans(),
)
@pytest.mark.slow
def test_each_student_has_one_row_and_each_file_is_in_the_ledger(
    system, students, own_roster, grade
):
    for folder in "export", "marks":
        shutil.rmtree(folder, ignore_errors=True)
    students = students | {("Cy", "Wu"): next(iter(students.values())) | {"event": "none"}}
    roster = "student,id\n" if own_roster or system != "canvas" else CANVAS
    expected, everything = {}, []
    for number, ((first, last), habits) in enumerate(students.items(), start=11):
        roster += f'"{last}, {first}",{number if roster.startswith("S") else f"s{number}"}\n'
        event, is_absent = habits["event"], habits["event"] == "absent"
        for path, content, inside in (
            () if is_absent else files_of(system, number, first, last, habits)
        ):
            put({path: content}, "export")
            everything += [path, *(f"{path}/{name}" for name in inside)]
        in_doubt = (event == "cut" and habits["zips"]) or (event == "again" and system != "canvas")
        expected[f"{last}, {first}"] = (
            "0" if is_absent else "" if in_doubt else MARKS[habits["code"]]
        )
    put({"class.csv": roster})

    grade()
    with Path("marks/gradebook.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sorted((row["student"], row["final"]) for row in rows) == sorted(expected.items())
    assert all(row["flags"] for row in rows if row["final"] in ("", "0"))
    assert sorted(ledger()) == sorted(everything)
    counts = Counter(row["status"] for row in ledger().values())
    assert f"{len(everything)} = {counts['used']} used" in Path("marks/summary.html").read_text(
        "utf-8"
    )
    imported = system != "plain" and "" not in expected.values()
    assert Path(f"marks/{system}.csv").exists() == imported


def test_a_students_attachments_are_one_submission(tmp_path):
    names = [
        "download/doejane_LATE_12_901_tanh-1.py",
        "download/doejane_LATE_12_902_linear.py",
        "later/ngdi_13_text.html",
        "Bo Li_7_assignsubmission_file/tanh.py",
        "Bo Li_7_assignsubmission_onlinetext/onlinetext.html",
        "Bo Li_8_assignsubmission_file_tanh.py",
    ]
    put(dict.fromkeys(names, ""), tmp_path)
    export = Export.read(tmp_path)
    found = {
        str(sender): sorted(file.path.name for file in Submission.of_uploads(uploads).files)
        for sender, uploads in export.uploads.items()
    }
    assert found == {
        "doejane (12)": ["linear.py", "tanh.py"],
        "ngdi (13)": ["text.html"],
        "Bo Li (7)": ["onlinetext.html", "tanh.py"],
        "Bo Li (8)": ["tanh.py"],
    }
    assert list(map(str, export.late)) == ["doejane (12)"]


def test_zips_that_only_look_like_canvass_stay_apart(grade):
    right, half = packed({"tanh.py": RIGHT}), packed({"tanh.py": HALF})
    put({"lab_1_2026_doe.zip": right, "lab_1_2026_li.zip": half}, "export")
    grade()
    assert column() == {"lab_1_2026_doe": "2", "lab_1_2026_li": "1"}


def test_a_folder_of_zips_is_not_taken_for_one_student(grade):
    put(dict.fromkeys(["doe.zip", "li.zip"], packed({"tanh.py": RIGHT})), "export/handed-in")
    assert "name that folder as the export" in grade(status=2)


def test_a_file_that_names_no_student_holds_back_the_gradebook(grade):
    put({"doeann_11_1_tanh.py": RIGHT, "tanh.py": RIGHT, ".DS_Store": ""}, "export")
    assert "tanh.py is neither a folder nor a zip" in grade()
    assert [row["status"] for row in ledger().values()] == ["used", "not needed", "flagged"]
    assert not Path("marks/canvas.csv").exists()


def test_names_and_errors_stay_text_in_tables_and_pages(grade):
    put({"export/=1+1/tanh.py": "raise ValueError('<script>alert(1)</script>')"})
    for _ in range(2):
        grade()
    assert column("total", "marks/marks.csv") == {"'=1+1": "0"}
    assert list(ledger()) == ["'=1+1/tanh.py"]
    assert "&lt;script&gt;alert" in Path("marks/feedback/_1_1.html").read_text("utf-8")
