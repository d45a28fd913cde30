"""Optimisers: they turn the gradients that backward has added up into a step downhill."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from scratchqa.backend import Array, array_module
from scratchqa.layer import Parameter


class Optimizer(ABC):
    """What all optimisers share. `step` uses the gradients up, so they need no zeroing.

    clip: if the norm of all gradients together is larger, they are scaled down to it.
    weight_decay: adds `weight_decay / 2 * |value|^2` to the loss, after clipping.

    Of a sparse parameter, only the rows with a gradient move, decay or gather momentum.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter] | Iterable[Parameter],
        learning_rate: float,
        weight_decay: float,
        clip: float | None,
    ) -> None:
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
        scale = _shrinkage(self.squared_grad(), self.clip) if self.clip else None
        for index, parameter in enumerate(self.parameters):
            rows, grad = parameter.take_grad()
            if scale is not None:
                grad *= scale
            if self.weight_decay:
                grad += self.weight_decay * parameter.value[rows]
            parameter.value[rows] -= self._change(index, rows, grad)

    def squared_grad(self) -> Array:
        """The squared norm of all gradients together."""
        return sum(parameter.squared_grad() for parameter in self.parameters)

    @abstractmethod
    def _change(self, index: int, rows: Array, grad: Array) -> Array:
        """What to subtract from these rows of parameter number `index`."""

    def _zeros(self) -> list[Array]:
        zeros = [array_module(p.value).zeros(p.value.shape, p.value.dtype) for p in self.parameters]
        self.memory += zeros
        return zeros


class SGD(Optimizer):
    """velocity = momentum * velocity + grad;  value -= learning_rate * velocity."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter] | Iterable[Parameter],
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
    """value -= learning_rate * mean / (sqrt(mean_square) + epsilon)   (Kingma and Ba 2015).

    `mean` and `mean_square` are moving averages of the gradient and of its square, so each entry
    moves at about the learning rate, whatever the size of its gradient.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter] | Iterable[Parameter],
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
        self._sums = self._zeros()
        self._square_sums = self._zeros()

    def _change(self, index: int, rows: Array, grad: Array) -> Array:
        beta1, beta2 = self.betas
        total = _decay_and_add(self._sums[index], rows, beta1, grad)
        square_total = _decay_and_add(self._square_sums[index], rows, beta2, grad * grad)
        # A decaying sum becomes an average when divided by its weights, 1 + beta + beta^2 + ...
        # Those are plain numbers, so they are applied to the rate and not to whole arrays.
        weight = (1 - beta1**self.steps) / (1 - beta1)
        root_weight = math.sqrt((1 - beta2**self.steps) / (1 - beta2))
        spread = array_module(grad).sqrt(square_total) + self.epsilon * root_weight
        return total / spread * (self.learning_rate * root_weight / weight)


def _decay_and_add(state: Array, rows: Array, decay: float, new: Array) -> Array:
    """state[rows] = decay * state[rows] + new. Returns those rows."""
    part = state[rows]  # a view of a dense parameter's state, but a copy of a sparse one's rows
    part *= decay
    part += new
    state[rows] = part
    return part


def _shrinkage(squares: Array, limit: float) -> Array:
    """The factor that brings a norm down to the limit, given its square."""
    xp = array_module(squares)
    return limit / xp.maximum(xp.sqrt(squares), limit)  # `if norm > limit` would wait for a GPU
