"""A class's export, in; marks and pages, out."""

import csv
import zipfile

import pytest

from scratchqa.course import submissions
from scratchqa.course.catalogue import EXERCISES
from scratchqa.course.submissions import Submission, students_in
from tests.course.solutions import write

RIGHT = EXERCISES["tanh"].source


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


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
    assert len(students_in(tmp_path)[0]) == 2


def test_paths_in_a_zip_are_dropped(tmp_path):
    path = zipped(tmp_path / "a.zip", {"../../a.py": "1", "/b.py": "2", "C:\\c.py": "3"})
    assert Submission.read(path).files == {"a.py": b"1", "b.py": b"2", "c.py": b"3"}


def test_two_different_files_of_one_name_are_not_guessed_between(tmp_path):
    write(tmp_path, {"old/a.py": "1", "new/a.py": "2", "old/b.py": "3", "new/b.py": "3"})
    assert "different files named a.py" in Submission.read(tmp_path).trouble_with("a.py")
    assert not Submission.read(tmp_path).trouble_with("b.py")


@pytest.mark.parametrize("files", [{"a.py": "#" * 9999}, {f"{n}.txt": "" for n in range(4)}])
def test_a_zip_over_the_limits_is_refused(files, tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MOST_BYTES", 999)
    monkeypatch.setattr(submissions, "MOST_FILES", 3)
    assert "over the limit" in Submission.read(zipped(tmp_path / "a.zip", files)).unreadable
