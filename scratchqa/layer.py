"""What every layer is made of: `Parameter` and `Layer`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np

from scratchqa.backend import Array, add_at, array_module, device_of, is_array, to_device
from scratchqa.errors import ContractError

Backward: TypeAlias = Callable[[Any], Any]
"""A layer's `backward`, bound to what one call saved: output gradient in, input gradient out."""

Case: TypeAlias = tuple["Layer", tuple[Any, ...]]
"""A layer, and inputs to call it with."""


class Parameter:
    """An array that a layer owns, and the gradient that has been added up for it.

    `trainable=False` is for frozen tables and running statistics, which are saved and moved but
    have no gradient. `sparse=True` is for tables of which a batch reads few rows: the optimiser
    then touches only the rows that have a gradient.
    """

    def __init__(self, value: Array, *, trainable: bool = True, sparse: bool = False) -> None:
        self.value: Array = value if is_array(value) else np.asarray(value)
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


class Layer:
    """A function with a hand-written derivative. A subclass writes two methods:

        forward(*inputs)          -> (output, saved)
        backward(saved, d_output) -> d_input, after adding to its parameters' `.grad`

    Nothing about a call is kept on the layer, so one layer can serve twice before either
    backward pass runs. Several outputs are a tuple, and so are their gradients. For several
    inputs, `backward` returns a tuple in their order, with None for an integer input.

    Parameters and sub-layers are found among the attributes, in lists and dicts too.
    """

    training = True

    forward: Callable[..., tuple[Any, Any]]
    backward: Callable[..., Any]

    def __call__(self, *inputs: Any) -> tuple[Any, Backward]:
        """Run forward. Returns the output, and backward bound to what this call saved."""
        result = self.forward(*inputs)
        if type(result) is not tuple or len(result) != 2:
            found = f"{len(result)} values" if type(result) is tuple else type(result).__name__
            raise ContractError(
                f"{type(self).__name__}.forward must return a pair, the output and what backward "
                f"will need, but it returned {found}. Write 'return y, saved', or "
                "'return y, None' if backward needs nothing."
            )
        output, saved = result
        return output, partial(self.backward, saved)

    @classmethod
    def example(cls, rng: np.random.Generator) -> Case:
        """A small layer and a tuple of inputs for it, which the checks are run on.

        Draw sizes with `rng.integers` and values with `rng.normal`, so that each seed tries
        other shapes.
        """
        raise ContractError(
            f"{cls.__name__} has no example to be checked on. Add one like this:\n\n"
            "    @classmethod\n"
            "    def example(cls, rng):\n"
            "        rows, width = rng.integers(1, 5, size=2)\n"
            "        return cls(...), (rng.normal(size=(rows, width)),)"
        )

    def parameters(self) -> dict[str, Parameter]:
        """Every parameter, frozen ones too, by its path: "block.convs.0.weight"."""
        return {path: part for path, part in self._parts() if isinstance(part, Parameter)}

    def sublayers(self) -> dict[str, "Layer"]:
        """Every layer inside this one, at any depth, by its path."""
        return {path: part for path, part in self._parts() if isinstance(part, Layer)}

    def zero_grad(self) -> None:
        """Forget the gradients of all parameters."""
        for parameter in self.parameters().values():
            parameter.zero_grad()

    def train(self, training: bool = True) -> Self:
        """Switch this layer, and all inside it, to training."""
        self.training = training
        for layer in self.sublayers().values():
            layer.training = training
        return self

    def eval(self) -> Self:
        """Switch to prediction: no dropout, and running statistics stand still."""
        return self.train(False)

    def to(self, device: str) -> Self:
        """Move the parameters to "cpu" or "cuda". Their gradients start again at zero."""
        for parameter in self.parameters().values():
            parameter.value = to_device(parameter.value, device)
            parameter.zero_grad()
        return self

    def _parts(self) -> Iterator[tuple[str, "Layer | Parameter"]]:
        return _walk(vars(self), "", seen={id(self)})


def _walk(holder: Any, prefix: str, seen: set[int]) -> Iterator[tuple[str, Layer | Parameter]]:
    """The layers and parameters in a dict or a list. A shared one is met under its first path."""
    for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(item, Layer | Parameter | dict | list | tuple) and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, Layer | Parameter):
                yield f"{prefix}{key}", item
            if not isinstance(item, Parameter):
                inside = vars(item) if isinstance(item, Layer) else item
                yield from _walk(inside, f"{prefix}{key}.", seen)
