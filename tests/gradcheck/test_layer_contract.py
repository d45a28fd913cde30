"""A layer that breaks the contract is told so in plain words."""

import numpy as np
import pytest

from scratchqa import Layer, Parameter, Ragged
from scratchqa.gradcheck import check_gradients


class Scale(Layer):
    def __init__(self):
        self.w = Parameter(np.array([0.5, -2, 3], np.float32))

    def forward(self, x):
        return x * self.w.value, x

    def backward(self, x, d_y):
        self.w.grad += (d_y * x).sum(axis=0)
        return d_y * self.w.value


class Overwrites(Scale):
    def backward(self, x, d_y):
        self.w.zero_grad()
        return super().backward(x, d_y)


class Remembers(Scale):
    def forward(self, x):
        self.x = x
        return x * self.w.value, None

    def backward(self, _, d_y):
        return super().backward(self.x, d_y)


class RemembersShape(Scale):
    def forward(self, x):
        self.shape = x.shape
        return super().forward(x)

    def backward(self, x, d_y):
        return super().backward(x, d_y).reshape(self.shape)


class RemembersOnClass(Remembers):
    def forward(self, x):
        type(self).x = x
        return x * self.w.value, None


class ChangesInput(Scale):
    def forward(self, x):
        x *= self.w.value
        return x, x / self.w.value


class ChangesInputLater(Scale):
    def backward(self, x, d_y):
        x *= d_y
        self.w.grad += x.sum(axis=0)
        return d_y * self.w.value


class ChangesUpstream(Scale):
    def backward(self, x, d_y):
        self.w.grad += (d_y * x).sum(axis=0)
        d_y *= self.w.value
        return d_y


class TakesAStep(Scale):
    def backward(self, x, d_y):
        d_x = super().backward(x, d_y)
        self.w.value -= 0.1 * self.w.grad
        return d_x


class SavesNothing(Scale):
    def forward(self, x):
        return x * self.w.value


class UsesGlobalRandomness(Scale):
    def forward(self, x):
        return x + np.random.default_rng().normal(), x


class DrawsAgain(Layer):
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def forward(self, x):
        return x * self.rng.random(x.shape), None

    def backward(self, _, d_y):
        return d_y * self.rng.random(d_y.shape)


class RoundsOutput(Scale):
    def forward(self, x):
        return (x * self.w.value).astype(np.float32), x


class RoundsInput(Scale):
    def forward(self, x):
        return super().forward(x.astype(np.float32))


class RoundsOnePath(Scale):
    def forward(self, x):
        return (x + x.astype(np.float32)) / 2 * self.w.value, x


def returning(change):
    class Returns(Scale):
        def backward(self, x, d_y):
            return change(super().backward(x, d_y))

    return Returns


@pytest.mark.parametrize(
    ("cls", "kind", "words"),
    [
        (Overwrites, "overwritten", "'.grad +='"),
        (Remembers, "remembered", "self.x"),
        (RemembersShape, "remembered", "self.shape"),
        (RemembersOnClass, "remembered", "second call"),
        (ChangesInput, "changed", "forward changes this input"),
        (ChangesInputLater, "changed", "backward changes this input"),
        (ChangesUpstream, "changed", "upstream"),
        (TakesAStep, "changed", "optimiser"),
        (SavesNothing, "contract", "return y, saved"),
        (Layer, "contract", "no method named forward"),
        (UsesGlobalRandomness, "random", "np.random.Generator"),
        (DrawsAgain, "random", "backward draws"),
        (RoundsOutput, "float32", "into float32"),
        (RoundsOnePath, "float32", "rounded it to float32"),
        (RoundsInput, "float32", "rounded it to float32"),
        (returning(lambda d_x: d_x.astype(np.float32)), "float32", "is in float32"),
        (returning(lambda d_x: None), "contract", "it is None"),
        (returning(lambda d_x: (d_x, d_x[0])), "contract", "a tuple of 2"),
        (returning(lambda d_x: d_x[:1]), "shape", "shape (1, 3), but x has shape (2, 3)"),
        (returning(lambda d_x: d_x.T), "shape", "transposed"),
        (returning(lambda d_x: d_x * [1, np.nan, 1]), "nan", "is nan"),
        (returning(lambda d_x: d_x @ d_x), "exception", "test_layer_contract.py, line"),
    ],
)
def test_a_violation_is_the_only_finding(rng, cls, kind, words):
    (finding,) = check_gradients(cls(), rng.normal(size=(2, 3))).findings
    assert finding.kind == kind
    assert words in finding.cause


def test_the_layer_that_these_vary_is_right(rng):
    assert check_gradients(Scale(), rng.normal(size=(2, 3))).ok


def test_a_remembered_call_is_caught_on_a_layer_that_was_called_before(rng):
    layer, x = Remembers(), rng.normal(size=(2, 3))
    layer(x)
    assert check_gradients(layer, x).findings[0].kind == "remembered"


def test_a_parameter_gradient_replaced_by_one_that_broadcasts_is_caught(rng):
    class KeepsDims(Scale):
        def backward(self, x, d_y):
            self.w.grad = self.w.grad + (d_y * x).sum(axis=0, keepdims=True)
            return d_y * self.w.value

    (finding,) = check_gradients(KeepsDims(), rng.normal(size=(2, 3))).findings
    assert (finding.kind, finding.tensor) == ("shape", "w")


@pytest.mark.parametrize(
    ("backward", "words"),
    [
        (lambda d, x: d.values, "x.like(d_values)"),
        (lambda d, x: Ragged(d.values, [3]), "lengths [3]"),
        (lambda d, x: d.T, "A Ragged is not an array"),
    ],
)
def test_the_gradient_of_a_ragged_must_be_a_ragged_like_it(rng, backward, words):
    x = Ragged(rng.normal(size=(3, 2)), [2, 0, 1])
    assert words in check_gradients(lambda x: x, x, backward=backward).findings[0].cause


def test_a_gradient_for_integers_is_refused_rather_than_left_unchecked():
    report = check_gradients(lambda x: (x / 2).sum(), [1, 2], grad=lambda x: 0 * x)
    assert "pass floats" in report.findings[0].cause


def test_several_inputs_need_a_gradient_each():
    report = check_gradients(lambda x, w: x * w, [1.0], [2.0], backward=lambda d, x, w: d * w)
    assert "each of x, w" in report.findings[0].cause


def test_nan_in_the_output_is_blamed_on_forward():
    report = check_gradients(np.log, [-1.0], backward=lambda d, x: d / x)
    assert "output of forward holds NaN" in report.findings[0].cause
