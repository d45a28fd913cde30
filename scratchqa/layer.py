"""What every layer is: a forward pass, a backward pass, and parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np

from scratchqa.backend import device_of, to_device
from scratchqa.parameter import Parameter as Parameter
from scratchqa.parameter import mismatch
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils.error_hints import note_on
from scratchqa.utils.errors import ContractError, InputError
from scratchqa.utils.files import read_arrays, save_arrays
from scratchqa.utils.nests import children, in_floats, walk

Backward: TypeAlias = Callable[[Any], Any]
"""A layer's `backward`, bound to what one call saved: output gradient in, input gradient out."""

Case: TypeAlias = tuple["Layer", tuple[Any, ...]]
"""A layer, and inputs to call it with."""

REPLACEMENTS: ContextVar[Mapping[type, Callable[..., Any]]] = ContextVar("replacements")
"""While a model is built with layers of yours: what to build in the place of each of ours."""

_FORWARD_ONLY = ContextVar("forward only", default=False)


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
    row_wise = False
    """True if the layer works on rows, whatever their sequences. It then takes a Ragged too."""

    float_inputs: tuple[int, ...] = ()
    """The places of the inputs that must be floats. Whole numbers there are made float64."""

    forward: Callable[..., tuple[Any, Any]]
    backward: Callable[..., Any]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        """A new layer of this class; or of yours, where `--layers` has one of the same name."""
        if build := REPLACEMENTS.get({}).get(cls):
            own: Self = build(*arguments, **options)
            return own
        return super().__new__(cls)

    def __init__(self) -> None:
        """Unless a subclass says otherwise, a layer takes no arguments."""

    def __call__(self, *inputs: Any) -> tuple[Any, Backward]:
        """Run forward. Returns the output, and backward bound to what this call saved."""
        if self.row_wise and any(isinstance(x, Ragged) for x in inputs):
            return self._on_rows(*inputs)
        if floats := self.float_inputs:
            inputs = tuple(in_floats(x) if n in floats else x for n, x in enumerate(inputs))
        try:
            result = self.forward(*inputs)
        except Exception as error:
            note_on(error, type(self).__name__, inputs)
            raise
        if type(result) is not tuple or len(result) != 2:
            found = f"{len(result)} values" if type(result) is tuple else type(result).__name__
            raise ContractError(
                f"{type(self).__name__}.forward must return a pair, the output and what backward "
                f"will need, but it returned {found}. Write 'return y, saved', or "
                "'return y, None' if backward needs nothing."
            )
        output, saved = result
        if _FORWARD_ONLY.get():
            return output, _no_backward  # and `saved` is freed
        back = partial(self.backward, saved)
        return output, partial(_in_floats, back) if floats else back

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

    def save(self, path: str | Path) -> None:
        """Write every parameter to one safetensors file."""
        save_arrays(Path(path), {name: p.value for name, p in self.parameters().items()})

    def load(self, path: str | Path) -> Self:
        """Take the parameters from a file that a layer of the same form has saved."""
        stored, own = read_arrays(Path(path)), self.parameters()
        if difference := mismatch(own, stored):
            raise InputError(f"{path}: {difference}. Build the layer as the saved one was built.")
        for name, parameter in own.items():
            parameter.value = to_device(stored[name], device_of(parameter.value))
            parameter.zero_grad()
        return self

    def _on_rows(self, *inputs: Any) -> tuple[Any, Backward]:
        """Run both passes on the rows of Ragged inputs, and give the results their lengths."""
        sequences = next(x for x in inputs if isinstance(x, Ragged))
        y, back = self(*map(values_of, inputs))

        def like(x: Any, d_x: Any) -> Any:
            return x.like(d_x) if isinstance(x, Ragged) and d_x is not None else d_x

        def backward(d_y: Ragged) -> Any:
            d_x = back(values_of(d_y))
            return like(inputs[0], d_x) if len(inputs) == 1 else tuple(map(like, inputs, d_x))

        is_loss = not y.ndim  # one number for all the rows
        return y if is_loss else sequences.like(y), backward

    def _parts(self) -> Iterator[tuple[str, Any]]:
        """What the layer holds, by path. A shared part is met under its first path."""

        def inside(item: Any) -> Iterable[tuple[Any, Any]]:
            parts = children(vars(item) if isinstance(item, Layer) else item)
            return [part for part in parts if isinstance(part[1], _WALKED)]

        return ((".".join(map(str, keys)), x) for keys, x in walk(self, inside, set()) if keys)


@contextmanager
def forward_only() -> Iterator[None]:
    """Inside this block, a call keeps nothing for backward. So memory does not grow with depth."""
    token = _FORWARD_ONLY.set(True)
    try:
        yield
    finally:
        _FORWARD_ONLY.reset(token)


def _no_backward(d_output: Any) -> NoReturn:
    raise ContractError("This call was made in prediction, and kept nothing for backward.")


def _in_floats(back: Backward, d_output: Any) -> Any:
    return back(in_floats(d_output))


_WALKED = Layer, Parameter, dict, list, tuple
