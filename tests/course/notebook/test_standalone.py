"""The text that is saved for a cell means, alone, what the cell meant in its notebook."""

import numpy as np
import pytest

from scratchqa import InputError, layers
from scratchqa.course.notebook.standalone import standalone
from tests.course.notebook.tanh_cells import tanh

SLOPE = "def slope(y):\n    return 1 - y * y\n"
TRACED = "def traced(f):\n    return lambda *xs: f(*xs)\n"
SAVED = "from typing import NamedTuple\nclass Saved(NamedTuple):\n    y: np.ndarray\n"


def plain(slope="1 - y * y"):
    return tanh(slope, decorator="")


def alone(notebook, name="Tanh"):
    """The text, and the variables that it defines."""
    text, names = standalone(notebook.names[name], notebook.names), {"__name__": "saved"}
    exec(text, names)
    return text, names


@pytest.mark.parametrize(
    "cells",
    [
        [plain("1 - y") + plain()],
        [SLOPE.replace("-", "+") + SLOPE, plain("slope(y)")],
        ["ONE = np.exp(0)", SLOPE.replace("1", "ONE"), plain("slope(y)")],
        ["slope = lambda y: 1 - y * y", "other = slope", plain("other(y)")],
        ["from numpy import square as power", plain("1 - power(y)")],
        [TRACED, f"@traced\n{SLOPE}", plain("slope(y)")],
        [TRACED, plain().replace("    def", "    @traced\n    def")],
        ["import functools", "@functools.cache\ndef one():\n    return 1", plain("one() - y * y")],
        [SAVED, plain("1 - Saved(y).y ** 2")],
        [plain("y"), plain("Tanh.one() - y * y") + "    @staticmethod\n    def one(): return 1"],
        [plain("y"), "class Tanh(Tanh):\n    def backward(self, y, d): return d * (1 - y * y)"],
        [plain().replace("class Tanh", "class Base"), "class Tanh(Base):\n    pass"],
    ],
)
def test_helpers_decorators_and_drafts_are_saved_as_the_cell_had_them(cells, notebook):
    notebook(*cells)
    y, back = alone(notebook)[1]["Tanh"]()(x := np.array([0.3, -2.0]))
    np.testing.assert_allclose([y, back(np.ones(2))], [np.tanh(x), 1 / np.cosh(x) ** 2])


@pytest.mark.parametrize(
    "value",
    [
        "np.log(1e9)",
        "np.float32(0.1)",
        "np.int64(3)",
        "np.True_",
        "-np.inf",
        "np.float64('nan')",
        "np.array([[1, 2]], np.float32)",
        "(1, [np.pi, None], {'a': (2,)})",
        "np.float32",
    ],
)
def test_a_constant_keeps_its_value_and_its_type(value, notebook):
    notebook(f"LIMIT = {value}", plain("LIMIT"))
    assert repr(alone(notebook)[1]["LIMIT"]) == repr(notebook.names["LIMIT"])


@pytest.mark.parametrize("value", ["np.zeros(1000)", "layers.Tanh()", "np.random.default_rng()"])
def test_a_variable_that_is_no_constant_is_refused_by_its_name(value, notebook):
    notebook(f"thing = {value}", plain("thing"))
    with pytest.raises(InputError, match="It reads thing"):
        alone(notebook)


def test_another_layer_is_the_librarys_as_a_part_and_the_learners_as_a_base(notebook):
    part = "class Join(layers.Join):\n    def __init__(self):\n        self.part = Tanh()"
    notebook(plain(), part, "class Sigmoid(Tanh):\n    pass")
    assert type(alone(notebook, "Join")[1]["Join"]().part) is layers.Tanh
    assert "def backward" in alone(notebook, "Sigmoid")[0]


def test_our_answer_to_a_lessons_own_layer_is_copied_since_the_marker_hides_it(notebook):
    ours = "from scratchqa.course.exercises.drills import LSTMCell"
    notebook(ours, "class LSTM(layers.LSTM):\n    def cell(self):\n        return LSTMCell()")
    text, names = alone(notebook, "LSTM")
    assert "scratchqa.course" not in text
    (h, _), _ = names["LSTMCell"]()(np.zeros((4, 1, 1)), np.ones((1, 1)))
    assert h == pytest.approx(np.tanh(0.5) / 2)
