"""The notebooks match their sources, run with and without solutions, and tell the truth."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from scratchqa.backend import device_of
from scratchqa.course.marking.case_generator import Subject, public_cases
from scratchqa.course.migration import FORMAT
from scratchqa.layers.library import library_layers
from scratchqa.utils.nests import arrays, moved
from tests.course.solutions import STORED
from tests.lessons import claims
from tests.lessons.notebooks import FOLDER, LESSONS, answers, code_cells, paste_solutions, run
from tests.stand_in import let_numpy_dispatch

every_lesson = pytest.mark.parametrize("lesson", LESSONS)
NO_LIBRARY_LAYER = "checking_gradients", "wiring", "autograd"


def test_the_syllabus_lists_every_source():
    sources = [path.stem for path in sorted(FOLDER.glob("sources/*.py"))]
    assert sources == LESSONS
    assert len(LESSONS) == 18
    assert all(f"({name}.ipynb)" in (FOLDER / "README.md").read_text("utf-8") for name in LESSONS)


@every_lesson
def test_a_notebook_has_the_cells_of_its_source(lesson):
    jupytext = pytest.importorskip("jupytext", reason="needs the dev extra")
    files = FOLDER / "sources" / f"{lesson}.py", FOLDER / f"{lesson}.ipynb"
    source, built = ([(c.cell_type, c.source) for c in jupytext.read(f).cells] for f in files)
    assert built == source, "Run: python lessons/build.py"


@every_lesson
def test_without_scratchqa_the_first_cell_says_how_to_install_it(lesson):
    command = [sys.executable, "-I", "-S", "-c", code_cells(lesson)[0]]
    assert "pip install" in subprocess.run(command, capture_output=True, text=True).stderr


@every_lesson
def test_a_lesson_ends_with_a_question_its_answer_and_what_to_read(lesson):
    assert answers(lesson)
    assert "## What to read next" in (FOLDER / "sources" / f"{lesson}.py").read_text("utf-8")


@pytest.mark.lessons
@pytest.mark.parametrize("seed", range(1 if os.environ.get("CI") else 2))
def test_a_learner_who_solves_every_lesson_in_turn_sees_what_the_text_says(
    seed, cli, tmp_path, monkeypatch
):
    """The site's build runs the notebooks as they are handed out. CI has time for one seed."""
    import nbclient
    from nbformat import v4

    cli("course", "start", tmp_path)
    monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    here = tmp_path / "lessons"
    for lesson in LESSONS:
        cells, before = code_cells(lesson, solved=True, seed=seed), set(here.glob("my_layers/*.py"))
        claim = f"import runpy; runpy.run_path({claims.__file__!r})[{lesson[3:]!r}](**globals())"
        code = map(v4.new_code_cell, [*cells, *answers(lesson), claim])
        notebook = nbclient.execute(
            v4.new_notebook(cells=[*code]), str(here), kernel_name="python3"
        )
        outputs = [output for cell in notebook.cells for output in cell.outputs]
        printed = "".join(output.get("text", "") for output in outputs)
        assert printed.count("goes on with your ") == sum("@your_turn" in c for c in cells) > 0
        assert any("image/png" in output.get("data", ()) for output in outputs)
        assert not [output for output in outputs if output.get("name") == "stderr"]
        new = {path.stem for path in set(here.glob("my_layers/*.py")) - before}
        used = set(re.findall(r"\w+", " ".join(re.findall("Using your (.*)", printed))))
        assert new <= used or lesson < "04"  # the first lessons have no model of the library's
    assert {"Linear", "Embedding", "LSTM", "ZeroPad"} <= used

    monkeypatch.chdir(tmp_path)
    carried = ["linear", "cosine_attention", "lstm", "conv2d", "self_attention"]
    assert cli("course", "check", *carried)[0] == 0


@every_lesson
def test_a_solution_that_is_a_layer_runs_on_the_device_too(lesson, stand_in, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    let_numpy_dispatch(monkeypatch)
    cells = code_cells(lesson, solved=True)
    solutions = [cell.replace("@your_turn", "") for cell in cells if "@your_turn\nclass" in cell]
    names = run([*cells[:2], *solutions])
    assert {name for name in names if name in library_layers()} or lesson[3:] in NO_LIBRARY_LAYER
    for name in names.keys() & library_layers().keys():
        for case in public_cases(Subject(library_layers()[name]))[:3]:
            y, back = case.build(names[name]).to("cuda")(*moved(case.inputs, "cuda"))
            found = y, back(moved(case.upstreams[0], "cuda"))
            assert {device_of(x) for _, x in arrays(found)} == {"cuda"}, name


SAME_LESSONS = "format-1", "format-2", f"format-{FORMAT}"  # as solved-1, solved-2 and this release
EARLIER = sorted(path for path in STORED.glob("*.zip") if path.stem not in SAME_LESSONS)


@pytest.mark.lessons
@pytest.mark.parametrize("specimen", EARLIER, ids=lambda path: path.stem)
def test_lessons_that_were_solved_in_an_earlier_release_pass_after_the_upgrade(
    specimen, cli, tmp_path, monkeypatch, capsys
):
    shutil.unpack_archive(specimen, tmp_path)
    lessons = [paste_solutions(path).stem for path in sorted(tmp_path.glob("lessons/*.ipynb"))]
    assert cli("course", "start", tmp_path)[0] == 0
    monkeypatch.chdir(here := tmp_path / "lessons")
    failed = []
    for lesson in lessons:
        cells = code_cells(lesson, folder=here)
        assert cells == code_cells(lesson, solved=True, folder=here)
        if lesson not in LESSONS or cells != code_cells(lesson, solved=True):  # or it is run above
            run(cells)
            failed += re.findall(r"goes on with our (\w+)", capsys.readouterr().out)
    assert lessons
    assert not failed
