"""What can be checked, and what a check leaves behind."""

import pickle
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

from scratchqa import Layer, Parameter, Ragged
from scratchqa.gradcheck import assert_gradients, check_gradients
from scratchqa.utils.errors import InputError


class Noisy(Layer):
    """Centre by the batch's mean or the running one, scale, and drop out."""

    def __init__(self, rng):
        self.rng = rng
        self.gain = Parameter(rng.normal(size=3).astype(np.float32))
        self.mean = Parameter(np.zeros(3, np.float32), trainable=False)
        self.seen = np.zeros(())

    def forward(self, x):
        mean, mask = self.mean.value, 1.0
        if self.training:
            mean, mask = x.mean(axis=0), self.rng.random(x.shape) > 0.3
            self.mean.value = 0.9 * self.mean.value + 0.1 * mean
            self.seen += len(x)
        return (x - mean) * self.gain.value * mask + self.seen, (x - mean, mask)

    def backward(self, saved, d_y):
        centred, mask = saved
        self.gain.grad += (d_y * mask * centred).sum(axis=0)
        d_centred = d_y * mask * self.gain.value
        if self.training:
            return d_centred - d_centred.mean(axis=0)
        return d_centred


class Batch(NamedTuple):
    features: Ragged
    labels: np.ndarray
    extra: None = None


class Adversary(Layer):
    """Two loss terms. The second trains `critic`, and reaches `encoder` with its sign reversed."""

    def __init__(self, rng):
        self.encoder = {"w": Parameter(rng.normal(size=3))}
        self.encoder_critic = Parameter(rng.normal(size=3))

    def forward(self, batch):
        assert batch.features.values.dtype == np.float64
        x = batch.features.values.sum(axis=0)
        code = x * self.encoder["w"].value
        return (code @ code, code @ self.encoder_critic.value), (x, code)

    def backward(self, saved, d_terms):
        (x, code), (d_task, d_critic) = saved, d_terms
        self.encoder_critic.grad += d_critic * code
        self.encoder["w"].grad += x * (2 * d_task * code - d_critic * self.encoder_critic.value)


@pytest.fixture
def batch(rng):
    return Batch(Ragged(rng.normal(size=(4, 3)).astype(np.float32), [3, 0, 1]), np.arange(3))


def test_dropout_and_running_statistics_pass_in_both_modes(rng):
    report = check_gradients(Noisy(rng), rng.normal(size=(4, 3)))
    assert report.ok
    assert report.compared == 2 * (12 + 3)


def test_the_layer_and_the_inputs_are_left_as_they_were(rng):
    layer, x = Noisy(rng).eval(), rng.normal(size=(4, 3)).astype(np.float32)
    layer.gain.grad += 7
    before = pickle.dumps((layer, x))
    assert_gradients(layer, x)
    assert pickle.dumps((layer, x)) == before


def test_a_mistake_in_eval_mode_alone_is_caught(rng):
    class AlwaysBatchMean(Noisy):
        def backward(self, saved, d_y):
            d_x = super().backward(saved, d_y)
            return d_x - d_x.mean(axis=0)

    report = check_gradients(AlwaysBatchMean(rng), rng.normal(size=(4, 3)))
    assert report.mode == "eval"
    assert "FAILED in eval mode" in str(report)


def test_statistics_must_not_change_in_eval_mode(rng):
    class AlwaysUpdates(Noisy):
        def forward(self, x):
            self.mean.value += 1
            return super().forward(x)

    (finding,) = check_gradients(AlwaysUpdates(rng), rng.normal(size=(4, 3))).findings
    assert (finding.kind, finding.tensor) == ("changed", "mean")


def test_a_generator_may_be_an_input(rng):
    class Jitter(Layer):
        def forward(self, x, rng):
            noise = rng.normal(size=x.shape)
            return x * noise, noise

        def backward(self, noise, d_y):
            return d_y * noise, None

    assert_gradients(Jitter(), rng.normal(size=3), rng)


