"""Exercises in training: a step of gradient descent and of Adam, and three runs that fail."""

from copy import deepcopy
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import Chain, Linear, Tanh

_DIRECTION = "The gradient points uphill: step against it."
_SIZE = "Look at the rate, the 2 of the square, and the mean: it is over all y.size outputs."


def train_step(network: Layer, x: Array, target: Array, rate: float) -> float:
    y, back = network(x)
    back(2 * (y - target) / y.size)
    for parameter in network.parameters().values():
        parameter.value -= rate * parameter.grad
        parameter.zero_grad()
    return float(np.mean((y - target) ** 2))


def train_step_fault(step: Any) -> str:
    rng = np.random.default_rng(0)
    ours = Chain(Linear(2, 3, rng), Tanh(), Linear(3, 2, rng))
    theirs, x, target = deepcopy(ours), rng.normal(size=(5, 2)), rng.normal(size=(5, 2))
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
            cause = _DIRECTION if factor < 0 else _SIZE
            return f"The parameters moved {factor:.3g} times as far as they should. {cause}"
        return "The step has the wrong direction. Hand back the gradient of the loss by y."
    return ""


def _weights(layer: Layer) -> Array:
    return np.concatenate([parameter.value.ravel() for parameter in layer.parameters().values()])


def adam_step(value: Array, grad: Array, m: Array, v: Array, t: int, rate: float) -> Any:
    m, v = 0.9 * m + 0.1 * grad, 0.999 * v + 0.001 * grad**2
    m_hat, v_hat = m / (1 - 0.9**t), v / (1 - 0.999**t)
    return value - rate * m_hat / (np.sqrt(v_hat) + 1e-8), m, v


def adam_step_fault(step: Any) -> str:
    hints = {
        "m": "It is 0.9 of the old m and 0.1 of the gradient. Return m, and not m_hat.",
        "v": "It is 0.999 of the old v and 0.001 of the gradient's square. Return v, not v_hat.",
        "value": "Correct both averages for step t, take the root of v_hat, and step downhill.",
    }
    steps: Any = step, adam_step
    for t, m, v in (1, 0.0, 0.0), (3, 0.2, 0.01):
        arrays = np.array([[1.0, -2.0], [0.5, -4.0], [m, m], [v, v]])
        found, wanted = (f(*arrays.copy(), t, 0.1) for f in steps)
        if np.shape(found) != np.shape(wanted):
            return "Return three arrays: the new value, m and v."
        for name, place in ("m", 1), ("v", 2), ("value", 0):
            if not np.allclose(found[place], wanted[place], rtol=1e-5):
                given = "value = {}, grad = {}, m = {}, v = {}".format(*arrays)
                return (
                    f"With {given}, t = {t} and rate = 0.1,\nthe new {name} should be "
                    f"{wanted[place]}, and not {found[place]}.\n{hints[name]}"
                )
    return ""


UNKNOWN_RUNS = {"A": (1.0, 30.0), "B": (0.2, 0.03), "C": (8.0, 0.03)}  # (scale, rate)


def diagnosis() -> dict[str, str]:
    return {"A": "rate too high", "B": "weights too small", "C": "weights too large"}


def diagnosis_fault(diagnose: Any) -> str:
    hints = {
        "A": "Its activations and gradients start as the healthy run's do. What differs?",
        "B": "Follow its activations from the first layer to the last.",
        "C": "How large can a tanh's output be, and what is its slope there?",
    }
    found, wanted = diagnose(), diagnosis()
    if not isinstance(found, dict) or found.keys() != wanted.keys():
        return 'Return a dict with the keys "A", "B" and "C".'
    if unknown := set(found.values()) - {*wanted.values(), "rate too low"}:
        return f"{unknown.pop()!r} is none of the four causes. Copy their words from the text."
    return next((f"Look again at {k}. {hints[k]}" for k in wanted if found[k] != wanted[k]), "")
