"""Every input, parameter and output is checked, or is refused for its cause, or is named."""

import warnings
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import pytest
from scipy import sparse

from scratchqa import InputError, Layer, Parameter, assert_gradients, check_gradients
from scratchqa.layers import Linear

RNG = np.random.default_rng(3)
X, GAIN = RNG.normal(size=(2, 2, 2))
Z = X + 1j * RNG.normal(size=(2, 2))


class Pair(NamedTuple):
    x: Any
    gain: Any


@dataclass
class Box:
    x: Any


def torch_scaling(k):
    """PyTorch, and an identity function whose gradient is multiplied by k."""
    torch = pytest.importorskip("torch")

    class Identity(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(lambda ctx, d_y: k * d_y)

    return torch, Identity.apply


def jax_scaling(k):
    jax = pytest.importorskip("jax")
    identity = jax.custom_vjp(lambda x: x)
    identity.defvjp(lambda x: (x, None), lambda _, d_y: (k * d_y,))
    return jax.numpy, identity


@pytest.mark.parametrize("scaling", [torch_scaling, jax_scaling])
@pytest.mark.parametrize("case", ["complex input", "complex output", "bfloat16", "NamedTuple"])
def test_a_frameworks_gradient_is_checked_beside_a_plain_one(scaling, case, monkeypatch):
    monkeypatch.setattr("scratchqa.gradcheck.check._is_shrinking", lambda: True)  # no line search

    def report(k):
        xp, scaled = scaling(k)
        x, gain = xp.asarray(X[0, 0]), xp.asarray(GAIN[0, 0])
        if case == "complex input":
            return check_gradients(lambda z, gain: abs(scaled(z)) * gain, xp.asarray(Z[0, 0]), gain)
        if case == "complex output":
            return check_gradients(lambda x: (x * x, scaled(x * (1 + 2j))), x)
        if case == "bfloat16":
            x = xp.asarray(X[0, 0], dtype=xp.bfloat16)
            return check_gradients(lambda x, gain: scaled(x) * gain, x, gain)
        return check_gradients(lambda p, gain: scaled(p.x) * p.gain * gain, Pair(x, gain), gain)

    right, wrong = report(1), report(1.04)
    assert (right.ok, right.notes) == (True, []), right
    assert wrong.findings[0].entry is not None, wrong


def bfloat16_array(k):
    def backward(d_y, x, gain):
        return k * d_y * gain, d_y * x

    return check_gradients(np.multiply, X.astype(ml_dtypes.bfloat16), GAIN, backward=backward)


def matrices(k):
    def backward(d_y, x, w):  # between matrices, * is the matrix product
        return k * d_y * w.T, x.T * d_y

    x, w = X.view(np.matrix), GAIN.view(np.matrix)
    return check_gradients(lambda x, w: x * w, x, w, backward=backward)


def scipy_sparse_gradient(k):
    return check_gradients(np.sin, X, backward=lambda d, x: sparse.csr_array(k * d * np.cos(x)))


def sparse_gradient_of_a_modules_parameter(k):
    torch, scaled = torch_scaling(k)
    table = torch.nn.Embedding.from_pretrained(torch.tensor(X).float(), freeze=False, sparse=True)
    table.register_forward_hook(lambda _, __, y: scaled(y))
    return check_gradients(table, torch.tensor([1, 0, 1]))


def sparse_output(k):
    torch, scaled = torch_scaling(k)
    return check_gradients(lambda x: scaled(x).to_sparse(), torch.tensor(X))


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    "form",
    [
        bfloat16_array,
        matrices,
        scipy_sparse_gradient,
        sparse_gradient_of_a_modules_parameter,
        sparse_output,
    ],
)
def test_other_kinds_of_array_pass_if_right_and_fail_if_wrong(form):
    right, wrong = form(1), form(2)
    assert (right.ok, right.notes) == (True, []), right
    assert [finding.kind for finding in wrong.findings] == ["factor"], wrong


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_a_layer_may_be_given_a_matrix(rng):
    assert_gradients(Linear(2, 3, rng), X.view(np.matrix))


def test_a_module_is_checked_in_float64_and_is_left_as_it_was(torch):
    norm = torch.nn.BatchNorm1d(2).to(torch.bfloat16)
    norm.bias.requires_grad = False
    report = check_gradients(norm, torch.tensor(np.vstack([X, GAIN])).bfloat16())
    assert (report.ok, report.compared, report.notes) == (True, 8 + 2, [])
    assert (norm.weight.grad, norm.num_batches_tracked, norm.running_mean.any()) == (None, 0, False)


