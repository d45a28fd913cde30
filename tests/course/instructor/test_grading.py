"""An instructor's term, through the commands alone."""

import shutil
from pathlib import Path

import pytest

from tests.course.instructor.classes import HALF, RIGHT, edit
from tests.course.solutions import SQUARE, table, write

PLAN = """
format = 3
seed = "private"
title = "Lab 1"
assignments = ["foundations"]
deadline = 2027-02-01T23:59:00
late_penalty = 0.1
[extensions]
"Cy Wu" = 2027-02-05T12:00:00
[exercises]
"square.py" = 4
linear = false
embedding = false
binary_cross_entropy = false
highway = false
hunt_normalize = false
"""
WORKSHEET = """Identifier,Full name,Grade,Last modified (submission),Last modified (grade)
Participant 21,Bo Li,,"Wednesday, 3 February 2027, 9:00 AM",-
Participant 22,Cy Wu,,"Wednesday, 3 February 2027, 9:00 AM",-
Participant 23,Di Ng,,-,-
"""


@pytest.mark.slow
def test_a_whole_term(course, tmp_path):
    write(tmp_path, {"plan.toml": PLAN, "square.py": SQUARE.format(1, 1), "class.csv": WORKSHEET})
    assert "the solution 4" in course("validate", "--config", "plan.toml")
    course("start", "handout", "--config", "plan.toml")
    course("start", "ann", "--config", "handout/course.toml", "--student", "ann")
    assert "`highway.py`" not in Path("ann/foundations/README.md").read_text()
    answers = "## Question 1\n<b>x</b> ![](figures/a.png)\n## Question 2\nSecond."
    work = {"extra/square.py": SQUARE.format(1, 1), "foundations/tanh.py": RIGHT, "notes.docx": ""}
    write(
        Path("ann"), work | {"foundations/answers.md": answers, "foundations/figures/a.png": "png"}
    )
    assert "Total: 6 of 6" in course("check", inside="ann")

    # The instructor changes an exercise after Ann has solved it.
    write(tmp_path, {"square.py": SQUARE.format(3, 3)})
    course("start", "handout", "--config", "plan.toml")
    course("start", "ann", "--config", "handout/course.toml")
    assert Path("ann/extra/square.py").read_text() == SQUARE.format(1, 1)
    assert "extra/square.py is stale" in course("check", inside="ann", status=1)
    Path("ann/extra/square.py.new").unlink()
    write(Path("ann"), {"extra/square.py": SQUARE.format(3, 3)})
    assert "stale" not in course("check", inside="ann")
    assert "Left out: notes.docx" in course("submit", inside="ann")

    Path("export").mkdir()
    shutil.copy("ann/submission.zip", "export/doeann_LATE_11_500_submission.zip")
    moodle = "export/{}_assignsubmission_file/tanh.py".format
    write(tmp_path, {moodle("Bo Li_21"): HALF, moodle("Cy Wu_22"): RIGHT})
    grade = "grade", "export", "--out", "out", "--config", "plan.toml", "--roster", "class.csv"
    grade += ("--no-sandbox",)  # which still uses one, if the machine has it
    assert "doeann: matches no one on the roster" in course(*grade)
    edit("doeann", "out/sheet.csv", belongs__to="new", submitted="2027-02-02 10:00")
    course(*grade)
    assert not Path("out/canvas.csv").exists()
    book = table("out/gradebook.csv")
    assert {name: (row["days_late"], row["final"]) for name, row in book.items()} == {
        "Bo Li": ("2", "0.8"),
        "Cy Wu": ("0", "2"),
        "Di Ng": ("0", "0"),
        "doeann": ("1", "5.4"),
    }
    assert book["Di Ng"]["flags"] == "no submission"
    assert "the gradient of x is wrong (1)" in Path("out/summary.html").read_text()
    first, second = Path("out/answers.html").read_text().split("<section")[1:3]
    assert "&lt;b&gt;x" in first
    assert "Second." in second
    assert Path("out", first.split('<img src="')[1].split('"')[0]).read_text() == "png"

    edit("Cy Wu", "out/marks.csv", square="1", note="seen")
    edit("Bo Li", "out/sheet.csv", comment="a < b")
    marks = {f"foundations__{n}": "0" for n in (2, 3, 4)} | {"foundations__1": "2,5"}
    edit("doeann", "out/sheet.csv", ";", submitted="2027-02-04 10:00", **marks)
    sheet = Path("out/sheet.csv").read_bytes()
    write(tmp_path, {moodle("Bo Li_21"): RIGHT})
    assert "Bo Li: the work has changed" in course(*grade, "--student", "21")
    write(tmp_path, {"class.csv": WORKSHEET.replace("9:00", "9:30", 1)})
    assert "Cy Wu" not in course(*grade, "--student", "21")
    assert Path("out/sheet.csv").read_bytes() == sheet
    assert [*table("out/marks.csv")["Cy Wu"].values()] == ["Cy Wu", "2", "1", "3", "6", "seen"]

    assert Path("out/canvas.csv").read_text("utf-8-sig").splitlines() == [
        "Student,ID,Section,Lab 1",
        "Points Possible,,,16",
        "doeann,11,,5.95",
    ]
    assert Path("out/moodle.csv").read_text("utf-8-sig").splitlines() == [
        "Identifier,Full name,Grade,Last modified (grade),Feedback comments",
        "Participant 21,Bo Li,1.60,,a &lt; b",
        "Participant 22,Cy Wu,3.00,,",
        "Participant 23,Di Ng,0.00,,",
    ]
