"""The exercise in which a learner writes autograd."""

from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import Compare, Linear, Tanh


class Tape:
    def __init__(self) -> None:
        self.values: list[Array] = []
        self.steps: list[Any] = []

    def leaf(self, value: Array) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def apply(self, layer: Layer, *inputs: int) -> int:
        y, back = layer(*(self.values[node] for node in inputs))
        self.steps.append((inputs, output := self.leaf(y), back))
        return output

    def backward(self, last: int, d_last: Array) -> dict[int, Array]:
        grads = {last: d_last}
        for inputs, output, back in reversed(self.steps):
            if output in grads:
                d_inputs = back(grads[output])
                for node, d_x in zip(inputs, d_inputs if len(inputs) > 1 else [d_inputs]):
                    if d_x is not None:
                        grads[node] = grads[node] + d_x if node in grads else d_x
        return grads


class _Add(Layer):
    def forward(self, a: Array, b: Array) -> tuple[Array, None]:
        return a + b, None

    def backward(self, saved: None, d_y: Array) -> tuple[Array, Array]:
        return d_y, d_y


class _Scale(Layer):
    def forward(self, x: Array, count: Array) -> tuple[Array, Array]:
        return x * count, count

    def backward(self, count: Array, d_y: Array) -> tuple[Array, None]:
        return d_y * count, None


def _unused(t: Any, x: int, dense: Layer) -> Any:
    t.apply(dense, x)
    return t.apply(Tanh(), x)


def _without_gradient(t: Any, x: int, _: Layer) -> Any:
    count = t.leaf(np.array(2))
    return t.apply(_Scale(), t.apply(_Scale(), x, count), count)


def _shared_gradient(t: Any, x: int, dense: Layer) -> Any:
    h = t.apply(dense, x)
    return t.apply(_Add(), t.apply(_Add(), h, x), x)


_GRAPHS = {
    "two layers in a row. Visit the steps last to first": (
        lambda t, x, dense: t.apply(Tanh(), t.apply(dense, x))
    ),
    "a value that is used twice. Its gradients add": (
        lambda t, x, dense: t.apply(Compare(), t.apply(dense, x), x)
    ),
    "a step whose output is not used. Skip it": _unused,
    "an input whose gradient is None. Leave it out": _without_gradient,
    "a layer that hands one array to two inputs. Add with +, as += changes both": _shared_gradient,
}


def tape_fault(own: Any) -> str:
    for case, graph in _GRAPHS.items():
        results = []
        for kind in (Tape, own):
            tape, rng = kind(), np.random.default_rng(0)
            x, dense = tape.leaf(rng.normal(size=(3, 2))), Linear(2, 2, rng)
            try:
                last = graph(tape, x, dense)
                grads = tape.backward(last, rng.normal(size=tape.values[last].shape))
                results.append(np.vstack([grads[x], dense.weight.grad]))
            except NotImplementedError:
                raise
            except Exception as error:
                return f"It raises {error!r} on {case}."
        if not np.allclose(results[0], results[1], atol=1e-6):
            return f"It gives the wrong gradient for {case}."
    return ""
