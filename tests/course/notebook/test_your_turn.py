"""What "your turn" says to the usual mistakes."""

import numpy as np
import pytest

from scratchqa import InputError, layers
from scratchqa.course import show_source, your_turn
from scratchqa.course.exercises.drills import DRILLS, LESSON_LAYERS
from scratchqa.gradcheck import check_class


def tanh_with(backward):
    def forward(self, x):
        return np.tanh(x), np.tanh(x)

    return type("Tanh", (layers.Tanh,), {"forward": forward, "backward": backward})


def test_right_work_is_kept(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = tanh_with(lambda self, y, d_y: d_y * (1 - y * y))
    assert your_turn(mine) is mine
    assert "goes on with your Tanh" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("backward", "advice"),
    [
        (lambda self, y, d_y: d_y * (y * y - 1), "sign"),
        (lambda self, y, d_y: 1 - y * y, "upstream"),
        (lambda self, y, d_y: None, "None"),
        (lambda self, y, d_y: d_y * slope, "NameError"),  # noqa: F821
    ],
)
def test_wrong_work_is_explained_and_ours_takes_its_place(backward, advice, capsys):
    assert your_turn(tanh_with(backward)) is layers.Tanh
    assert advice in capsys.readouterr().out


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
