"""Right code on inputs that invite a false alarm. Each gives a check's arguments and options."""

import numpy as np


def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def padded_row(rng):
    mask = np.where(rng.random((4, 5)) < 0.3, -1e9, 0)
    mask[-1] = -1e9

    def backward(d, x):
        p = softmax(x + mask)
        return p * (d - (d * p).sum(axis=1, keepdims=True))

    return (lambda x: softmax(x + mask), rng.normal(size=(4, 5))), {"backward": backward}


def near_tie(rng):
    x = rng.normal(size=(3, 4))
    x[0, :2] = 3, 3 + 10 ** rng.uniform(-12, -2)

    def backward(d, x):
        return d[:, None] * (x == x.max(axis=1, keepdims=True))

    return (lambda x: x.max(axis=1), x), {"backward": backward}


def large_offset(rng):
    def normed(x):
        return (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)

    def backward(d, x):
        z = normed(x)
        centred = d - d.mean(axis=1, keepdims=True) - z * (d * z).mean(axis=1, keepdims=True)
        return centred / x.std(axis=1, keepdims=True)

    return (normed, 10 ** rng.uniform(2, 6) + rng.normal(size=(4, 5))), {"backward": backward}


def guarded_domain(rng):
    def log(p):
        if (p <= 0).any():
            raise ValueError("p must be positive")
        return np.log(p)

    return (log, 10 ** rng.uniform(-8, 0, size=4)), {"backward": lambda d, p: d / p}


def float_targets(rng):
    def loss(y, target):
        return ((y - target) ** 2).mean()

    options = {"grad": lambda y, target: (2 * (y - target) / y.size, None)}
    return (loss, *rng.normal(size=(2, 5))), options


def zeros_in_a_large_tensor(rng):
    x = rng.normal(size=(65, 32)) * (rng.random((65, 32)) > 0.01)
    return (lambda x: np.maximum(x, 0), x), {"backward": lambda d, x: d * (x > 0)}


def transposed_input(rng):
    w = rng.normal(size=(4, 2))
    return (lambda x: x @ w, rng.normal(size=(4, 3)).T), {"backward": lambda d, x: d @ w.T}


def saturated(rng):
    return (np.tanh, 10 * rng.normal(size=8)), {"backward": lambda d, x: d / np.cosh(x) ** 2}


def unseeded_dropout(rng):
    def dropout(x):
        mask = np.random.rand(*x.shape) < 0.7  # noqa: NPY002
        return x * mask / 0.7, mask

    options = {"backward": lambda d, mask: d * mask / 0.7, "cache": True}
    return (dropout, rng.normal(size=(3, 4))), options


def float32_only(rng):
    w = rng.normal(size=(4, 3)).astype(np.float32)

    def forward(x):
        y = np.tanh(x.astype(np.float32) @ w)
        return y, y

    options = {"backward": lambda d, y: (d.astype(np.float32) * (1 - y * y)) @ w.T, "cache": True}
    return (forward, rng.normal(size=(3, 4)).astype(np.float32)), options


HARD_CASES = [
    padded_row,
    near_tie,
    large_offset,
    guarded_domain,
    float_targets,
    zeros_in_a_large_tensor,
    transposed_input,
    saturated,
    unseeded_dropout,
    float32_only,
]
