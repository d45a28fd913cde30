"""The usual mistakes of the first lessons get feedback that leads to the fix."""

import re
from dataclasses import replace
from unittest.mock import Mock

import pytest

import scratchqa
from tests.lessons.notebooks import LESSONS, code_cells, run
from tests.small import train_small

USED_LATER = "class (LSTMCell|SequenceSoftmax)"
MISTAKES = [
    (1, "return y, y", "return y", "must return a pair"),
    (1, "return y, y", "return y, x", "what forward saved"),
    (1, "d_y * (1 - y**2)", "1 - y**2", "does not depend on the upstream"),
    (1, "1 - y**2", "1 - y^2", "a power is x**2"),
    (1, "x @ self.weight.value", "x @ self.weight", "its numbers are in .value"),
    (1, "x @ self.weight.value", "x * self.weight.value", "@ is the matrix product"),
    (1, " + self.bias.value", "", "Is a bias missing?"),
    (1, "+= d_y.sum(axis=0)", "+= d_y", "Sum over the axes"),
    (1, "d_y.sum(axis=0)", "d_y.mean(axis=0)", "In short: self.bias.grad is wrong."),
    (1, "bias.grad +=", "bias.grad =", "overwrites"),
    (1, ".parameters().values()", ".parameters()", "Loop over its .values()"),
    (1, "back = network(x)", "back = network.forward(x)", "layer(x) gives y and back"),
    (1, " / y.size", "", "the mean"),
    (1, "y.size", "len(y)", "over all y.size outputs"),
    (4, "m / (1 - 0.9**t)", "m", "Correct both averages"),
    (4, "return d_y * mask", "return d_y", "backward: wrong"),
    (4, '"rate too high"', '"rate too low"', "Look again at A"),
    (7, " + back.mean(d_mean)", "", "backward: wrong"),
    (8, "back.drop(d_kept)", "d_kept", "wrong gradient: encoder"),
    (11, "d_e = d_h + ", "d_e = ", "wrong gradient: embed."),
    (12, " + d_x_document", "", "wrong gradient: encoder."),
    (13, " + back.reply(d_h_reply)[0]", "", "wrong gradient: encoder."),
    (17, "grads[node] + d_x if", "d_x if", "used twice"),
    (17, "grads[node] + d_x if", "grads[node].__iadd__(d_x) if", "+= changes both"),
    (2, "nudge)) / (2 * h)", "nudge)) / 2 * h", "brackets"),
    (2, "np.ndindex(x.shape)", "range(len(x))", "one entry at a time"),
    (3, "grad[row] +=", "grad[row] =", "repeated indices"),
    (5, " if len(row) else row", "", "may be empty"),
    (5, "return y, y", "return y.values, y", "must be a Ragged"),
    (5, "A.values[:, None] * words", "A.values * words", "[:, None]"),
    (6, "len(rows) - self.right", "-self.right", "Check each slice"),
    (6, "d_x[i + k] +=", "d_x[i + k] =", "with += and not ="),
    (8, "costs.mean()", "costs.sum()", "any sum or mean"),
    (8, "np.maximum(0,", "max(0,", "np.maximum"),
    (8, "argsort(-scores)", "argsort(scores)", "highest score first"),
    (5, " - row.max()", "", "overflows"),
    (9, "d_h[s] = (d_z", "d_h[s] += (d_z", "adds to a value that it should replace"),
]


@pytest.mark.parametrize(("lesson", "right", "wrong", "feedback"), MISTAKES)
def test_a_usual_mistake_is_named(lesson, right, wrong, feedback, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = code_cells(LESSONS[lesson - 1], solved=True)
    exercise = next(cell for cell in cells if "@your_turn" in cell and right in cell)
    earlier = [cell for cell in cells[2 : cells.index(exercise)] if re.search(USED_LATER, cell)]
    run([*cells[:2], *earlier, exercise.replace(right, wrong)])
    printed = " ".join(capsys.readouterr().out.split())
    assert feedback in printed
    assert "goes on with our" in printed


def test_a_backward_pass_that_reads_a_variable_of_the_notebook_is_told_so(
    capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cells = code_cells(LESSONS[0], solved=True)
    exercise = next(cell for cell in cells if "class Tanh" in cell)
    run([*cells[:2], "y = np.ones(1)", exercise.replace("self, y, d_y", "self, saved, d_y")])
    assert "left in the notebook: y." in capsys.readouterr().out


def test_an_interrupted_training_is_shown_in_one_line(monkeypatch):
    monkeypatch.setattr("scratchqa.training.run.fit", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt) as interrupt:
        train_small()
    assert len(interrupt.value._render_traceback_()) == 1


def test_results_are_a_table_with_no_repeated_column_and_names_stay_text():
    data = replace(scratchqa.load_data("sample-hire", "dev"), name="<b>")
    table = scratchqa.evaluate(train_small(), data)._repr_html_()
    assert re.findall("<th>(.+?)</th>", table.replace("<th></th>", "")) == ["R@1", "R@2", "MAP"]
    assert "<caption>&lt;b&gt;" in table
