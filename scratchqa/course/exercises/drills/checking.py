"""Exercises in checking: of a gradient, of a layer, and of a ranking."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array
from scratchqa.gradcheck import assert_gradients
from scratchqa.layers import Linear


def numeric_gradient(f: Callable[[Array], float], x: Array, h: float = 1e-5) -> Array:
    nudges = h * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + nudge) - f(x - nudge)) / (2 * h) for nudge in nudges], x.shape)


def numeric_gradient_fault(measure: Any) -> str:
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
        d_x = super().backward(x, d_y)
        return d_x if len(x) > 1 else np.zeros_like(d_x)


def linear_test_fault(test: Any) -> str:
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


def average_precision_fault(measure: Any) -> str:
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
