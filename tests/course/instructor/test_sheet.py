"""What the instructor enters is checked, and never lost."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.course.instructor.classes import (
    DEADLINE,
    HALF,
    PLAN,
    RIGHT,
    WRITTEN,
    column,
    contents,
    edit,
    put,
)
from tests.course.solutions import table


@pytest.fixture
def marked(grade):
    put({"plan.toml": PLAN.format(DEADLINE), "export/ann/tanh.py": HALF})
    grade()
    return grade


@pytest.mark.parametrize(
    ("file", "cells", "message"),
    [
        ("sheet.csv", {"final": "-5"}, "line 2, final of ann must be a number from 0 up"),
        ("sheet.csv", {"tanh": "01. Mai"}, "tanh of ann must be a number"),
        ("sheet.csv", {"submitted": "2/3/27"}, "may be 2027-02-03 00:00 or 2027-03-02 00:00"),
        ("sheet.csv", {"student": "anne", "final": "1"}, "'anne' matches no one"),
        ("gradebook.csv", {"final": "2"}, "marks are not read from there"),
        ("marks.csv", {"tanh": "nan"}, "marks.csv, line 2, tanh of ann must be a number"),
    ],
)
def test_a_slip_is_refused_by_its_cell_and_changes_nothing(file, cells, message, marked):
    edit("ann", f"marks/{file}", **cells)
    before = contents()
    assert message in marked(status=2)
    assert contents() == before


@pytest.mark.parametrize("name", ["tanh", "final"])
def test_more_than_the_points_is_in_doubt_until_it_is_settled_as_a_bonus(name, marked):
    edit("ann", **{name: "20"})
    assert f"{name}: 20 is entered, which is more than its 2" in marked()
    assert column() == {"ann": ""}
    edit("ann", settled="a bonus")
    marked()
    assert column() == {"ann": "20"}
    assert "by hand, in the place of 1." in Path("marks/feedback/ann.html").read_text()


@pytest.mark.parametrize("top", ["Lab 1;;\n", "sep=;\n"])
def test_a_sheet_keeps_its_title_and_its_delimiter_as_it_grows(top, marked):
    edit("ann", delimiter=";", tanh="1,5", note="mine")
    sheet = Path("marks/sheet.csv")
    sheet.write_text(top + sheet.read_text())
    before = sheet.read_text()
    put({"export/bo/tanh.py": RIGHT})
    assert "column 'note' is not used" in marked()
    assert column() == {"ann": "1.5", "bo": "2"}
    assert sheet.read_text("utf-8-sig").startswith(f"{before}bo;")


@pytest.mark.parametrize("left", [None, "student,id\nann,\n", "student,id,tanh\n"])
def test_entries_come_back_when_their_row_their_column_or_the_sheet_is_deleted(left, marked):
    edit("ann", tanh="1.5")
    marked()
    Path("marks/sheet.csv").unlink()
    put({"marks/sheet.csv": left} if left else {})
    marked()
    assert column() == column("tanh", "marks/sheet.csv") == {"ann": "1.5"}
    edit("ann", tanh="")
    marked()
    assert column() == {"ann": "1"}


def test_two_rows_for_one_student_must_agree(marked):
    put({"marks/sheet.csv": "student,id,tanh,comment\nann,,1.5,\nANN,,1.50,Good.\n"})
    marked()
    assert (column(), column("comment")) == ({"ann": "1.5"}, {"ann": "Good."})
    put({"marks/sheet.csv": "student,id,tanh\nann,,1.5\nANN,,2\n"})
    assert "line 2, but '2' in" in marked(status=2)


def test_entries_come_back_when_their_workbook_is_moved(marked):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in ["student", "id", "final"], ["ann", None, 1.5]:
        book.active.append(row)
    book.save("marks/sheet.xlsx")
    marked()
    Path("marks/sheet.xlsx").unlink()
    for _ in range(2):
        marked()
        assert column() == {"ann": "1.5"}


def test_points_and_a_time_that_were_meant_for_earlier_work_are_in_doubt(grade):
    put({"plan.toml": DEADLINE + WRITTEN, "class.csv": "student,submitted\nann,2027-01-01\n"})
    put({"tanh.py": RIGHT, "answers.md": "# Q1\nOne.\n# Q2\nTwo."}, "export/ann")
    grade()
    edit("ann", settled="yes")
    grade()
    assert column("flags") == {"ann": "written answers not all marked"}
    edit("ann", **{f"foundations__{n}": "1" for n in range(1, 5)})
    put({"export/ann/answers.md": "# Q1\nOne.\n# Q2\nBetter."})
    grade()
    assert column("flags")["ann"].split("; ") == [
        "the work has changed, but its time is still 2027-01-01 00:00:00",
        "foundations 2: 1 was entered for earlier work",
    ]
    edit("ann", foundations__2="3", submitted="2027-01-02")
    grade()
    assert column() == {"ann": "8"}


LOCALES = {
    "en_US": (1033, 44, "1.5", "2/13/2027 9:00"),
    "de_DE": (1031, 59, "1,5", "13.2.2027 9:00"),
}


@pytest.mark.slow
@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_sheet_that_libreoffice_has_saved_loses_nothing(locale, kind, grade, tmp_path):
    """LibreOffice reads numbers and dates as if typed, and saves them in its own forms."""
    if not (shutil.which("soffice") or os.environ.get("CI")):
        pytest.skip("needs LibreOffice")
    language, separator, points, time = LOCALES[locale]
    roster = "student,id\nRenée Roy,007\n=Bo,123456789012345678\n0042,\n"
    put({"plan.toml": PLAN.format(DEADLINE), "class.csv": roster})
    put({f"{name}/tanh.py": HALF for name in ("Renée Roy", "=Bo", "0042")}, "export")
    grade()
    comment = 'Schön; see "line 2",\nand 甲.'
    edit("Renée Roy", tanh=points, comment=comment)
    edit("'=Bo", submitted="2027-02-03 09:00")
    edit("0042", submitted=time, final=points)
    typed = table("marks/sheet.csv")

    setting = "<item oor:path='/org.openoffice.Setup/L10N'><prop oor:name='ooSetupSystemLocale'>"
    setting += f"<value>{locale.replace('_', '-')}</value></prop></item>"
    items = f"<oor:items xmlns:oor='http://openoffice.org/2001/registry'>{setting}</oor:items>"
    put({"profile/user/registrymodifications.xcu": items})
    target = f"csv:Text - txt - csv (StarCalc):{separator},34,76" if kind == "csv" else kind
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += [f"--infilter=CSV:44,34,76,1,,{language},false,true", "--convert-to", target]
    subprocess.run([*command, "--outdir", "saved", "marks/sheet.csv"], check=True)
    Path("marks/sheet.csv").unlink()
    shutil.copy(f"saved/sheet.{kind}", "marks")
    if kind == "csv":  # it has really rewritten the cells
        saved = table("marks/sheet.csv", delimiter=chr(separator))
        assert saved["Renée Roy"]["id"] == "7"
        assert saved["42"]["submitted"] != typed["0042"]["submitted"]

    for _ in range(2):
        grade()
        assert column() == {"Renée Roy": "1.5", "'=Bo": "0.8", "0042": "1.5"}
        assert column("days_late") == {"Renée Roy": "0", "'=Bo": "2", "0042": "12"}
        assert column("comment")["Renée Roy"] == comment
