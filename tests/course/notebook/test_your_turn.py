"""What "your turn" says to the usual mistakes."""

import numpy as np
import pytest

from scratchqa import InputError, layers
from scratchqa.course import show_source, your_turn
from scratchqa.course.exercises.drills import DRILLS, LESSON_LAYERS
from scratchqa.gradcheck import check_class
from tests.lessons.notebooks import code_cells


def tanh_with(backward):
    def forward(self, x):
        return np.tanh(x), np.tanh(x)

    return type("Tanh", (layers.Tanh,), {"forward": forward, "backward": backward})


@pytest.mark.parametrize(
    ("backward", "advice"),
    [
        (lambda self, y, d_y: d_y * (y * y - 1), "sign"),
        (lambda self, y, d_y: 1 - y * y, "upstream"),
        (lambda self, y, d_y: None, "None"),
        (lambda self, y, d_y: d_y * slope, "NameError"),  # noqa: F821
    ],
)
def test_wrong_work_is_explained_and_ours_takes_its_place(backward, advice, notebook):
    assert your_turn(tanh_with(backward)) is layers.Tanh
    assert advice in notebook()


def test_a_drill_is_not_saved_and_so_ours_follows_a_cell_that_is_broken(notebook, tmp_path):
    cells = code_cells("04_training", solved=True)
    cell = next(cell for cell in cells if "def adam_step" in cell)
    assert "goes on with your adam_step.\n" in notebook(cell)
    assert notebook.names["adam_step"] is not DRILLS["adam_step"].right
    assert "goes on with our adam_step." in notebook(cell.replace("**t", ""))
    assert notebook.names["adam_step"] is DRILLS["adam_step"].right
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", DRILLS)
def test_a_drill_passes_its_answer_and_fails_a_function_that_does_nothing(name):
    assert DRILLS[name].mark(DRILLS[name].right).share == 1
    assert DRILLS[name].mark(lambda *_, **__: None).share == 0


@pytest.mark.parametrize("name", LESSON_LAYERS)
def test_the_layers_that_only_lessons_have_are_right(name):
    assert check_class(LESSON_LAYERS[name]).ok


def test_source_is_shown_by_its_name_too(monkeypatch):
    pytest.importorskip("IPython", reason="needs the lessons extra")
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda page: shown.append(page.data))
    show_source("back_through_time", layers.Tanh)
    assert "back_through_time" in shown[0]
    assert "Tanh" in shown[0]
    with pytest.raises(InputError, match="FusedConvBlock"):
        show_source("FusedConvBlok")


def test_a_renamed_exercise_is_told_its_name():
    with pytest.raises(InputError, match="Tanh"):
        your_turn(type("Tahn", (layers.Tanh,), {}))
