"""Who is who, among the export, the roster, the sheet and the extensions."""

import unicodedata
from pathlib import Path

import pytest

from scratchqa.course.instructor.identity import Directory, Student
from scratchqa.course.instructor.roster import read_roster
from scratchqa.utils.errors import InputError
from tests.course.instructor.classes import CANVAS, DEADLINE, HALF, PLAN, RIGHT, column, edit, put

CLASS = [
    Student("Renée van der Berg", "007"),
    Student("Li Wei", "11"),
    Student("Wei Li", "12"),
    Student("Ann Aly", "13"),
    Student("Anna Ly", "14"),
    Student("Sam Poe", "15"),
    Student("Sam Poe", "16"),
]


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        (Student("renee VAN DER berg"), ["007"]),
        (Student(unicodedata.normalize("NFD", "van der Berg, Renée")), ["007"]),
        (Student("vanderbergrenée", "900", "canvas"), ["007"]),
        (Student("7"), ["007"]),
        (Student("a nickname", "11"), ["11"]),
        (Student("Wei Li"), ["12"]),
        (Student("wei_li"), ["11", "12"]),
        (Student("weili", "11", "canvas"), ["11"]),
        (Student("aly ann"), ["13"]),
        (Student("Sam Poe"), ["15", "16"]),
        (Student("Sam Poe (16)"), ["16"]),
        (Student("Ann Aly", "11", "canvas"), ["11", "13"]),
        (Student("Bob Smith", "11", "moodle"), []),
        (Student("", "12.0"), ["12"]),
        (Student("Ann"), []),
    ],
)
def test_an_id_decides_first_and_then_the_closest_spelling(wanted, ids):
    assert [student.id for student in Directory(CLASS).find(wanted)] == ids


def test_a_namesake_with_another_id_of_the_same_system_is_someone_else():
    assert not Directory([Student("Doe, Ann", "11", "canvas")]).find(
        Student("doeann", "9", "canvas")
    )


@pytest.mark.parametrize(
    ("text", "student"),
    [
        ("Student;Submitted\n s1 ;\n", Student("s1")),
        ("Lab 1,\nName,Student ID\nAnn Doe,007\n", Student("Ann Doe", "007")),
        ("sep=;\nlast name;first name\nDoe;Ann\n", Student("Doe, Ann")),
        (CANVAS + '"Doe, Ann",11,A\n"Doe, Ann",11,B\n', Student("Doe, Ann", "11", "canvas")),
        (
            "LastName,FirstName,ID,Section,Quiz,Quiz\n    Points Possible,,,,1,1\nDoe,Ann,11,A,,\n",
            Student("Doe, Ann", "11", "canvas"),
        ),
        ("Identifier,Grade\nParticipant 21,\n", Student("21", "21", "moodle")),
    ],
)
def test_a_roster_is_read_in_each_of_its_forms(text, student, tmp_path):
    put({"class.csv": text}, tmp_path)
    assert read_roster(tmp_path / "class.csv") == {student: ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student\nAnn\nAnn\n", "has Ann twice"),
        ("who,when\nAnn,\n", "no column named student"),
        ("student\nRenée\n".encode("cp1252"), "line 2.*Save it as 'CSV UTF-8'"),
    ],
)
def test_a_roster_that_is_unclear_is_refused(content, message, tmp_path):
    put({"class.csv": content}, tmp_path)
    with pytest.raises(InputError, match=message):
        read_roster(tmp_path / "class.csv")


def test_anonymous_work_is_marked_and_then_given_to_its_students_in_the_sheet(grade):
    put({"class.csv": CANVAS + '"Doe, Ann",11,A\n"Li, Bo",12,A\n"Wu, Cy",13,A\n'})
    put({"anon_aB3xZ_501_tanh.py": RIGHT, "LATE_anon_12345_502_tanh.py": HALF}, "export")
    assert "anon_aB3xZ: matches no one" in grade()
    assert set(column().values()) == {""}
    assert not Path("marks/canvas.csv").exists()

    edit("anon_aB3xZ", belongs__to="12")
    edit("anon_12345", belongs__to="ann doe", tanh="1.5")
    grade()
    assert column() == {"Doe, Ann": "1.5", "Li, Bo": "2", "Wu, Cy": "0"}
    assert '"Li, Bo",12,,2' in Path("marks/canvas.csv").read_text("utf-8-sig")

    edit("anon_aB3xZ", belongs__to="13")  # a slip is put right
    grade()
    assert column() == {"Doe, Ann": "1.5", "Li, Bo": "0", "Wu, Cy": "2"}
    assert len(list(Path("marks/feedback").iterdir())) == 3

    edit("anon_aB3xZ", belongs__to="Di Ng")
    assert "'Di Ng', which matches no one" in grade(status=2)


