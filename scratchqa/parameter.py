"""An array that a layer learns, with its gradient."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Self

import numpy as np

from scratchqa.backend import Array, array_module, is_array
from scratchqa.utils.errors import ContractError
from scratchqa.utils.gradient_sum import GradientSum

COPIES: ContextVar[dict["Parameter", "Parameter"] | None] = ContextVar("copies", default=None)
"""While one part of a batch runs, its copies of the parameters. See `models/parallel.py`."""


class Parameter:
    """An array that a layer owns, and the gradient that has been added up for it.

    `trainable=False` is for frozen weights and running statistics, which are saved and moved but
    have no gradient: `grad` reads as zeros, and what backward adds to it is discarded.
    `sparse=True` is for tables of which a batch reads few rows: the optimiser then touches only
    the rows that have a gradient.

    The parts of a batch run side by side, and must not write to one array. So each part has a
    gradient and running statistics of its own, which `merge` takes in afterwards.
    """

    def __init__(self, value: Array, *, trainable: bool = True, sparse: bool = False) -> None:
        self._value: Array = value if is_array(value) else np.asarray(value)
        if sparse and not self._value.ndim:
            raise ContractError(
                f"A table is an array with a row for each id, and not the number {value}. Draw "
                "one, as in Embedding(rng.standard_normal((entries, width), np.float32))."
            )
        if trainable and self._value.dtype.kind != "f":
            raise ContractError(
                f"A trainable Parameter holds floats, not {self._value.dtype}: write 1.0 for 1."
            )
        self.trainable = trainable
        self.sparse = sparse
        self._is_constant = False
        self._sum = GradientSum()

    @property
    def value(self) -> Array:
        """The array itself."""
        return self._in_this_part()._value

    @value.setter
    def value(self, value: Array) -> None:
        self._in_this_part()._value = value

    @property
    def grad(self) -> Array:
        """The gradient of the loss with respect to `value`: a dense array of the same shape."""
        return self._gradient().as_dense(self._value)

    @grad.setter
    def grad(self, grad: Array) -> None:
        gradient = self._gradient()
        gradient.dense, gradient.rows = grad, []

    @property
    def is_frozen_table(self) -> bool:
        """Frozen word vectors are large and never change, so they are not copied or saved twice."""
        return self.sparse and not self.trainable

    @property
    def is_constant(self) -> bool:
        """Will it never change? Running statistics are not trainable either, but they do."""
        return self.is_frozen_table or (self._is_constant and not self.trainable)

    def freeze(self) -> Self:
        """Keep the value as it is from now on, so that training need never copy it."""
        self.trainable, self._is_constant = False, True
        return self

    def add_rows(self, ids: Array, d_rows: Array) -> None:
        """Add `d_rows[i]` to the gradient of row `ids[i]`. Repeated ids add up."""
        d_rows = d_rows.reshape(ids.size, *d_rows.shape[ids.ndim :])  # the ids may have any shape
        self._gradient().rows.append((ids.flatten(), d_rows.astype(self._value.dtype)))

    def squared_grad(self) -> Array:
        """The sum of the gradient's squares."""
        grad = self._gradient().as_rows(self._value)[1] if self.sparse else self.grad
        return array_module(grad).vdot(grad, grad)

    def take_grad(self) -> tuple[Array, Array]:
        """Hand the gradient to an optimiser, as (rows, their gradient), and start again at zero."""
        if self.sparse:
            rows, sums, places = self._gradient().as_rows(self._value)
            grad = sums[places]
        else:
            rows, grad = ..., array_module(self._value).asarray(self.grad)  # ... indexes all of it
        self.zero_grad()
        return rows, grad

    def zero_grad(self) -> None:
        """Forget the gradient."""
        self._sum = GradientSum()

    def merge(self, copies: Sequence["Parameter"]) -> None:
        """Add the parts' gradients, in order. Of running statistics, take the parts' mean."""
        if self.trainable:
            for copy in copies:
                self._sum.add(copy._sum)
            return
        xp, values = array_module(self._value), [copy._value for copy in copies]
        if changed := [value for value in values if not xp.array_equal(value, self._value)]:
            self._value = xp.stack(changed).mean(axis=0).astype(self._value.dtype)

    def _in_this_part(self) -> "Parameter":
        """This parameter or, while a part of a batch runs, that part's copy of it."""
        if (copies := COPIES.get()) is None or self.is_constant:
            return self
        if self not in copies:
            value = self._value if self.trainable else self._value.copy()
            copies[self] = Parameter(value, trainable=self.trainable)
        return copies[self]

    def _gradient(self) -> GradientSum:
        """A frozen parameter gives a new sum each time, so nothing that is added to it is kept."""
        return self._in_this_part()._sum if self.trainable else GradientSum()

    def __repr__(self) -> str:
        frozen, sparse = "" if self.trainable else ", frozen", ", sparse" if self.sparse else ""
        return f"Parameter({self.value.dtype}{list(self.value.shape)}{frozen}{sparse})"


def mismatch(parameters: Mapping[str, Parameter], stored: Mapping[str, Array]) -> str:
    """The first way in which stored arrays do not fit these parameters, if there is any."""
    for name in {**parameters, **stored}:
        here = parameters[name].value.shape if name in parameters else "absent"
        there = stored[name].shape if name in stored else "absent"
        if here != there:
            return f"{name} is {there} in the file, but {here} in the layer"
    return ""
