"""The file in my_layers is what runs, the page says so, and no work of the learner's is lost."""

import inspect
import shutil
from pathlib import Path

import pytest

from scratchqa import layers
from scratchqa.course import my_layers
from scratchqa.course.notebook import saving
from scratchqa.course.student.layer_files import replaceable
from tests.course.notebook.tanh_cells import BLANK, IMPROVED, RIGHT, WRONG, tanh
from tests.course.solutions import STORED
from tests.lessons.notebooks import code_cells

FILE = Path("my_layers", "Tanh.py")
GOES_ON_WITH_THE_FILE = f"goes on with the Tanh in {FILE}"
slow = pytest.mark.slow


def edit(old, new):
    assert old in FILE.read_text()
    FILE.write_text(text := FILE.read_text().replace(old, new))
    return text


def slope_of(cls):
    return inspect.getsource(cls.backward).split("d_y * ")[1].strip()


def test_a_right_cell_is_saved_with_its_equation_and_then_outlasts_a_broken_one(notebook):
    assert "goes on with our Tanh" in notebook(BLANK)
    assert not FILE.parent.exists()
    assert f"goes on with your Tanh. It is saved as {FILE}." in notebook(RIGHT)
    assert "dy/dx = 1 - y^2" in (saved := FILE.read_text())
    for cell in WRONG, BLANK:
        assert GOES_ON_WITH_THE_FILE in notebook(cell)
        assert FILE.read_text() == saved
        assert [*map(slope_of, [notebook.names["Tanh"], *my_layers()])] == ["(1 - y * y)"] * 2


def test_a_text_that_has_passed_needs_no_second_process(notebook, monkeypatch):
    notebook(RIGHT)
    monkeypatch.setattr("scratchqa.course.student.layer_files.ask", None)
    assert "goes on with your Tanh" in notebook(RIGHT)
    assert "Using your Tanh." in notebook("my_layers()")


@slow
def test_a_cell_that_fails_in_a_file_of_its_own_leaves_the_good_file(notebook, monkeypatch):
    notebook(RIGHT)
    saved = FILE.read_text()
    monkeypatch.setattr("numpy.set_in_this_process", 1, raising=False)
    said = notebook(tanh("np.set_in_this_process - y * y"))
    assert "is not saved" in said
    assert "AttributeError" in said
    assert GOES_ON_WITH_THE_FILE in said
    assert FILE.read_text() == saved
    assert slope_of(notebook.names["Tanh"]) == "(1 - y * y)"


def test_a_right_cell_that_cannot_be_saved_says_why_and_what_runs(notebook):
    said = notebook("ones = np.ones(1000)", tanh("ones[0] - y * y"))
    assert "It reads ones" in said
    assert "goes on with our Tanh" in said
    assert notebook.names["Tanh"] is layers.Tanh


@slow
def test_an_edited_file_runs_and_no_cell_replaces_it_until_the_learner_chooses(notebook):
    notebook(RIGHT)
    edited = edit("1 - y * y", "1 - np.square(y)")
    for cell, reason in (RIGHT, "You have edited"), (IMPROVED, "changed both"):
        said = notebook(cell)
        assert reason in said
        assert GOES_ON_WITH_THE_FILE in said
        assert FILE.read_text() == edited
        assert slope_of(notebook.names["Tanh"]) == "(1 - np.square(y))"
    FILE.rename(FILE.with_stem("Tanh_before"))
    assert "goes on with your Tanh" in notebook(IMPROVED)
    assert "Tanh_before.py does not run" in notebook("mine = my_layers()")
    assert [*map(slope_of, notebook.names["mine"])] == ["(1 - y**2)"]


@slow
def test_a_cell_that_takes_over_the_files_edit_saves_again_and_a_comment_is_kept(notebook):
    notebook(RIGHT)
    edit("1 - y * y", "1 - y**2")
    assert "goes on with your Tanh" in notebook(IMPROVED)
    assert "goes on with your Tanh" in notebook(RIGHT)
    commented = edit("return y, y", "return y, y  # twice")
    assert "goes on with your Tanh" in notebook(RIGHT)
    assert FILE.read_text() == commented


