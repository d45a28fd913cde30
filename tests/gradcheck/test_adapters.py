"""Code as people write it is checked by one call, and is passed if right and failed if wrong."""

import numpy as np
import pytest

from scratchqa import InputError, Layer, check_gradients

RNG = np.random.default_rng(2)
X, W, B = RNG.normal(size=(4, 3)), RNG.normal(size=(3, 2)), RNG.normal(size=2)
LABELS = np.arange(4) % 3


def affine(x, w, b, options=None):
    return x @ w + b, (x, w)


def cs231n(k):
    def backward(d_out, cache):
        x, w = cache
        return d_out @ w.T, k * x.T @ d_out, d_out.sum(axis=0)

    return check_gradients(
        affine, X, W, B, {"stride": 1, "eps": 0.1}, backward=backward, cache=True
    )


def loss_and_gradient(k):
    def softmax_loss(scores, labels):
        p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        return -np.log(p[range(4), labels]).sum(), k * p - np.eye(3)[labels]

    return check_gradients(softmax_loss, X, LABELS, grad=True)


class Dense:
    def __init__(self, k):
        self.k, self.W, self.b = k, W.astype(np.float32), B.copy()
        self.dW = np.ones_like(self.W)

    def forward(self, x):
        self.x = x
        return x @ self.W + self.b

    def backward(self, d_y, rate=0.1):
        self.dW += self.k * self.x.T @ d_y
        self.db, d_x = d_y.sum(axis=0), d_y @ self.W.T
        self.W -= rate * self.dW
        return d_x


def an_object(k):
    return check_gradients(Dense(k), X, weights={"W": "dW", "b": "db"})


def lists_of_weights(k):
    class Listed:
        params, grads = None, None

        def forward(self, x):
            self.x = x
            return x @ self.params[0] + self.params[1]

        def backward(self, d_y):
            self.grads = [k * self.x.T @ d_y, d_y.sum(axis=0)]

    listed = Listed()
    listed.params = [W, B]
    return check_gradients(listed, X, weights={"params": "grads"})


def a_dict(k):
    def gradients(p, x):
        y = x @ p["w"] + p["b"]
        return {"w": 2 * k * x.T @ y, "db": 2 * y.sum(axis=0)}

    def loss(p, x):
        return ((x @ p["w"] + p["b"]) ** 2).sum()

    return check_gradients(loss, {"w": W, "b": B}, X, grad=gradients, wrt=[0])


def global_dropout(k):
    def dropout(x):
        mask = np.random.rand(*x.shape) < 0.5  # noqa: NPY002
        return x * mask, mask

    return check_gradients(dropout, X, backward=lambda d, mask: k * d * mask, cache=True)


def float32_only(k):
    def f(x):
        return np.tanh(x.astype(np.float32) @ W.astype(np.float32))

    return check_gradients(f, X, backward=lambda d, x: k * (d * (1 - f(x) ** 2)) @ W.T)


def pytorch(k):
    torch = pytest.importorskip("torch")

    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, scale, power):
            ctx.mask = torch.rand_like(x) < 0.7
            ctx.save_for_backward(x)
            return scale * x**power * ctx.mask

        @staticmethod
        def backward(ctx, grad):
            return 6 * k * grad * ctx.saved_tensors[0] ** 2 * ctx.mask, None, None

    return check_gradients(Cube.apply, torch.tensor(X, dtype=torch.float32), 2.0, 3)


def float32_module(k):
    torch = pytest.importorskip("torch")
    dense = torch.nn.Linear(3, 2)
    dense.register_full_backward_hook(lambda _, d_inputs, __: (k * d_inputs[0],))
    return check_gradients(dense, torch.tensor(X, dtype=torch.float32))


def custom_vjp(k):
    jax = pytest.importorskip("jax")
    f = jax.custom_vjp(lambda x, w: jax.numpy.sin(x) @ w)

    def backward(saved, d_y):
        x, w = saved
        return k * (d_y @ w.T) * jax.numpy.cos(x), jax.numpy.sin(x).T @ d_y

    f.defvjp(lambda x, w: (f(x, w), (x, w)), backward)
    return check_gradients(f, jax.numpy.array(X), jax.numpy.array(W))


FORMS = [
    cs231n,
    loss_and_gradient,
    an_object,
    lists_of_weights,
    a_dict,
    global_dropout,
    float32_only,
    pytorch,
    float32_module,
    custom_vjp,
]


