"""The usual mistakes of the first lessons get feedback that leads to the fix."""

import pytest

from tests.lessons.notebooks import LESSONS, code_cells, run

MISTAKES = [
    (1, "return y, y", "return y", "must return a pair"),
    (1, "return y, y", "return y, x", "what forward saved"),
    (1, "d_y * (1 - y**2)", "1 - y**2", "does not depend on the upstream"),
    (1, "1 - y**2", "1 - y^2", "a power is x**2"),
    (1, "x @ self.weight.value", "x @ self.weight", "its numbers are in .value"),
    (1, "x @ self.weight.value", "x * self.weight.value", "@ is the matrix product"),
    (1, " + self.bias.value", "", "Is a bias missing?"),
    (1, "+= d_y.sum(axis=0)", "+= d_y", "Sum over the axes"),
    (1, "bias.grad +=", "bias.grad =", "overwrites"),
    (1, ".parameters().values()", ".parameters()", "Loop over its .values()"),
    (1, "back = network(x)", "back = network.forward(x)", "layer(x) gives y and back"),
    (1, " / y.size", "", "the mean"),
    (2, "nudge)) / (2 * h)", "nudge)) / 2 * h", "brackets"),
    (2, "np.ndindex(x.shape)", "range(len(x))", "one entry at a time"),
    (3, "grad[row] +=", "grad[row] =", "repeated indices"),
    (4, "initial=-np.inf", "", "may be empty"),
    (4, "return y, y", "return y.values, y", "must be a Ragged"),
    (4, "A.values[:, None] * words", "A.values * words", "[:, None]"),
    (5, "len(rows) - self.right", "-self.right", "Check each slice"),
    (5, "d_x[i + k] +=", "d_x[i + k] =", "with += and not ="),
    (6, "costs.mean()", "costs.sum()", "any sum or mean"),
    (6, "np.maximum(0,", "max(0,", "np.maximum"),
    (6, "argsort(-scores)", "argsort(scores)", "highest score first"),
    (4, " - row.max(initial=-np.inf)", "", "overflows"),
    (7, "d_h[s] = (d_z", "d_h[s] += (d_z", "adds to a value that it should replace"),
]


@pytest.mark.parametrize(("lesson", "right", "wrong", "feedback"), MISTAKES)
def test_a_usual_mistake_is_named(lesson, right, wrong, feedback, capsys):
    cells = code_cells(LESSONS[lesson - 1], solved=True)
    exercise = next(cell for cell in cells if "@your_turn" in cell and right in cell)
    earlier = [cell for cell in cells[2 : cells.index(exercise)] if "class LSTMCell" in cell]
    run([*cells[:2], *earlier, exercise.replace(right, wrong)])
    printed = " ".join(capsys.readouterr().out.split())
    assert feedback in printed
    assert "goes on with our" in printed
