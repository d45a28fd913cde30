"""The notebooks match their sources, run with and without solutions, and tell the truth."""

import re
import subprocess
import sys
import zipfile

import pytest

from scratchqa.layers import old_names
from scratchqa.models.settings import OLD_NAMES
from tests.course.solutions import STORED
from tests.lessons import claims
from tests.lessons.notebooks import FOLDER, LESSONS, code_cells, run

every_lesson = pytest.mark.parametrize("lesson", LESSONS)


def test_the_syllabus_lists_every_source():
    sources = [path.stem for path in sorted(FOLDER.glob("sources/*.py"))]
    assert sources == LESSONS
    assert len(LESSONS) == 13
    assert all(f"({name}.ipynb)" in (FOLDER / "README.md").read_text("utf-8") for name in LESSONS)


@every_lesson
def test_a_notebook_has_the_cells_of_its_source(lesson):
    jupytext = pytest.importorskip("jupytext", reason="needs the dev extra")
    files = FOLDER / "sources" / f"{lesson}.py", FOLDER / f"{lesson}.ipynb"
    source, built = ([(c.cell_type, c.source) for c in jupytext.read(f).cells] for f in files)
    assert built == source, "Run: python lessons/build.py"


@every_lesson
def test_a_lesson_uses_no_name_that_is_kept_only_for_old_course_folders(lesson):
    modules, settings = "|".join(old_names.MODULES), "|".join(OLD_NAMES)
    attributes = r"margins|meetings|model\.(encoder|shared|private)"
    old = rf'layers[./]({modules})\b|"({settings})"|{attributes}'
    assert not re.search(old, (FOLDER / "sources" / f"{lesson}.py").read_text("utf-8"))


@every_lesson
def test_without_scratchqa_the_first_cell_says_how_to_install_it(lesson):
    command = [sys.executable, "-I", "-S", "-c", code_cells(lesson)[0]]
    assert "pip install" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.lessons
@every_lesson
@pytest.mark.parametrize("solved", [False, True], ids=["handed out", "solved"])
def test_a_notebook_runs_in_an_empty_folder(lesson, solved, tmp_path, monkeypatch):
    import nbclient
    from nbformat import v4

    monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cells = code_cells(lesson, solved)
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=str(tmp_path), kernel_name="python3")
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    printed = "".join(output.get("text", "") for output in outputs)
    exercises = sum("@your_turn" in cell for cell in cells)
    assert printed.count(f"goes on with {'your' if solved else 'our'} ") == exercises > 0
    assert ": wrong" not in printed
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]


@pytest.mark.lessons
@every_lesson
@pytest.mark.parametrize("seed", range(5))
def test_what_the_text_says_is_true(lesson, seed):
    getattr(claims, lesson[3:])(**run(code_cells(lesson, solved=True, seed=seed)))


@pytest.mark.lessons
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_the_lessons_of_an_earlier_release_still_run(stored):
    """Those that have not changed since are run above."""
    folder = zipfile.Path(stored, "lessons/")
    lessons = [path.stem for path in folder.iterdir() if path.suffix == ".ipynb"]
    assert lessons
    for lesson in lessons:
        cells = code_cells(lesson, solved=True, folder=folder)
        if lesson not in LESSONS or cells != code_cells(lesson, solved=True):
            run(cells)
