"""A failure names the line that is wrong, and shows its fix only on request."""

import linecache
import runpy
import time
from itertools import count

import numpy as np
import pytest

from scratchqa import Layer, Ragged, check_gradients
from scratchqa.layers import BiLSTM, Chain, Linear, MeanPool, Tanh

SOURCE = """
import numpy as np
OFFSET = np.ones(3)

def forward(x, w):
    z = x @ w
    h = np.tanh(z)
    y = h * h.sum(axis=1, keepdims=True) + x + OFFSET
    return y, (x, w, h)

def backward(d_y, cache):
    x, w, h = cache
    d_h = d_y * h.sum(axis=1, keepdims=True) + (d_y * h).sum(axis=1, keepdims=True)
    d_z = d_h * (1 - h**2)
    d_w = x.T @ d_z
    d_x = d_z @ w.T
    d_x += d_y
    return d_x, d_w
"""


def checked(tmp_path, *changes):
    source = SOURCE
    for right, wrong in changes:
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    file = tmp_path / "mine.py"
    file.write_text(source)
    names, rng = runpy.run_path(str(file)), np.random.default_rng(0)
    code, inputs = names["backward"].__code__, (rng.normal(size=(4, 3)), rng.normal(size=(3, 3)))
    report = check_gradients(names["forward"], *inputs, backward=names["backward"], cache=True)
    assert (file.read_text(), names["backward"].__code__) == (source, code)
    assert (names["OFFSET"] == 1).all()
    return report


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("(d_y * h).sum(axis=1", "(d_y * h).sum(axis=0", 13),
        ("1 - h**2", "1 + h**2", 14),
        ("1 - h**2", "1 - x**2", 14),
        ("d_h * (1 - h**2)", "d_h", 14),
        ("x.T @ d_z", "x.T @ d_h", 15),
        ("d_z @ w.T", "d_z @ w", 16),
        ("d_x += d_y", "d_x = d_y", 17),
    ],
)
def test_the_wrong_line_is_named_and_its_fix_is_right_but_not_shown(right, wrong, line, tmp_path):
    report = checked(tmp_path, (right, wrong))
    assert {(f.file, f.line) for f in report.findings} == {(str(tmp_path / "mine.py"), line)}
    text, fix = SOURCE.splitlines()[line - 1].strip(), report.findings[0].mend
    assert text.replace(right, wrong) in str(report)
    assert fix + "\n" not in str(report)
    assert "<details>" in report._repr_html_()
    assert checked(tmp_path, (text, fix)).ok


def test_a_line_that_no_edit_fixes_is_found_by_its_steps(tmp_path):
    report = checked(tmp_path, ("d_h * (1 - h**2)", "np.cos(3 * h + 0.3 * x) * np.sin(w[0])"))
    assert {(f.line, f.mend) for f in report.findings} == {(14, None)}
    assert report.steps == {"d_h": True, "d_z": False, "d_w": False, "d_x": False}


def test_the_same_line_is_named_however_fast_the_clock_runs(tmp_path, monkeypatch):
    for clock in "monotonic", "perf_counter", "process_time", "time":
        monkeypatch.setattr(time, clock, count(step=1000.0).__next__)
    report = checked(tmp_path, ("d_z @ w.T", "d_z @ w"))
    assert [(f.line, f.mend) for f in report.findings] == [(16, "d_x = d_z @ w.T")]


def test_the_search_ends_when_its_work_is_spent(tmp_path, monkeypatch):
    monkeypatch.setattr("scratchqa.gradcheck.explain.fault_localization.WORK", 0)
    assert [f.mend for f in checked(tmp_path, ("d_z @ w.T", "d_z @ w")).findings] == [None]


def test_two_mistakes_get_a_line_each(tmp_path):
    report = checked(tmp_path, ("d_z @ w.T", "d_z @ w"), ("x.T @ d_z", "-x.T @ d_z"))
    assert {f.tensor: f.line for f in report.findings} == {"x": 16, "w": 15}


def test_where_two_lines_could_be_to_blame_neither_is_named(tmp_path):
    unscaled = (
        "a = d_h * (1 - h)\n    b = a * (1 + h)\n    c = -(-b)\n    d_w, d_x = x.T @ c, c @ w.T"
    )
    steps = "d_z = d_h * (1 - h**2)\n    d_w = x.T @ d_z\n    d_x = d_z @ w.T"
    report = checked(tmp_path, (steps, unscaled), ("np.tanh(z)", "np.tanh(z / len(z))"))
    assert report.findings
    assert {f.line for f in report.findings} == {None}


def test_a_notebook_cell_has_lines_too(rng, monkeypatch):
    source, names = SOURCE.replace("d_z @ w.T", "d_z @ w"), {}
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, source.splitlines(True), "<cell>"))
    exec(compile(source, "<cell>", "exec"), names)
    inputs = rng.normal(size=(2, 3, 3))
    report = check_gradients(names["forward"], *inputs, backward=names["backward"], cache=True)
    assert "line 16 of its cell" in str(report)


def test_source_that_was_edited_after_it_ran_is_not_blamed(rng, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(SOURCE.replace("d_z @ w.T", "d_z @ w"))
    names = runpy.run_path(str(file))
    file.write_text(SOURCE.replace("d_x += d_y", "d_x -= d_y  # another mistake"))
    inputs = rng.normal(size=(2, 3, 3))
    report = check_gradients(names["forward"], *inputs, backward=names["backward"], cache=True)
    assert [finding.line for finding in report.findings] == [None]


class Mine(Linear):
    def backward(self, x, d_y):
        super().backward(x, d_y)
        return d_y @ self.weight.value


def test_the_innermost_wrong_layer_alone_is_blamed(rng):
    chain = Chain(BiLSTM(2, 2, rng), Chain(Mine(4, 4, rng)), MeanPool(), Linear(4, 1, rng))
    report = check_gradients(chain, Ragged(rng.normal(size=(5, 2)), [2, 3]))
    (finding,) = report.findings
    assert (finding.tensor, finding.mend) == (
        "steps.1.steps.0.x",
        "return d_y @ self.weight.value.T",
    )
    assert "The fault is in Mine" in report.notes[-1]


def test_where_every_layer_is_right_the_wiring_is_blamed(rng):
    class Fork(Layer):
        def __init__(self):
            self.left, self.right = Tanh(), Linear(3, 3, rng)

        def forward(self, x):
            (a, back_a), (b, back_b) = self.left(x), self.right(x)
            return a * b, (a, b, back_a, back_b)

        def backward(self, saved, d_y):
            a, b, back_a, back_b = saved
            d_x = back_a(d_y * b)
            d_x = back_b(d_y * a)
            return d_x

    report = check_gradients(Fork(), rng.normal(size=(2, 3)))
    assert report.findings[0].mend == "d_x += back_b(d_y * a)"
    assert "in how they are joined" in report.notes[0]


def test_the_case_that_is_printed_can_be_redone_by_hand_and_a_print_shows_once(rng, capsys):
    def backward(d_y, x):
        print("x is", x.tolist())
        return d_y * x

    report = check_gradients(np.square, rng.normal(size=(50, 40)), backward=backward)
    case = {}
    for line in report.by_hand.splitlines()[1:]:
        name, _, value = line.strip().partition(" = ")
        case[name] = np.array(eval(value))
    assert case["x"].shape == (1, 2)
    np.testing.assert_allclose(case["the true one"], 2 * case["x"] * case["upstream gradient"])
    assert capsys.readouterr().out == f"x is {case['x'].tolist()}\n"