@slow
@pytest.mark.parametrize(
    ("old", "new", "feedback"),
    [
        ("1 - y", "1 + y", "backward: wrong"),
        ("return y, y", "return y, y)", "Tanh.py, line"),
        ("import numpy", "import nompy", "No module named 'nompy'"),
        ("class Tanh", "class Tahn", "does not define Tanh"),
        ("import numpy", "raise SystemExit\nimport numpy", "called exit"),
    ],
)
def test_an_edited_file_that_fails_is_named_and_kept_and_does_not_run(old, new, feedback, notebook):
    notebook(RIGHT)
    edited = edit(old, new)
    for said in notebook("mine = my_layers()"), notebook(RIGHT):
        assert f"{FILE} does not run" in said
        assert feedback in said
    assert "goes on with our Tanh" in said
    assert (notebook.names["mine"], notebook.names["Tanh"]) == ([], layers.Tanh)
    assert FILE.read_text() == edited


@slow
def test_an_edit_of_a_helper_beside_the_file_is_checked_and_runs(notebook):
    notebook(RIGHT)
    edit("1 - y * y", "ONE - y * y")
    edit("import numpy as np", "import numpy as np\nfrom units import ONE")
    for one, count in ("1", 1), ("2.0", 0), ("True", 1):
        FILE.with_stem("units").write_text(f"ONE = {one}")
        said = notebook("mine = my_layers()")
        assert [str(c.backward.__globals__["ONE"]) for c in notebook.names["mine"]] == [one] * count
        assert "units.py does not run" not in said


@slow
def test_an_interrupt_while_a_cell_is_saved_leaves_the_file_whole(notebook, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    notebook(RIGHT)
    saved = FILE.read_text()
    for step in "os.fsync", "scratchqa.course.notebook.saving.check_text":
        monkeypatch.setattr(step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            notebook(IMPROVED)
        assert {p.name: p.read_text() for p in FILE.parent.glob("*.py")} == {FILE.name: saved}


@slow
def test_a_saved_layer_is_said_to_keep_its_copy_of_a_part_that_is_then_broken(notebook):
    cells = code_cells("09_lstm", solved=True)
    cell, lstm = (next(c for c in cells if f"class {n}(" in c) for n in ("LSTMCell", "LSTM"))
    assert "keeps" not in notebook(*cells[:2], cell, lstm, cell)
    said = notebook(cell.replace("f * c_before", "c_before"))
    assert "goes on with our LSTMCell" in said
    assert "LSTM.py keeps the LSTMCell that it was saved with" in said
    assert "goes on with your LSTM." in notebook(lstm)


@slow
def test_a_network_is_checked_in_its_file_too(notebook):
    cells = code_cells("08_ap_mpcnn", solved=True)
    said = notebook(*cells[:2], next(cell for cell in cells if "class AnswerNetwork" in cell))
    assert "goes on with your AnswerNetwork. It is saved" in said
    file = FILE.with_stem("AnswerNetwork")
    file.write_text(file.read_text().replace("back.drop(d_kept)", "d_kept"))
    said = notebook("my_layers('ap-mpcnn')")
    assert "wrong gradient: encoder" in said
    assert "library's layers alone" in said


@slow
def test_the_files_of_an_earlier_release_run_and_are_never_lost(notebook, cli, monkeypatch):
    shutil.unpack_archive(STORED / "solved-2.zip", "course")
    assert cli("course", "start", "course")[0] == 0
    monkeypatch.chdir("course/lessons")
    before = {file: file.read_text() for file in FILE.parent.glob("*.py")}
    assert "does not run" not in notebook("mine = my_layers()")
    assert {cls.__name__ for cls in notebook.names["mine"]} == {file.stem for file in before}

    assert "may hold edits of yours" in notebook(RIGHT)
    assert {file: file.read_text() for file in before} == before
    assert "goes on with your Tanh" in notebook(IMPROVED)  # which is the cell that saved it
    assert FILE.read_text().endswith(before[FILE])
    assert "goes on with your Tanh" in notebook(RIGHT)


@slow
def test_a_second_layer_in_a_saved_file_is_not_passed_over_in_silence(notebook):
    notebook(RIGHT)
    FILE.write_text(FILE.read_text() + "\n\nclass Linear(layers.Linear):\n    pass\n")
    said = notebook("my_layers()")
    assert f"{FILE} also defines Linear, which a model takes only from Linear.py." in said
    assert "Using your Tanh." in said


def test_every_layer_that_can_be_saved_has_a_docstring_that_compiles():
    for name, right in replaceable().items():
        names = {}
        exec(saving.docstring_of(right), names)
        assert names["__doc__"].splitlines()[0] == inspect.getdoc(right).splitlines()[0], name
