"""Optimisers: they turn the gradients that backward has added up into a step downhill."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from scratchqa.backend import Array, array_module, device_of, to_device
from scratchqa.layer import Layer, Parameter
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import read_arrays, save_arrays
from scratchqa.utils.threads import in_threads

Parameters: TypeAlias = Layer | Mapping[str, Parameter] | Iterable[Parameter]


class Optimizer(ABC):
    """What all optimisers share. `step` uses the gradients up, so they need no zeroing.

    clip: if the norm of all gradients together is larger, they are scaled down to it.
    weight_decay: adds `weight_decay / 2 * |value|^2` to the loss, after clipping.

    Of a sparse parameter, only the rows with a gradient move, decay or gather momentum.
    """

    lr = property(  # PyTorch's name, which would otherwise be set to no effect
        lambda self: self.learning_rate, lambda self, rate: setattr(self, "learning_rate", rate)
    )

    def __init__(
        self,
        parameters: Parameters,
        learning_rate: float,
        weight_decay: float,
        clip: float | None,
    ) -> None:
        if isinstance(parameters, Layer):
            parameters = parameters.parameters()
        named = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters)
        self.parameters = {str(name): p for name, p in named if p.trainable}
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.clip = clip
        self.steps = 0
        self._memory: dict[str, Array] = {}  # all the arrays that it keeps from step to step

    def step(self, squared_grad: Array = None) -> None:
        """Move every parameter once. A caller that has the squared norm may pass it in."""
        self.steps += 1
        scale = None
        if self.clip:
            squares = self.squared_grad() if squared_grad is None else squared_grad
            scale = _shrinkage(squares, self.clip)
        in_threads(partial(self._move, scale), self.parameters)

    def zero_grad(self) -> None:
        """Forget the gradients without taking a step."""
        for parameter in self.parameters.values():
            parameter.zero_grad()

    def squared_grad(self) -> Array:
        """The squared norm of all gradients together."""
        return sum(parameter.squared_grad() for parameter in self.parameters.values())

    def state(self) -> dict[str, Array]:
        """What it has gathered from the steps so far, by name, and its learning rate."""
        numbers = {"steps": np.array(self.steps), "learning_rate": np.array(self.learning_rate)}
        return numbers | self._memory

    def restore(self, state: Mapping[str, Array]) -> None:
        """Go on from the `state` of an optimiser of the same kind, for the same parameters."""
        shapes, given = ({(k, x.shape) for k, x in s.items()} for s in (self.state(), state))
        if shapes != given:
            raise InputError(
                f"The saved state does not fit this {type(self).__name__}: they differ in "
                f"{min(shapes ^ given)[0]}. Build the optimiser as the saved one was built."
            )
        self.steps, self.learning_rate = int(state["steps"]), float(state["learning_rate"])
        for name, array in self._memory.items():
            array[...] = to_device(state[name], device_of(array))

    def save(self, path: str | Path) -> None:
        """Write the state to one safetensors file."""
        save_arrays(Path(path), self.state())

    def load(self, path: str | Path) -> Self:
        """Take the state from a file that `save` has written."""
        self.restore(read_arrays(Path(path)))
        return self

    def _move(self, scale: Array | None, name: str) -> None:
        parameter = self.parameters[name]
        if not parameter.trainable:  # frozen later: momentum and decay would still move it
            return
        rows, grad = parameter.take_grad()
        if scale is not None:
            grad *= scale
        if self.weight_decay:
            self._decay(parameter, rows, grad)
        parameter.value[rows] -= self._change(name, rows, grad)

    @abstractmethod
    def _change(self, name: str, rows: Array, grad: Array) -> Array:
        """What to subtract from these rows of the named parameter."""

    def _decay(self, parameter: Parameter, rows: Array, grad: Array) -> None:
        grad += self.weight_decay * parameter.value[rows]

    def _zeros(self, kind: str) -> dict[str, Array]:
        """An array for each parameter, which is part of the state."""
        values = {name: parameter.value for name, parameter in self.parameters.items()}
        zeros = {name: array_module(x).zeros(x.shape, x.dtype) for name, x in values.items()}
        self._memory |= {f"{kind}.{name}": x for name, x in zeros.items()}
        return zeros


class SGD(Optimizer):
    """velocity = momentum * velocity + grad;  value -= learning_rate * velocity."""

    def __init__(
        self,
        parameters: Parameters,
        learning_rate: float,
        *,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
        clip: float | None = None,
    ) -> None:
        super().__init__(parameters, learning_rate, weight_decay, clip)
        self.momentum = momentum
        self.velocity = self._zeros("velocity")

    def _change(self, name: str, rows: Array, grad: Array) -> Array:
        return self.learning_rate * _decay_and_add(self.velocity[name], rows, self.momentum, grad)


class Adam(Optimizer):
    """Adam (Kingma and Ba 2015). At step t, for each entry with gradient g:

        m = beta1 m + (1 - beta1) g           a moving average of the gradient
        v = beta2 v + (1 - beta2) g^2         and of its square
        m_hat = m / (1 - beta1^t)             the bias correction: both averages start at zero,
        v_hat = v / (1 - beta2^t)             and would be too small in the first steps
        value -= learning_rate m_hat / (sqrt(v_hat) + epsilon)

    So each entry moves at about the learning rate, whatever the size of its gradient.
    """

    def __init__(
        self,
        parameters: Parameters,
        learning_rate: float = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
        weight_decay: float = 0.0,
        clip: float | None = None,
    ) -> None:
        super().__init__(parameters, learning_rate, weight_decay, clip)
        self.betas = betas
        self.epsilon = epsilon
        self.m = self._zeros("m")
        self.v = self._zeros("v")

    def _change(self, name: str, rows: Array, grad: Array) -> Array:
        (beta1, beta2), t = self.betas, self.steps
        m = _decay_and_add(self.m[name], rows, beta1, (1 - beta1) * grad)
        grad *= grad
        grad *= 1 - beta2
        v = _decay_and_add(self.v[name], rows, beta2, grad)
        # The bias corrections are plain numbers, so they are applied to the rate and to epsilon,
        # and m_hat and v_hat are never made. The change is written over the gradient.
        m_correction, root_v_correction = 1 - beta1**t, math.sqrt(1 - beta2**t)
        xp = array_module(grad)
        change = xp.sqrt(v, out=grad)
        change += self.epsilon * root_v_correction
        xp.divide(m, change, out=change)
        change *= self.learning_rate * root_v_correction / m_correction
        return change


class AdamW(Adam):
    """Adam with decoupled weight decay (Loshchilov and Hutter 2019).

    Adam divides the decay by sqrt(v_hat) along with the gradient, so weights with large gradients
    hardly decay. Here all shrink alike, before the step: value *= 1 - learning_rate weight_decay.
    """

    def _decay(self, parameter: Parameter, rows: Array, grad: Array) -> None:
        parameter.value[rows] *= 1 - self.learning_rate * self.weight_decay


def warm_up_and_decay(progress: float, warm_up: float) -> float:
    """The share of the full learning rate to use when this share of training is done.

    It rises in a straight line from 0 to 1 at `warm_up`, and falls in another to 0 at the end.
    Adam's first steps are of full size however noisy the gradient, and without the warm-up they
    can undo what a pretrained model knows.
    """
    return progress / warm_up if progress < warm_up else (1 - progress) / (1 - warm_up)


def _decay_and_add(state: Array, rows: Array, decay: float, new: Array) -> Array:
    """state[rows] = decay * state[rows] + new. Returns those rows."""
    part = state[rows]  # a view of a dense parameter's state, but a copy of a sparse one's rows
    part *= decay
    part += new
    if rows is not ...:
        state[rows] = part
    return part


def _shrinkage(squares: Array, limit: float) -> Array | None:
    """The factor that brings a norm down to the limit, given its square. None means 1."""
    xp, on_cpu = array_module(squares), device_of(squares) == "cpu"
    if on_cpu and squares <= limit**2:  # a GPU would have to be waited for
        return None
    return limit / xp.maximum(xp.sqrt(squares), limit)