@pytest.mark.parametrize("form", FORMS)
def test_the_right_code_passes_and_a_few_percent_more_fails(form):
    right, wrong = form(1), form(1.04)
    assert right.ok, right
    assert right.compared >= 6
    assert [finding for finding in wrong.findings if finding.entry], wrong


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (cs231n, "Not checked, for lack of a gradient: options.eps"),
        (an_object, "forward keeps self.x on the object"),
        (lists_of_weights, "lack of a gradient: x"),
        (float32_only, "checked at that precision: an error under about 1e-03"),
    ],
)
def test_what_was_left_out_or_is_a_side_effect_is_a_note(form, words):
    assert words in " ".join(form(1).notes)


def test_an_object_and_the_global_generator_are_left_as_they_were():
    dense, before = Dense(1), np.random.get_state()[1:3]  # noqa: NPY002
    report = check_gradients(dense, X)
    global_dropout(1)
    assert "W, b, dW. Name any weights among them in weights=." in report.notes[0]
    assert not hasattr(dense, "x")
    assert (dense.W.astype(float) == W.astype(np.float32)).all()
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_function_that_changes_the_upstream_gradient_passes_with_a_note():
    def backward(d_y, x):
        d_y[x < 0] = 0
        return d_y

    report = check_gradients(lambda x: np.maximum(x, 0), X, backward=backward)
    assert report.ok
    assert "in place" in report.notes[0]


def test_wrt_picks_inputs_of_a_layer_by_name():
    class Product(Layer):
        def forward(self, a, b):
            return a * b, (a, b)

        def backward(self, saved, d_y):
            return d_y * saved[1], "not yet"

    assert check_gradients(Product(), X, X + 1, wrt=["a"]).compared == X.size
    with pytest.raises(InputError, match="no input named 'c'"):
        check_gradients(Product(), X, X, wrt=["c"])


def test_a_call_that_lacks_its_keyword_is_told_which():
    def backward(d_out, cache):
        return d_out @ cache[1].T, cache[0].T @ d_out, d_out.sum(axis=0)

    assert "Add cache=True" in check_gradients(affine, X, W, B, backward=backward).findings[0].cause
    with pytest.raises(InputError, match="Add grad=True"):
        check_gradients(lambda x: (x.sum(), np.ones_like(x)), X)
    with pytest.raises(InputError, match="cache=True"):
        check_gradients(affine, X, W, B)


def test_weights_may_have_two_names_and_lie_in_a_list_of_layers():
    class Part:
        def __init__(self, k):
            self.k, self.xp, self.W, self.dW, self.b = k, np, W[:2].copy(), np.zeros((2, 2)), 0.5
            self.params, self.grads = [self.W], [self.dW]

    class Network:
        def __init__(self, k):
            self.layers = [Part(k), Part(1)]

        def forward(self, x):
            self.x = x
            return x @ self.layers[0].W + self.layers[0].b

        def backward(self, d_y):
            self.layers[0].dW[...] = self.layers[0].k * self.x.T @ d_y
            self.db = d_y.sum()

    weights = {"layers[0].params": "layers.0.grads", "layers.0.b": "db"}
    right, wrong = (check_gradients(Network(k), X[:, :2], weights=weights) for k in (1, -1))
    assert (right.ok, right.compared, wrong.ok) == (True, 5, False)
    assert "layers.1.W" in str(right)


def test_a_function_that_keeps_its_input_is_left_with_the_real_one():
    kept = []

    def loss(w):
        kept.append(w)
        return (w * w).sum(), 2 * w

    check_gradients(loss, W, grad=True)
    np.testing.assert_array_equal(kept[-1], W, strict=True)


@pytest.mark.parametrize("order", [(1, 0), [1, 0]])
def test_a_torch_function_may_have_arguments_and_outputs_with_no_gradient(torch, order):
    class Permute(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, mask, order):
            ctx.mask = mask
            mean = x.mean()
            ctx.mark_non_differentiable(mean)
            return (x * mask).permute(*order), mean

        @staticmethod
        def backward(ctx, grad, _):
            return grad.T * ctx.mask, None, None

    assert check_gradients(Permute, torch.tensor(X), torch.tensor(X + 1), order).compared == 12


def test_jax_may_take_a_key_and_give_a_dict_but_its_forward_rule_must_agree():
    jax = pytest.importorskip("jax")
    x, f = jax.numpy.array(X[0]), jax.custom_vjp(jax.numpy.sin)
    assert check_gradients(lambda x, key: {"z": x**3, "a": x * x}, x, jax.random.key(0))
    f.defvjp(lambda x: (2 * x, x), lambda x, d_y: (d_y * jax.numpy.cos(x),))
    assert "forward rule" in str(check_gradients(f, x))