def test_one_term_can_be_checked_against_chosen_parameters(rng, batch):
    model = Adversary(rng)
    assert not check_gradients(model, batch)
    assert_gradients(model, batch, term=0)
    assert_gradients(model, batch, term=1, parameters=["encoder_critic"])
    report = check_gradients(model, batch, term=1, parameters=["encoder"])
    assert [(f.tensor, f.kind) for f in report.findings] == [("encoder.w", "sign")]
    assert report.compared == 3


def test_a_batch_must_not_be_changed(rng, batch):
    class Relabels(Adversary):
        def forward(self, batch):
            batch.labels[0] = 5
            return super().forward(batch)

    assert check_gradients(Relabels(rng), batch).findings[0].tensor == "batch.labels"


@pytest.mark.parametrize("lengths", [[2, 0, 1], [0, 0]])
def test_raggeds_and_tuples_pass_in_and_out(rng, lengths):
    def backward(d_y, x, state):
        d_rows, d_sums, d_product = d_y
        d_x = x.like(2 * d_rows.values + x.spread(d_sums))
        return d_x, (d_product * state[1], d_product * state[0])

    def f(x, state):
        return x.like(2 * x.values), x.sum(), state[0] * state[1]

    x = Ragged(rng.normal(size=(sum(lengths), 2)), lengths)
    report = check_gradients(f, x, (2.0, np.float32(3)), backward=backward)
    assert report.ok
    assert report.compared == x.values.size + 2


def test_one_array_given_twice_counts_as_two_inputs(rng):
    x = rng.normal(size=(3, 2)).T
    assert_gradients(lambda a, b: (a * b**2).sum(), x, x, grad=lambda a, b: (b**2, 2 * a * b))


def test_the_seed_decides_the_report():
    def report(seed):
        return str(check_gradients(np.sin, [1.0, 2.0], backward=lambda d, x: d, seed=seed))

    assert report(1) == report(1) != report(2)


def test_assert_gradients_raises_the_report():
    with pytest.raises(AssertionError, match="The sign is flipped"):
        assert_gradients(np.cos, 1.0, grad=np.sin)


def test_grad_is_only_for_a_function_that_gives_a_number():
    assert "Pass backward=b" in check_gradients(np.sin, [1.0, 2.0], grad=np.cos).findings[0].cause


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"term": 2}, "no term 2"),
        ({"parameters": ["encodr.w"]}, "Did you mean 'encoder.w'"),
        ({"grad": np.cos}, "for plain functions"),
    ],
)
def test_a_wrong_option_is_an_input_error(rng, batch, options, words):
    with pytest.raises(InputError, match=words):
        check_gradients(Adversary(rng), batch, **options)


@pytest.mark.parametrize(("first", "words"), [(np.sin, "one derivative"), (Noisy, "a layer or")])
def test_a_bare_function_or_a_class_is_an_input_error(first, words):
    with pytest.raises(InputError, match=words):
        check_gradients(first, 1.0)


def matmul_as_on_an_m4(a, b):
    """The right product, with the three warnings that NumPy gives on Apple's M4."""
    for flag in ("divide by zero", "overflow", "invalid value"):
        warnings.warn(f"{flag} encountered in matmul", RuntimeWarning, stacklevel=2)
    return a @ b


@pytest.mark.filterwarnings("error")
def test_spurious_warnings_of_matmul_fail_no_check(rng):
    x, w = rng.normal(size=(2, 3, 3))
    f = partial(matmul_as_on_an_m4, w)
    assert_gradients(f, x, backward=lambda d, x: matmul_as_on_an_m4(w.T, d))


def test_the_suite_ignores_spurious_warnings_of_matmul_and_no_others():
    matmul_as_on_an_m4(np.eye(2), np.eye(2))
    with pytest.raises(RuntimeWarning, match="overflow encountered in exp"):
        np.exp(1000)
