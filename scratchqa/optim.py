"""Optimisers: they turn the gradients that backward has added up into a step downhill."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from scratchqa.backend import Array, array_module, device_of
from scratchqa.layer import Layer, Parameter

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
        given = parameters.values() if isinstance(parameters, Mapping) else parameters
        self.parameters = [parameter for parameter in given if parameter.trainable]
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.clip = clip
        self.steps = 0
        self.memory: list[Array] = []  # all the arrays that it keeps from step to step

    def step(self) -> None:
        """Move every parameter once."""
        self.steps += 1
        self._move_all(_shrinkage(self.squared_grad(), self.clip) if self.clip else None)

    def zero_grad(self) -> None:
        """Forget the gradients without taking a step."""
        for parameter in self.parameters:
            parameter.zero_grad()

    def squared_grad(self) -> Array:
        """The squared norm of all gradients together."""
        return sum(parameter.squared_grad() for parameter in self.parameters)

    def _move_all(self, scale: Array | None) -> None:
        for index in range(len(self.parameters)):
            self._move(index, scale)

    def _move(self, index: int, scale: Array | None) -> None:
        parameter = self.parameters[index]
        rows, grad = parameter.take_grad()
        if scale is not None:
            grad *= scale
        if self.weight_decay:
            self._decay(parameter, rows, grad)
        parameter.value[rows] -= self._change(index, rows, grad)

    @abstractmethod
    def _change(self, index: int, rows: Array, grad: Array) -> Array:
        """What to subtract from these rows of parameter number `index`."""

    def _decay(self, parameter: Parameter, rows: Array, grad: Array) -> None:
        grad += self.weight_decay * parameter.value[rows]

    def _zeros(self) -> list[Array]:
        zeros = [array_module(p.value).zeros(p.value.shape, p.value.dtype) for p in self.parameters]
        self.memory += zeros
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
        self._velocities = self._zeros()

    def _change(self, index: int, rows: Array, grad: Array) -> Array:
        return self.learning_rate * _decay_and_add(
            self._velocities[index], rows, self.momentum, grad
        )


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
        self.m = self._zeros()
        self.v = self._zeros()

    def _change(self, index: int, rows: Array, grad: Array) -> Array:
        (beta1, beta2), t = self.betas, self.steps
        v = _decay_and_add(self.v[index], rows, beta2, (1 - beta2) * (grad * grad))
        grad *= 1 - beta1
        m = _decay_and_add(self.m[index], rows, beta1, grad)
        # The bias corrections are plain numbers, so they are applied to the rate and to epsilon,
        # and m_hat and v_hat are never made.
        m_correction, root_v_correction = 1 - beta1**t, math.sqrt(1 - beta2**t)
        rate = self.learning_rate * root_v_correction / m_correction
        return m / (array_module(grad).sqrt(v) + self.epsilon * root_v_correction) * rate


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
