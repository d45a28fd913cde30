"""At every scale and size, a small error is found and a right gradient passes."""

import numpy as np
import pytest

from scratchqa.gradcheck import assert_gradients, check_gradients
from scratchqa.gradcheck.measure.comparison import EXHAUSTIVE


def relu(x):
    return np.maximum(x, 0)


def relu_backward(d_y, x):
    return d_y * (x > 0)


SMOOTH = {  # forward, its derivative, and where the inputs lie
    "tiny": (lambda x: 1e-6 * np.sin(x), lambda x: 1e-6 * np.cos(x), 1),
    "tiny beside the output": (lambda x: 1 + 1e-6 * np.sin(x), lambda x: 1e-6 * np.cos(x), 1),
    "huge": (lambda x: 1e12 * np.sin(x), lambda x: 1e12 * np.cos(x), 1),
    "offset": (lambda x: 1e6 + np.sin(x), np.cos, 1),
    "cancelling": (lambda x: (x + 1e5) - 1e5, np.ones_like, 1),
    "wiggly": (lambda x: np.sin(1e3 * x), lambda x: 1e3 * np.cos(1e3 * x), 1),
    "steep": (lambda x: np.exp(5 * x), lambda x: 5 * np.exp(5 * x), 1),
    "saturated": (np.tanh, lambda x: 1 - np.tanh(x) ** 2, 5),
    "small inputs": (lambda x: np.log(abs(x)), lambda x: 1 / x, 1e-9),
    "large inputs": (np.square, lambda x: 2 * x, 1e8),
    "large inputs, fine detail": (np.sin, np.cos, 1e3),
}


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("seed", range(3))
def test_the_right_gradient_passes_and_one_percent_more_fails(name, seed):
    f, slope, scale = SMOOTH[name]
    x = scale * np.random.default_rng(seed).normal(size=(4, 3))
    assert_gradients(f, x, backward=lambda d, x: d * slope(x), seed=seed)
    wrong = check_gradients(f, x, backward=lambda d, x: 1.01 * d * slope(x), seed=seed)
    assert not wrong.ok
    assert not wrong.inconclusive


@pytest.mark.parametrize("size", [EXHAUSTIVE, 20 * EXHAUSTIVE])
def test_one_wrong_entry_is_found(rng, size):
    w = rng.uniform(1, 2, size)
    factors = np.ones(size)
    factors[777] = 1.01
    report = check_gradients(lambda w: w @ w, w, grad=lambda w: 2 * w * factors)
    assert [finding.entry for finding in report.findings] == [(777,)]
    assert report.sampled == (["w"] if size > EXHAUSTIVE else [])


@pytest.mark.slow
def test_a_million_parameters_take_under_a_hundred_calls(rng):
    x, w, calls = rng.normal(size=(2, 1000)), rng.normal(size=(1000, 1000)) / 30, []

    def f(w):
        calls.append(None)
        return relu(x @ w)

    assert_gradients(f, w, backward=lambda d, w: x.T @ relu_backward(d, x @ w))
    assert len(calls) < 100
    wrong = check_gradients(f, w, backward=lambda d, w: 1.01 * x.T @ relu_backward(d, x @ w))
    assert wrong.findings[0].kind == "factor"


def test_relu_at_zero_is_skipped_and_reported():
    report = check_gradients(relu, [1.0, 0.0, -2.0], backward=relu_backward)
    assert report.ok
    assert (report.compared, report.skipped) == (2, {"x": [(1,)]})
    assert "Skipped x[1]" in str(report)


def test_tied_maxima_are_skipped():
    x = [3.0, 1.0, 3.0, 2.0]
    report = check_gradients(lambda x: x.max(), x, grad=lambda x: np.eye(4)[x.argmax()])
    assert report.ok
    assert report.skipped == {"x": [(0,), (2,)]}


@pytest.mark.parametrize("distance", 10.0 ** np.arange(-12, -1, 0.5))
def test_a_kink_at_any_distance_raises_no_alarm(distance):
    x = 1 + np.array([distance, -distance, 1, -1, 2])
    assert_gradients(lambda x: relu(x - 1), x, backward=lambda d, x: relu_backward(d, x - 1))


@pytest.mark.parametrize("epsilon", [1e-6, 1e-8, 1e-12, 1e-30])
def test_normalising_a_zero_vector_raises_no_alarm(rng, epsilon):
    def norms(x):
        return np.sqrt((x**2).sum(axis=1, keepdims=True) + epsilon**2)

    def backward(d_y, x):
        y = x / norms(x)
        return (d_y - y * (d_y * y).sum(axis=1, keepdims=True)) / norms(x)

    x = rng.normal(size=(3, 4)) * [[1], [0], [1]]
    assert_gradients(lambda x: x / norms(x), x, backward=backward)


def test_exact_kinks_in_a_large_tensor_are_reported_and_raise_no_alarm(rng):
    x = rng.normal(size=3000)
    x[:20] = 0
    for seed in range(10):
        report = check_gradients(relu, x, backward=relu_backward, seed=seed)
        assert report.ok
        assert "Skipped 3 random directions" in str(report)


def test_a_kink_does_not_excuse_the_other_entries():
    report = check_gradients(relu, [0.0, 1.0, 2.0], backward=lambda d, x: -relu_backward(d, x))
    assert report.findings[0].kind == "sign"


@pytest.mark.parametrize(
    ("f", "x", "backward"),
    [
        (relu, np.zeros(4), relu_backward),
        (np.abs, np.zeros(4), lambda d, x: d * np.sign(x)),
        (lambda x: 1e12 + 1e-3 * x, np.ones(4), lambda d, x: 0 * d),
        (lambda ids: 1.0 * ids, np.arange(4), lambda d, ids: None),
    ],
)
def test_a_check_that_could_see_too_little_is_inconclusive_and_not_ok(f, x, backward):
    report = check_gradients(f, x, backward=backward)
    assert report.inconclusive
    assert not report.ok
    assert "INCONCLUSIVE" in str(report)