@pytest.mark.parametrize(
    ("f", "backward", "other", "words"),
    [
        (lambda x, z: x * z.real, lambda d, x, z: (d * z.real, 9 * z), Z, "input is complex"),
        (lambda x, z: x * z.real, lambda d, x, z: (d * z.real, 9 * z), 2j, "input is complex"),
        (lambda x, b: x + b.x, lambda d, x, b: (d, Box(9 * d)), Box(X), "input is a Box"),
        (lambda x, a: a @ x, lambda d, x, a: (a.T @ d, d), sparse.csr_array(X), "a csr_array"),
        (lambda x, _: (x, 1j * x), lambda d, x, _: (d[0], None), 0, "output[1] is complex"),
        (lambda x, _: (x, Box(x)), lambda d, x, _: (d[0], None), 0, "output[1] is a Box"),
        (lambda x, m: np.ma.array(x, mask=m), lambda d, x, m: (d, None), X > 0, "a MaskedArray"),
        (lambda x, _: x.astype(np.float16), lambda d, x, _: (d, None), 0, "forward gives float16"),
        (lambda x, _: x, lambda d, x, _: (d.astype(np.float16), None), 0, "backward gives float16"),
    ],
)
def test_what_cannot_be_compared_is_inconclusive_for_its_cause(f, backward, other, words):
    report = check_gradients(f, X, other, backward=backward)
    assert report.inconclusive
    assert words in report.findings[0].cause


def test_what_cannot_be_compared_can_be_left_out_by_name():
    def backward(d_y, x, z):
        return d_y[0] * z.real, 9 * z

    report = check_gradients(lambda x, z: (x * z.real, z), X, Z, backward=backward, wrt=[0], term=0)
    assert (report.ok, report.notes) == (True, [])


def test_a_complex_gradient_of_a_real_input_is_not_cut_to_its_real_part():
    report = check_gradients(np.negative, X, backward=lambda d, x: 1j - d)
    assert "The gradient is complex" in report.findings[0].cause


def test_tensors_out_of_the_checkers_reach_are_refused(torch):
    x = torch.tensor(X)
    assert check_gradients(lambda x, box: x * box.x, x, Box(x)).inconclusive
    assert "gives torch.bfloat16" in str(check_gradients(lambda x: x.bfloat16(), x))
    with pytest.raises(InputError, match="A sparse tensor"):
        check_gradients(torch.sparse.mm, x.to_sparse(), x)


def test_tensors_that_a_function_closes_over_or_detaches_are_named(torch):
    x, w = torch.tensor(X), torch.tensor(GAIN, requires_grad=True)
    assert "are no inputs" in check_gradients(lambda x: x @ w, x).notes[0]
    assert "detached" in check_gradients(lambda x: (x.sum().item(), x * x), x).notes[0]


@pytest.mark.parametrize(
    ("other", "name"),
    [(GAIN, "c"), (Z, "c"), (sparse.csr_array(X), "c"), (Box(X), "c"), (Pair(X, 1), "c.x")],
)
def test_an_input_with_no_gradient_is_named_and_warned_of_unless_wrt_leaves_it_out(other, name):
    arguments, backward = (lambda x, c: 2 * x, X, other), lambda d, x, c: (2 * d, None)
    with pytest.warns(UserWarning, match=f"Not checked, for lack of a gradient: {name}\\. "):
        assert_gradients(*arguments, backward=backward)
    with warnings.catch_warnings(action="error"):
        assert_gradients(*arguments, backward=backward, wrt=["x"])
    assert check_gradients(*arguments, backward=backward, wrt=["x", "c"]).inconclusive


def test_a_dict_among_the_outputs_is_named():
    report = check_gradients(lambda x: (x, {"twice": 2 * x}), X, backward=lambda d, x: d[0])
    assert "the dict in the output" in report.notes[0]


def test_an_object_that_computes_gradients_of_weights_does_not_pass_without_their_names():
    class Mask:
        def forward(self, x):
            self.x = x
            return x * (x > 0)

        def backward(self, d_y):
            self.d_x = d_y * (self.x > 0)
            return self.d_x

    class Gain:
        def __init__(self):
            self.gain = GAIN

        def forward(self, x):
            return x * self.gain

        def backward(self, d_y):
            self.d_gain = 9 * d_y
            return d_y * self.gain

    (finding,) = check_gradients(Gain(), X).findings
    assert (finding.kind, "writes d_gain" in finding.cause) == ("inconclusive", True)
    assert check_gradients(Gain(), X, weights={})
    used = Mask()
    used.backward(used.forward(X))
    assert check_gradients(used, X)


def test_a_parameter_that_no_optimiser_would_find_is_inconclusive():
    class Hidden(Layer):
        def __init__(self):
            self.parts, self.tables = SimpleNamespace(bias=Parameter(GAIN)), [X]

        def forward(self, x):
            return x + self.parts.bias.value, None

        def backward(self, _, d_y):
            return d_y

    report = check_gradients(Hidden(), X)
    assert (report.inconclusive, report.findings[0].tensor) == (True, "parts.bias")
    assert "self.tables[0], which is no Parameter" in report.notes[0]
