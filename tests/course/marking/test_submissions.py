"""One student's files, in folders and zips."""

import pytest

from scratchqa.course.marking import unpacking
from scratchqa.course.marking.submissions import Submission
from tests.course.solutions import write, zipped


def test_no_path_in_a_zip_leads_out_of_it(tmp_path):
    path = zipped(tmp_path / "a.zip", {"../../a.py": "1", "/b.py": "2", "C:\\c.py": "3"})
    files = Submission.read({"in.zip": path}).files
    assert [str(file.path) for file in files] == ["in.zip/a.py", "in.zip/b.py", "in.zip/c.py"]


def test_two_different_files_of_one_name_are_not_guessed_between(tmp_path):
    write(tmp_path, {"old/a.py": "1", "new/a.py": "2", "old/b.py": "3", "new/b.py": "3"})
    assert "different files named a.py" in Submission.read({"me": tmp_path}).trouble_with("a.py")
    assert not Submission.read({"me": tmp_path}).trouble_with("b.py")


@pytest.mark.parametrize("files", [{"a.py": "#" * 9999}, {f"{n}.txt": "" for n in range(4)}])
def test_a_zip_over_the_limits_is_refused(files, tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_BYTES", 999)
    monkeypatch.setattr(unpacking, "MOST_FILES", 3)
    work = Submission.read({"a.zip": zipped(tmp_path / "a.zip", files)})
    assert "over the limit" in work.trouble_with("a.py")


def test_an_older_or_damaged_zip_among_a_students_files_costs_nothing(tmp_path):
    write(tmp_path, {"foundations/tanh.py": "new"})
    older = zipped(tmp_path / "submission.zip", {"foundations/tanh.py": "old"}).read_bytes()
    (tmp_path / "torn.zip").write_bytes(older[:40] + older[50:])
    work = Submission.read({"me": tmp_path})
    assert (work.trouble_with("foundations/tanh.py"), work.source("foundations/tanh.py")) == (
        "",
        "new",
    )
