"""An array that a layer learns, with its gradient."""

from collections.abc import Mapping

import numpy as np

from scratchqa.backend import Array, array_module, device_of, is_array
from scratchqa.functions import add_at
from scratchqa.utils.errors import ContractError


class Parameter:
    """An array that a layer owns, and the gradient that has been added up for it.

    `trainable=False` is for frozen tables and running statistics, which are saved and moved but
    have no gradient. `sparse=True` is for tables of which a batch reads few rows: the optimiser
    then touches only the rows that have a gradient.
    """

    def __init__(self, value: Array, *, trainable: bool = True, sparse: bool = False) -> None:
        self.value: Array = value if is_array(value) else np.asarray(value)
        if sparse and not self.value.ndim:
            raise ContractError(
                f"A table is an array with a row for each id, and not the number {value}. Draw "
                "one, as in Embedding(rng.standard_normal((entries, width), np.float32))."
            )
        if trainable and self.value.dtype.kind != "f":
            raise ContractError(
                f"A trainable Parameter holds floats, not {self.value.dtype}: write 1.0 for 1."
            )
        self.trainable = trainable
        self.sparse = sparse
        self._grad: Array = None  # made on first use, so that prediction needs no room for it
        self._rows: list[Array] | None = []  # where gradient was added; None if it may be anywhere

    @property
    def grad(self) -> Array:
        """The gradient of the loss with respect to `value`: a dense array of the same shape."""
        self._rows = None  # whoever holds the array can write to any row
        return self._gradient()

    @grad.setter
    def grad(self, grad: Array) -> None:
        self._grad, self._rows = grad, None

    @property
    def is_frozen_table(self) -> bool:
        """Frozen word vectors are large and never change, so they are not copied or saved twice."""
        return self.sparse and not self.trainable

    def add_rows(self, ids: Array, d_rows: Array) -> None:
        """Add `d_rows[i]` to the gradient of row `ids[i]`. Repeated ids add up."""
        add_at(self._gradient(), ids, d_rows)
        if self._rows is not None:
            self._rows.append(ids)

    def squared_grad(self) -> Array:
        """The sum of the gradient's squares."""
        grad = self._gradient()
        if self.sparse and device_of(grad) == "cpu":
            grad = grad[self._touched()]
        return array_module(grad).vdot(grad, grad)

    def take_grad(self) -> tuple[Array, Array]:
        """Hand the gradient to an optimiser, as (rows, their gradient), and start again at zero."""
        grad = self._gradient()
        if not self.sparse:
            self.zero_grad()
            return ..., grad  # as an index, ... means all of it
        rows, self._rows = self._touched(), []
        d_rows = grad[rows]
        grad[rows] = 0
        return rows, d_rows

    def zero_grad(self) -> None:
        """Forget the gradient."""
        self._grad, self._rows = None, []

    def _touched(self) -> Array:
        """The rows that have a gradient. On a GPU they may repeat: `unique` would wait for it."""
        xp = array_module(self.value)
        if not self._rows:
            return xp.flatnonzero(self._gradient().reshape(len(self.value), -1).any(axis=1))
        rows = xp.concatenate(self._rows)
        return np.unique(rows) if xp is np else rows

    def _gradient(self) -> Array:
        if not self.trainable:
            raise ContractError("This Parameter has trainable=False, so it has no gradient.")
        if self._grad is None:
            self._grad = array_module(self.value).zeros(self.value.shape, self.value.dtype)
        return self._grad

    def __repr__(self) -> str:
        flags = ("" if self.trainable else ", frozen") + (", sparse" if self.sparse else "")
        return f"Parameter({self.value.dtype}{list(self.value.shape)}{flags})"


def mismatch(parameters: Mapping[str, Parameter], stored: Mapping[str, Array]) -> str:
    """The first way in which stored arrays do not fit these parameters, if there is any."""
    for name in {**parameters, **stored}:
        here = parameters[name].value.shape if name in parameters else "absent"
        there = stored[name].shape if name in stored else "absent"
        if here != there:
            return f"{name} is {there} in the file, but {here} in the layer"
    return ""
