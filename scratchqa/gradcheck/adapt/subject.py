"""The subject of a check: a float64 copy of a layer and its inputs, in one mode."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, array_module
from scratchqa.gradcheck.adapt import return_values
from scratchqa.gradcheck.adapt.adapter import Adapter, input_names
from scratchqa.gradcheck.adapt.snapshots import Snapshot, changed, external_generators, snapshots_of
from scratchqa.gradcheck.report import Floats
from scratchqa.layer import Backward, Layer, Parameter
from scratchqa.utils import nests
from scratchqa.utils.errors import ContractError, InputError, unknown_name


class Scope(NamedTuple):
    """What to check, and how closely: the options of `check_gradients`."""

    term: int | None = None
    parameters: Sequence[str] | None = None
    wrt: Sequence[int | str] | None = None
    rtol: float | None = None
    atol: float | None = None
    seed: int = 0
    other_points: bool = True  # whether to check at other points than the given one


EVERYTHING = Scope()
STREAM = 0, 4  # a seed for the checker's own draws, which a user's inputs will not share


class Subject:
    """A private copy of a layer and its inputs, which can be run again and again from one state.

    `tensors` holds the live arrays to be checked, by name: change one, and `output` changes.
    """

    def __init__(
        self, layer: Layer, inputs: Sequence[Any], training: bool, scope: Scope = EVERYTHING
    ) -> None:
        self.layer, self.scope = _float64_copy(layer).train(training), scope
        self.is_adapted = isinstance(layer, Adapter)  # code that is no Layer of the user's
        self.coarse = False  # whether it computes in float32, whatever it is given
        self.passes = 0  # forward or backward, that it has run
        self.atol = scope.atol  # unless it is given, it is lowered where all slopes are tiny
        copies = [nests.mapped(nests.promoted, copy.deepcopy(x)) for x in inputs]
        self.inputs = dict(zip(input_names(layer, len(inputs)), copies))
        self.wrt = _picked(list(self.inputs), scope.wrt) if scope.parameters is None else []
        if isinstance(self.layer, Adapter) and scope.wrt is not None:
            self.layer.wrt = [list(self.inputs).index(name) for name in self.wrt]

        # A parameter goes by its path, unless an input has that name already.
        self.parameters = {
            f"self.{path}" if path in self.inputs else path: parameter
            for path, parameter in _chosen(self.layer, scope.parameters).items()
        }
        found = (a for name in self.wrt for a in nests.arrays(self.inputs[name], name, data=False))
        self.tensors: dict[str, Array] = {name: x for name, x in found if nests.is_float(x)}
        for name, parameter in self.parameters.items():
            self.tensors.update(nests.arrays(parameter.value, name))

        passes = [getattr(layer, name, None) for name in ("forward", "code", "derivative", "f")]
        modules = {type(part).__module__ for part in (layer, *layer.sublayers().values())}
        ours = not self.is_adapted and all(module.startswith("scratchqa.") for module in modules)
        self.layer_state: list[Snapshot] = []
        if not ours:  # the library's layers hold their own generators
            self.layer_state += external_generators(passes)
        if not self.is_adapted:
            self.layer_state += snapshots_of(self.layer, "self")
        self.input_state = [s for name, x in self.inputs.items() for s in snapshots_of(x, name)]
        self.first_output, _ = self._forward()
        self.changed_by_forward = changed(self.layer_state + self.input_state)
        self.optional = self._optional()
        self.upstream: Any = None

    def draw_upstream(self, rng: np.random.Generator) -> None:
        """Draw the gradient of the output. With all ones, softmax would hide every mistake."""

        def draw(y: Array, wanted: bool = True) -> Array:
            d_y = rng.normal(size=y.shape) if self.takes_upstream else np.ones(y.shape)
            if not nests.is_float(y):
                return None
            d_y = array_module(y).asarray(d_y if wanted else 0 * d_y)
            return d_y.view(np.matrix) if self.is_adapted and isinstance(y, np.matrix) else d_y

        y, term = self.first_output, self.scope.term
        if term is None:
            self.upstream = nests.mapped(draw, y)
            return
        if not isinstance(y, tuple) or not -len(y) <= term < len(y):
            raise InputError(f"There is no term {term}: the output is {nests.describe(y)}.")
        terms = list(nests.mapped(lambda part: draw(part, wanted=False), y))
        terms[term] = nests.mapped(draw, y[term])
        self.upstream = getattr(y, "_make", tuple)(terms)

    @property
    def takes_upstream(self) -> bool:
        """False for a loss whose upstream gradient is always 1."""
        return getattr(self.layer, "takes_upstream", True)

    def rewind(self) -> None:
        """Undo what a forward pass does to generators and running statistics."""
        for snapshot in self.changed_by_forward:
            snapshot.restore()

    def output(self) -> Floats:
        """Run forward from the first state. Returns all its floats as one vector."""
        self.rewind()
        y: Floats = nests.flattened(self._forward()[0]).astype(float, copy=False)
        return y

    def gradients(
        self, upstream: Any = None, between: Callable[[], object] = lambda: None
    ) -> dict[str, Floats]:
        """Run forward, then `between`, then backward. Returns the gradients that it gives."""
        if upstream is None:
            upstream = nests.mapped(nests.promoted, self.upstream)
        self.rewind()
        self.layer.zero_grad()
        self.last_output, back = self._forward()
        between()
        self.passes += 1
        returned = back(upstream)
        if self.scope.wrt is not None and isinstance(returned, tuple) and len(self.inputs) > 1:
            unwanted = [n for n, name in enumerate(self.inputs) if name not in self.wrt]
            returned = tuple(None if n in unwanted else d_x for n, d_x in enumerate(returned))
        found = return_values.input_gradients(
            self.inputs, returned, self.optional, not self.is_adapted
        )
        for name, parameter in self.parameters.items():
            found[name] = return_values.gradient(name, parameter.value, parameter.grad)
        return {name: found[name] for name in self.tensors if name in found}

    @contextmanager
    def holding(self, values: dict[str, Array]) -> Iterator[None]:
        """Inside this block, the named tensors have these values. Afterwards all are as before."""
        before = {name: x.copy() for name, x in self.tensors.items()}
        try:
            self.put(values)
            yield
        finally:
            self.put(before)

    def put(self, values: dict[str, Array]) -> None:
        for name, x in values.items():
            self.tensors[name][...] = array_module(self.tensors[name]).asarray(x)

    def _forward(self) -> tuple[Any, Backward]:
        self.passes += 1
        self.whole_output, back = self.layer(*self.inputs.values())
        if getattr(self.layer, "has_metrics", True):
            return return_values.without_metrics(self.whole_output), back
        return self.whole_output, back

    def _optional(self) -> list[str]:
        """The inputs for which backward may return None.

        For a Layer, those are a loss's targets, masks, dicts, and inputs that `wrt` leaves out.
        """
        if self.is_adapted:
            return list(self.inputs)
        is_loss = all(y.ndim == 0 for _, y in nests.arrays(self.first_output))
        optional = []
        for position, (name, x) in enumerate(self.inputs.items()):
            is_target_or_mask = position > 0 and (is_loss or _is_mask(x))
            is_left_out = self.scope.wrt and name not in self.wrt
            if is_target_or_mask or is_left_out or isinstance(x, dict):
                optional.append(name)
        return optional


def _is_mask(x: Any) -> bool:
    return bool(np.isin(nests.flattened(x), (0, 1)).all())


def _float64_copy(layer: Layer) -> Layer:
    for method in ("forward", "backward"):
        if not hasattr(layer, method):
            raise ContractError(f"{type(layer).__name__} has no method named {method}.")
    # An adapter's code is not copied: if it is a method, it would take its whole object along.
    shared = {id(x): x for x in vars(layer).values() if not isinstance(x, Parameter)}
    layer = copy.deepcopy(layer, shared if isinstance(layer, Adapter) else None)
    for parameter in layer.parameters().values():
        parameter.value = nests.promoted(parameter.value)
        parameter.zero_grad()
    return layer


def _picked(names: list[str], wrt: Sequence[int | str] | None) -> list[str]:
    """The names of the inputs at these positions or of these names, or all of them."""
    if wrt is None:
        return names
    known: dict[Any, str] = {name: name for name in names}
    known |= {n: names[n] for n in range(-len(names), len(names))}
    wanted = [wrt] if isinstance(wrt, int | str) else wrt
    for key in wanted:
        if key not in known:
            raise unknown_name("input", str(key), [*names, *map(str, range(len(names)))])
    return [known[key] for key in wanted]


def _chosen(layer: Layer, prefixes: Sequence[str] | None) -> dict[str, Parameter]:
    """The trainable parameters at or under the given paths, or all of them."""
    trainable = {path: p for path, p in layer.parameters().items() if p.trainable}
    if prefixes is None:
        return trainable
    if isinstance(prefixes, str):
        prefixes = [prefixes]
    chosen: dict[str, Parameter] = {}
    for prefix in prefixes:
        stem = prefix.removesuffix(".") + "."
        under = {path: p for path, p in trainable.items() if f"{path}.".startswith(stem)}
        if not under:
            raise unknown_name("trainable parameter", prefix, trainable)
        chosen |= under
    return chosen