def test_a_student_who_is_not_on_the_roster_is_added_or_left_out_in_the_sheet(grade):
    put({"class.csv": CANVAS + '"Doe, Ann",11,A\n'})
    put({f"{name}_tanh.py": RIGHT for name in ("doeann_11_1", "libo_12_2", "wucy_13_3")}, "export")
    grade()
    assert column() == {"Doe, Ann": "2", "libo": "", "wucy": ""}
    edit("libo", belongs__to="new")
    edit("wucy", belongs__to="Nobody")
    Path("class.csv").unlink()  # the folder remembers it
    grade()
    assert column() == {"Doe, Ann": "2", "libo": "2"}
    assert Path("marks/canvas.csv").read_text("utf-8-sig").endswith("libo,12,,2\n")


@pytest.mark.parametrize("roster", [{}, {"class.csv": "student\nLi Wei\n"}])
def test_two_senders_whose_names_are_alike_are_not_joined_unasked(roster, grade):
    put(roster | {"export/Li Wei/tanh.py": RIGHT, "export/Wei Li/tanh.py": HALF})
    for _ in range(2):
        assert "Wei Li: may be Li Wei" in grade()
        assert column() == {"Li Wei": "", "Wei Li": ""}
    edit("Li Wei", belongs__to="new")
    edit("Wei Li", belongs__to="new")
    grade()
    assert column() == {"Li Wei": "2", "Wei Li": "1"}


def test_entries_follow_a_student_to_the_name_that_a_roster_gives(grade):
    put({"export/doeann_11_501_tanh.py": HALF})
    grade()
    edit("doeann", comment="Seen.")
    edit("doeann", "marks/marks.csv", tanh="1.5")
    put({"class.csv": "student,id\nAnn Doe,s900\n"})
    grade()
    assert (column(), column("comment")) == ({"Ann Doe": "1.5"}, {"Ann Doe": "Seen."})
    assert "Ann Doe,11,,1.5" in Path("marks/canvas.csv").read_text("utf-8-sig")
    assert [path.name for path in Path("marks/feedback").iterdir()] == ["Ann Doe.html"]


def test_an_extension_is_matched_as_a_name_is_and_one_that_matches_no_one_holds_the_late(grade):
    times = {"Renée Roy": "02-03", "Bo Li": "02-03", "Cy Wu": "02-01"}
    put({f"export/{name}/tanh.py": RIGHT for name in times})
    rows = "".join(f"{name},2027-{day} 09:00\n" for name, day in times.items())
    until = "2027-02-05T12:00:00"
    terms = f'{DEADLINE}[extensions]\n"roy, renee" = {until}\n"Bob Li" = {until}'
    put({"class.csv": f"student,submitted\n{rows}", "plan.toml": PLAN.format(terms)})
    assert "The extension for 'Bob Li' matches no one" in grade()
    assert column() == {"Renée Roy": "2", "Bo Li": "", "Cy Wu": "2"}
    edit("Bo Li", settled="yes")
    grade()
    assert column()["Bo Li"] == "1.6"


def test_when_work_is_given_to_another_student_edits_and_times_stay_with_their_own(grade):
    put({"plan.toml": PLAN.format(DEADLINE), "export/Anon/tanh.py": HALF, "export/Zoe/a.py": ""})
    put({"class.csv": "student,submitted\nZoe,2027-02-06 09:00\nBo,2027-02-02 09:00\n"})
    grade()
    Path("class.csv").unlink()
    edit("Anon", belongs__to="Zoe")
    grade()
    edit("Zoe", "marks/marks.csv", tanh="1.9")
    edit("Anon", belongs__to="Bo")
    grade()
    assert column("tanh", "marks/marks.csv") == {"Bo": "1", "Zoe": "1.9"}
    assert column("days_late") == {"Bo": "1", "Zoe": "5"}


def test_a_later_export_with_a_name_that_is_alike_takes_over_no_ones_marks(grade):
    put({"export/Li Wei/tanh.py": RIGHT})
    grade()
    Path("export/Li Wei").rename("export/Wei Li")
    grade()
    assert column() == {"Li Wei": "", "Wei Li": ""}


def test_work_that_matches_two_namesakes_gets_one_row_and_is_settled_by_an_id(grade):
    put({"class.csv": "student,id\nSam Poe,1\nSam Poe,2\n", "export/Sam Poe/tanh.py": RIGHT})
    for _ in range(2):
        assert "may be Sam Poe (1) or Sam Poe (2)" in grade()
    assert Path("marks/sheet.csv").read_text().count("Sam Poe") == 3
    put({"marks/sheet.csv": "student,id,belongs to\nSam Poe,,2\n"})
    grade()
    assert column() == {"Sam Poe (1)": "0", "Sam Poe (2)": "2"}
