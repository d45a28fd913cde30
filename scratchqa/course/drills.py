"""The lessons' exercises that are not the library's layers: an answer and a check for each."""

from collections.abc import Callable
from copy import deepcopy
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, sigmoid
from scratchqa.course.attempt import in_words
from scratchqa.course.judging import Mark
from scratchqa.gradcheck import assert_gradients
from scratchqa.layer import Case, Layer
from scratchqa.layers import Chain, Linear, Tanh
from scratchqa.training import metrics


class Drill(NamedTuple):
    right: Callable[..., Any]
    fault: Callable[[Any], str]  # what is wrong with a learner's function, if anything

    def mark(self, work: Callable[..., Any]) -> Mark:
        try:
            fault = self.fault(work)
        except Exception as error:
            fault = in_words(error)
        return Mark(work.__name__, float(not fault), fault)


def train_step(network: Layer, x: Array, target: Array, rate: float) -> float:
    y, back = network(x)
    back(2 * (y - target) / y.size)
    for parameter in network.parameters().values():
        parameter.value -= rate * parameter.grad
        parameter.zero_grad()
    return float(np.mean((y - target) ** 2))


def _train_step_fault(step: Any) -> str:
    rng = np.random.default_rng(0)
    ours = Chain(Linear(2, 3, rng), Tanh(), Linear(3, 1, rng))
    theirs, x, target = deepcopy(ours), rng.normal(size=(5, 2)), rng.normal(size=(5, 1))
    for first in (True, False):
        before = _weights(ours)
        wanted, found = train_step(ours, x, target, 0.1), step(theirs, x, target, 0.1)
        if np.shape(found) != () or found is None or not np.isclose(found, wanted):
            return f"Return the loss before the step: the mean of the squares, {wanted:.4f} here."
        right, moved = _weights(ours) - before, _weights(theirs) - before
        if np.allclose(moved, right, atol=1e-5):
            continue
        if not first:
            return "The first step is right, but not the second. Gradients add up: zero them."
        if not moved.any():
            return "No parameter moved. Call back, and then change each parameter's .value."
        if np.allclose(moved, (factor := moved @ right / (right @ right)) * right, atol=1e-4):
            cause = "The gradient points uphill: step against it."
            cause = cause if factor < 0 else "Look at the rate, the 2 of the square and the mean."
            return f"The parameters moved {factor:.3g} times as far as they should. {cause}"
        return "The step has the wrong direction. Hand back the gradient of the loss by y."
    return ""


def _weights(layer: Layer) -> Array:
    return np.concatenate([parameter.value.ravel() for parameter in layer.parameters().values()])


def numeric_gradient(f: Callable[[Array], float], x: Array, h: float = 1e-5) -> Array:
    nudges = h * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + nudge) - f(x - nudge)) / (2 * h) for nudge in nudges], x.shape)


def _numeric_gradient_fault(measure: Any) -> str:
    x = np.random.default_rng(0).normal(size=(2, 3))
    true = np.cos(x) + 2 * x.sum()
    found = measure(lambda x: np.sin(x).sum() + x.sum() ** 2, handed := x.copy())
    if np.shape(found) != x.shape:
        return f"Return one slope for each entry of x: shape {x.shape}, not {np.shape(found)}."
    if not np.allclose(handed, x, rtol=0, atol=1e-12):
        return "It left x changed. Nudge a copy, or put each entry back."
    for factor, cause in {2: "The two points are 2 h apart.", 0.5: "Go h to each side."}.items():
        if np.allclose(found, factor * true, atol=1e-3):
            return f"Every slope is {factor} times the true one. {cause}"
    if np.allclose(found, 1e-10 * true, atol=0):
        return "Every slope is h squared times the true one. Put brackets round 2 * h."
    if np.any(found) and np.allclose(found, found[:, :1]):
        return "A row has one slope throughout. x may have several axes: nudge one entry at a time."
    if not np.any(found):
        return "Every slope is zero. Are both points one array? Writing y = x makes no copy."
    if 1e-7 < (error := np.abs(found - true).max()) < 1e-3:
        return f"It is off by {error:.0e}. Use both sides, and nudge one entry at a time."
    return "" if error <= 1e-7 else f"It should give\n{true}\nbut gives\n{found}"


