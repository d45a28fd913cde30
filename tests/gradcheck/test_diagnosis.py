"""Each planted mistake is caught, and is named for what it is."""

import numpy as np
import pytest

from scratchqa import Ragged
from scratchqa.gradcheck import check_gradients
from scratchqa.gradcheck.explain.causes import CAUSES
from scratchqa.layers import BatchNorm, SoftAlignment

RNG = np.random.default_rng(1)
X, Z, SQUARE = RNG.normal(size=(4, 3)), RNG.normal(size=(4, 3)), RNG.normal(size=(3, 3))
LARGE = RNG.normal(size=(64, 64))
IDS = np.array([2, 0, 2, 1])
SCALES = np.arange(2.0, 6.0)[:, None]


def gather_backward(d_y, table, ids):
    d_table = np.zeros_like(table)
    d_table[ids] += d_y
    return d_table, None


def changed_at(x, entry, factor):
    x = x.copy()
    x[entry] *= factor
    return x


def log_softmax(x):
    return x - np.log(np.exp(x).sum(axis=1, keepdims=True))


def softmax(x):
    return np.exp(log_softmax(x))


def last_step_alone(d_y, x):
    d_h = 2 * np.tanh(x).cumsum(axis=0) * d_y
    return (d_h + np.roll(d_h, -1, 0) * [[0.5], [0.5], [0.5], [0]]) / np.cosh(x) ** 2


MISTAKES = [  # the cause, forward, a wrong backward, the inputs
    ("missing", np.sin, lambda d, x: 0 * d, [X]),
    ("unused", lambda x, z: 2 * x, lambda d, x, z: (2 * d, d), [X, Z]),
    ("upstream", np.sin, lambda d, x: np.cos(x), [X]),
    ("upstream", np.sin, lambda d, x: d + np.cos(x), [X]),
    ("sign", np.cos, lambda d, x: d * np.sin(x), [X]),
    ("swapped", lambda x, z: x * z, lambda d, x, z: (d * x, d * z), [X, Z]),
    ("transpose", lambda w: X @ w, lambda d, w: d.T @ X, [SQUARE]),
    ("transpose", lambda x, w: x @ w, lambda d, x, w: (d @ w, x.T @ d), [X, SQUARE]),
    ("transpose", lambda x: x.T, lambda d, x: d.reshape(x.shape), [X]),
    ("order", lambda x: x[::-1], lambda d, x: d, [X]),
    ("repeats", lambda table, ids: table[ids], gather_backward, [X, IDS]),
    ("precision", lambda x: x / 3, lambda d, x: d * 0.33333, [X]),
    ("factor", np.square, lambda d, x: d * x, [X]),
    ("factor", np.sin, lambda d, x: 1.01 * d * np.cos(x), [X]),
    ("path", lambda x: x + np.sin(x), lambda d, x: d * np.cos(x), [X]),
    ("path", lambda x: x - x.mean(axis=0), lambda d, x: d, [X]),
    ("unchanged", np.tanh, lambda d, x: d, [X]),
    ("mask", lambda x: 2 * np.maximum(x, 0), lambda d, x: 2 * d, [X]),
    ("dropped", lambda x: 2 * x, lambda d, x: changed_at(2 * d, -1, 0), [X]),
    ("broadcast", lambda b: X + b, lambda d, b: np.zeros(3) + d.sum(), [X[0]]),
    ("rows", lambda x: np.sin(x) / SCALES, lambda d, x: d * np.cos(x), [X]),
    ("entry", np.sin, lambda d, x: changed_at(d * np.cos(x), (2, 1), 1.01), [X]),
    ("diagonal", softmax, lambda d, x: d * softmax(x) * (1 - softmax(x)), [X]),
    ("regulariser", lambda w: np.sin(w).sum() + (w * w).sum(), lambda d, w: d * np.cos(w), [X]),
    ("time", lambda x: np.tanh(x).cumsum(axis=0) ** 2, last_step_alone, [X]),
    ("order", lambda x: np.roll(x, 1, 1), lambda d, x: np.roll(d, 1, 1), [LARGE]),
    ("broadcast", lambda x: x * x.sum(0), lambda d, x: 0 * x + (d * x).sum(0), [LARGE]),
    ("unknown", np.tanh, lambda d, x: d * (1 - x**2), [X]),
]


@pytest.mark.parametrize(("kind", "f", "backward", "inputs"), MISTAKES)
def test_a_planted_mistake_is_named(kind, f, backward, inputs):
    report = check_gradients(f, *inputs, backward=backward)
    assert not report
    assert report.findings[0].kind == kind, report


def test_every_cause_has_a_planted_mistake():
    assert {kind for kind, *_ in MISTAKES} == set(CAUSES)


def test_a_finding_has_the_tensor_the_worst_entry_and_both_values():
    def total(w):
        return (w**2).sum()

    report = check_gradients(total, [[1.0, 2.0], [5.0, 3.0]], grad=lambda w: w)
    (finding,) = report.findings
    assert (finding.tensor, finding.entry, finding.analytic) == ("w", (1, 0), 5)
    assert finding.numeric == pytest.approx(10)
    np.testing.assert_allclose(finding.numeric_gradient, 2 * finding.analytic_gradient)
    assert str(report).startswith(
        "total: FAILED\n  w[1, 0]: backward gives 5, finite differences give 10\n"
    )
    assert "1/2 of" in finding.cause


def test_zeros_do_not_pass_for_the_gradient_of_a_softmax():
    report = check_gradients(lambda x: np.exp(log_softmax(x)), X, backward=lambda d, x: 0 * d)
    assert [finding.kind for finding in report.findings] == ["missing"]


class DirectOnly(BatchNorm):
    def backward(self, saved, d_y):
        return super().backward((saved[0], saved[1], False), d_y)


class MixedOnly(SoftAlignment):
    def backward(self, saved, d_a):
        d_h, d_other = super().backward(saved, d_a)
        return d_h, d_other.like(saved[1][0].weights[0].T @ d_a.values)


@pytest.mark.parametrize(
    ("layer", "inputs", "words"),
    [
        (DirectOnly(3), [X], "moves 4 outputs, and backward gathers from only 1"),
        (MixedOnly(), [Ragged(SQUARE, [3]), Ragged(X, [4])], "9 outputs"),
    ],
)
def test_a_forgotten_path_is_called_missing_whichever_edit_restores_it(layer, inputs, words):
    (finding,) = check_gradients(layer, *inputs).findings
    assert finding.kind == "path"
    assert words in finding.cause
    assert "does not belong" not in finding.cause
    assert "A number" not in finding.cause


@pytest.mark.parametrize(
    ("f", "backward", "words"),
    [
        (lambda x: x - x.mean(axis=0), lambda d, x: d, "A path is missing:"),
        (lambda x: x - x.mean(axis=0), lambda d, x: d + d.mean(axis=0), "missing or wrong:"),
        (
            lambda x: x + 1,
            lambda d, x: d - d.mean(axis=0),
            "a term or a factor that does not belong",
        ),
    ],
)
def test_a_path_through_a_mean_is_told_apart_as_missing_wrong_or_extra(f, backward, words):
    assert words in check_gradients(f, X, backward=backward).findings[0].cause


def test_a_transpose_that_loses_paths_is_called_a_transpose():
    def backward(d_y, k):
        d_scores = (d_y @ lower.T) * np.cos(SQUARE @ k.T)
        return d_scores @ SQUARE

    lower = np.tri(3) + SQUARE
    report = check_gradients(lambda k: np.sin(SQUARE @ k.T) @ lower, X[:3], backward=backward)
    assert "A transpose" in report.findings[0].cause
