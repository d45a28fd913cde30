"""Code that is right only by luck does not pass, and right code is not failed."""

import numpy as np
import pytest

from benchmarks.hard_cases import HARD_CASES
from scratchqa import InputError, Layer, Parameter, Ragged, check_gradients
from scratchqa.layers import MaxPool
from scratchqa.losses import BinaryCrossEntropy, CrossEntropy


@pytest.mark.parametrize("case", HARD_CASES)
def test_right_code_on_hard_inputs_passes(case):
    for seed in range(10):
        arguments, options = case(np.random.default_rng(seed))
        report = check_gradients(*arguments, **options, seed=seed)
        assert report.ok, report


def relu(x):
    return np.maximum(x, 0)


def test_one_zero_in_a_large_tensor_does_not_hide_a_lost_row(rng):
    x = rng.normal(size=(200, 32))
    x[0, 0] = 0
    kept = np.arange(200)[:, None] != 150
    report = check_gradients(relu, x, backward=lambda d, x: d * (x > 0) * kept)
    assert report.findings[0].entry[0] == 150


def test_a_gain_of_one_does_not_hide_a_missing_factor(rng):
    class Gain(Layer):
        def __init__(self):
            self.gain, self.table = Parameter(np.ones(3)), np.ones(3)

        def forward(self, x):
            return x * self.gain.value, x

        def backward(self, x, d_y):
            self.gain.grad += (d_y * x).sum(axis=0)
            return d_y

    report = check_gradients(Gain(), rng.normal(size=(2, 3)))
    assert [finding.tensor for finding in report.findings] == ["x"]
    assert "self.table, which is no Parameter" in report.notes[0]
    assert "gain moved a little" in report.notes[1]


def test_where_every_slope_is_zero_other_inputs_decide(rng):
    x = -rng.random(5)
    assert not check_gradients(relu, x, backward=lambda d, x: 7 * d * (x > 0))
    report = check_gradients(relu, x, backward=lambda d, x: d * (x > 0))
    assert report.ok
    assert "Every slope here is zero" in report.notes[0]


@pytest.mark.parametrize("scale", [1e-9, 1e-12, 1e-30])
def test_tiny_slopes_are_held_to_their_own_size(rng, scale):
    def report(k):
        return check_gradients(
            lambda x: scale * np.sin(x), x, backward=lambda d, x: k * scale * d * np.cos(x)
        )

    x = rng.normal(size=3)
    assert (report(1).ok, report(1).notes) == (True, [])
    assert [finding.kind for finding in report(1.04).findings] == ["factor"]


@pytest.mark.parametrize("size", range(10, 20))
def test_tiny_slopes_that_rounding_spoils_raise_no_alarm(rng, size):
    x = size + rng.random(4)
    assert check_gradients(lambda x: 1 - np.tanh(x), x, backward=lambda d, x: -d / np.cosh(x) ** 2)


def test_atol_accepts_a_small_gap_but_not_every_slope(rng):
    def report(gap, **options):
        return check_gradients(
            relu, [1.0, -1.0], backward=lambda d, x: d * (x > 0) + gap, **options
        )

    assert not report(1e-5)
    assert report(1e-5, atol=1e-4)
    assert not report(1e-3, atol=1e-4)
    assert report(0, atol=0)
    assert report(0, atol=10).inconclusive
    with pytest.raises(InputError, match="atol is an absolute tolerance"):
        report(0, atol=-1)


@pytest.mark.parametrize(
    ("f", "words"), [(relu, "sign of x reversed"), (lambda x: x.clip(-2, 2), "8 times as large")]
)
def test_a_wrong_branch_that_the_inputs_never_take_is_pointed_out(f, words):
    assert words in check_gradients(f, [0.3, 0.5, 0.9], backward=lambda d, x: d).notes[0]


def test_an_input_keeps_its_order_in_memory(rng):
    def backward(d_y, x):
        d_x = np.zeros_like(x)
        d_x.ravel()[:] = d_y  # which writes to a copy, unless x is in C order
        return d_x

    x = rng.normal(size=(4, 3))
    assert check_gradients(np.ravel, x, backward=backward)
    assert not check_gradients(np.ravel, x.T, backward=backward)


def test_an_epsilon_is_named_and_rtol_accepts_its_gap():
    def loss(p):
        return -np.log(p + 1e-7).sum()

    p = np.array([0.03, 0.5, 0.47])
    (finding,) = check_gradients(loss, p, grad=lambda p: -1 / p).findings
    assert finding.kind == "epsilon"
    assert "epsilon of 1e-07. The gap is 3e-06" in finding.cause
    assert check_gradients(loss, p, grad=lambda p: -1 / p, rtol=1e-5)


def test_a_loss_needs_no_gradient_for_float_labels_but_a_layer_needs_one_for_each_input(rng):
    class Sum(Layer):
        def forward(self, a, b):
            return a + b, None

        def backward(self, _, d_y):
            return d_y, None

    assert check_gradients(BinaryCrossEntropy(), rng.normal(size=3), rng.random(3))
    assert not check_gradients(Sum(), *rng.normal(size=(2, 3)))


def test_overflow_that_a_stable_form_avoids_is_a_note(rng):
    def notes(f, slope):
        report = check_gradients(f, rng.normal(size=4), backward=lambda d, x: d * slope(x))
        assert report.ok
        return " ".join(report.notes)

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    assert "in float32" in notes(lambda x: -np.log(sigmoid(x)), lambda x: sigmoid(x) - 1)
    assert not notes(lambda x: np.logaddexp(0, -x), lambda x: sigmoid(x) - 1)
    assert not notes(np.exp, np.exp)  # no form of this is finite there
    layer, inputs = CrossEntropy.example(rng)
    assert not check_gradients(layer, *inputs).notes


def test_an_input_with_a_constraint_is_not_failed_for_breaking_it(rng):
    a = rng.normal(size=(3, 3))
    report = check_gradients(lambda a: np.linalg.slogdet(a)[1], a @ a.T, grad=np.linalg.inv)
    assert report.ok
    assert "every value moved a little" in report.notes[0]


def test_settings_in_a_dict_and_metrics_in_a_dict_have_no_gradient(rng):
    class Scaled(Layer):
        def forward(self, x, options):
            return (options["scale"] * x, {"mean": float(x.mean())}), options

        def backward(self, options, d_outputs):
            return options["scale"] * d_outputs[0], None

    assert check_gradients(Scaled(), rng.normal(size=3), {"scale": 2.0})


def test_a_near_tie_is_not_taken_for_float32():
    class Doubled(MaxPool):
        def backward(self, saved, d_y):
            return super().backward(saved, 2 * d_y)

    def rows(gap):
        return Ragged(np.array([[1], [1 + gap], [0]]), [3])

    assert check_gradients(MaxPool(), rows(1e-9))
    assert check_gradients(Doubled(), rows(1e-9)).findings[0].entry == (1, 0)
    assert check_gradients(MaxPool(), rows(1e-13)).inconclusive