def linear_test(linear: type[Linear]) -> None:
    rng = np.random.default_rng(0)
    for rows, in_width, out_width in product((1, 2), repeat=3):
        assert_gradients(linear(in_width, out_width, rng), rng.normal(size=(rows, in_width)))


class _OneRowOnly(Linear):
    def backward(self, x: Array, d_y: Array) -> Array:
        self.bias.grad -= d_y[1:].sum(axis=0)
        return super().backward(x, d_y)


class _WrongIfSquare(Linear):
    def backward(self, x: Array, d_y: Array) -> Array:
        d_x, weight = super().backward(x, d_y), self.weight.value
        return d_y @ weight if weight.shape[0] == weight.shape[1] else d_x


class _WrongIfOneRow(Linear):
    def backward(self, x: Array, d_y: Array) -> Array:
        return super().backward(x, d_y) * (len(x) > 1)


def _linear_test_fault(test: Any) -> str:
    test(Linear)
    broken = {
        _OneRowOnly: "is right for one row only. Is the test called, and does it use its argument?",
        _WrongIfOneRow: "is wrong only for one row. Let Hypothesis draw the number of rows.",
        _WrongIfSquare: "is wrong only if its weights are square. Let Hypothesis draw the widths.",
    }
    for cls, flaw in broken.items():
        try:
            test(cls)
        except (AssertionError, ExceptionGroup):
            continue
        return f"It passes a broken Linear, which {flaw}"
    return ""


def _average_precision_fault(measure: Any) -> str:
    cases = [
        ([3, 2, 1], [1, 0, 0], "Rank the highest score first, and average over the positives."),
        ([3, 2, 1], [0, 1, 0], "Ranks count from 1."),
        ([1, 3, 2], [1, 0, 0], "Put the labels in the order of the scores."),
        ([4, 3, 2, 1], [1, 0, 1, 0], "At each positive, count the positives so far."),
        (
            [2, 5, 1, 4, 3],
            [1, 0, 1, 1, 0],
            "argsort gives the candidates in order, not their ranks.",
        ),
    ]
    for scores, labels, hint in cases:
        found = measure(np.array(scores, float), np.array(labels))
        true = metrics.average_precision(scores, labels)
        if found is None or not np.isclose(found, true):
            return (
                f"Scores {scores} with labels {labels} should give {true:.3f}, not {found}.\n{hint}"
            )
    return ""


class LSTMCell(Layer):
    """One step of an LSTM, once the sums z of its four gates are known.

    z: (4, rows, width), for the input gate i, forget gate f, output gate o and candidate g
    h: (rows, width), the hidden state   c_before, c: (rows, width), the cell state
    """

    def forward(self, z: Array, c_before: Array) -> tuple[tuple[Array, Array], tuple[Array, ...]]:
        (i, f, o), g = sigmoid(z[:3]), np.tanh(z[3])
        c = f * c_before + i * g
        return (o * np.tanh(c), c), (i, f, o, g, c_before, np.tanh(c))

    def backward(self, saved: tuple[Array, ...], d_y: tuple[Array, Array]) -> tuple[Array, Array]:
        (i, f, o, g, c_before, tanh_c), (d_h, d_c) = saved, d_y
        d_c = d_c + d_h * o * (1 - tanh_c**2)
        d_gates = np.stack([d_c * g, d_c * c_before, d_h * tanh_c, d_c * i])
        return d_gates * np.stack([i * (1 - i), f * (1 - f), o * (1 - o), 1 - g**2]), d_c * f

    @classmethod
    def example(cls, rng: Generator) -> Case:
        shape = rng.integers(1, 3, size=2)
        return cls(), (rng.normal(size=(4, *shape)), rng.normal(size=shape))


DRILLS = {
    "train_step": Drill(train_step, _train_step_fault),
    "numeric_gradient": Drill(numeric_gradient, _numeric_gradient_fault),
    "linear_test": Drill(linear_test, _linear_test_fault),
    "average_precision": Drill(metrics.average_precision, _average_precision_fault),
}
