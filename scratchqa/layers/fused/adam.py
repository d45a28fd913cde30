"""`Adam`, with all the dense parameters in one array."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from scratchqa.backend import Array, array_module
from scratchqa.optim import Adam, Parameters
from scratchqa.parameter import Parameter
from scratchqa.utils.threads import side_by_side

_BLOCK = 1 << 17  # floats of each array that the CPU takes through all of Adam, in its cache
_ALIGNMENT = 64  # floats


class FusedAdam(Adam):
    """The same steps as `Adam`, and on the CPU to the last bit.

    Each dense parameter's value and gradient become views of two long arrays. A GPU then gets the
    same few calls however many parameters there are.
    """

    def __init__(self, parameters: Parameters, learning_rate: float, **options: Any) -> None:
        super().__init__(parameters, learning_rate, **options)
        self._dense = {n: p for n, p in enumerate(self.parameters) if not p.sparse}
        first = next(iter(self._dense.values())).value
        xp, sizes = array_module(first), [p.value.size for p in self._dense.values()]
        *self._starts, size = np.cumsum([0, *(n + -n % _ALIGNMENT for n in sizes)]).tolist()
        self._flat = [xp.zeros(size, first.dtype) for _ in range(4)]
        step = _BLOCK if xp is np else size
        self._blocks = [slice(start, start + step) for start in range(0, size, step)]
        self._make_views()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()  # a copy of a view is no view of the copied array

    def squared_grad(self) -> Array:
        self._gather()
        if (xp := array_module(grad := self._flat[1])) is np:  # rounded just as `Adam` rounds it
            return sum(side_by_side(Parameter.squared_grad, self.parameters))
        return sum((p.squared_grad() for p in self.parameters if p.sparse), xp.vdot(grad, grad))

    def _move_all(self, scale: Array | None) -> None:
        self._gather()
        side_by_side(partial(self._move_block, scale), self._blocks)
        for index, parameter in enumerate(self.parameters):
            if parameter.sparse:
                self._move(index, scale)

    def _move_block(self, scale: Array | None, block: slice) -> None:
        value, grad, m, v = (x[block] for x in self._flat)
        (beta1, beta2), xp = self.betas, array_module(grad)
        if scale is not None:
            grad *= scale
        if self.weight_decay:
            grad += self.weight_decay * value
        # `Adam._change`, with each intermediate result written over the gradient.
        root_v_correction = math.sqrt(1 - beta2**self.steps)
        m *= beta1
        m += (1 - beta1) * grad
        grad *= grad
        grad *= 1 - beta2
        v *= beta2
        v += grad
        xp.sqrt(v, out=grad)
        grad += self.epsilon * root_v_correction
        xp.divide(m, grad, out=grad)
        grad *= self.learning_rate * root_v_correction / (1 - beta1**self.steps)
        value -= grad
        grad[...] = 0

    def _make_views(self) -> None:
        value, grad, m, v = self._flat
        self._views = list(zip(self._cut(value), self._cut(grad)))
        for index, own_m, own_v in zip(self._dense, self._cut(m), self._cut(v)):
            self.m[index], self.v[index] = own_m, own_v
        self.memory = [*self.m, *self.v]
        self._gather()

    def _gather(self) -> None:
        """Take in any value or gradient that has been replaced, as `load` and `zero_grad` do."""
        for parameter, (value, grad) in zip(self._dense.values(), self._views):
            if parameter.value is not value:
                value[...], parameter.value = parameter.value, value
            if parameter.grad is not grad:
                grad[...], parameter.grad = parameter.grad, grad

    def _cut(self, flat: Array) -> Iterator[Array]:
        for parameter, start in zip(self._dense.values(), self._starts):
            yield flat[start : start + parameter.value.size].reshape(parameter.value.shape)
