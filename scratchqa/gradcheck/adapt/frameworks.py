"""PyTorch and JAX: the framework runs the user's backward pass. Neither is imported from here.

A complex array is checked as its real and imaginary parts, which lie on one more axis. The
framework itself joins and splits them, so its own convention for complex gradients applies.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from scratchqa.gradcheck.adapt.adapter import Adapter
from scratchqa.gradcheck.adapt.return_values import check_digits, has_gradient
from scratchqa.gradcheck.report import NOT_CHECKED
from scratchqa.utils import nests
from scratchqa.utils.errors import ContractError, InputError


def framework_of(x: Any) -> str | None:
    """The name "torch" or "jax", if x is one of that library's arrays."""
    for name, kind in (("torch", "Tensor"), ("jax", "Array")):
        if name in sys.modules and isinstance(x, getattr(sys.modules[name], kind)):
            return None if str(x.dtype).startswith("key") else name  # a random key is no array
    return None


def as_inputs(nest: Any) -> Any:
    """NumPy's arrays for a framework's, and a dict for a NamedTuple, which here has a gradient."""
    if nests.is_data(nest) or isinstance(nest, dict):
        return {key: as_inputs(item) for key, item in nests.children(nest)}
    if isinstance(nest, tuple | list):
        return type(nest)(map(as_inputs, nest))
    return to_numpy(nest)


def to_numpy(nest: Any) -> Any:
    """The same nest, with NumPy arrays for those of a framework."""

    def convert(x: Any) -> Any:
        if framework_of(x) != "torch":
            return np.array(_as_real(x))
        if x.is_floating_point() and x.dtype.itemsize < 4:  # NumPy has no bfloat16
            x = x.float()
        return _as_real(x).numpy(force=True)

    return nests.mapped(convert, nest, framework_of)


def _as_real(x: Any) -> Any:
    """A dense array of real numbers, by steps that the framework can differentiate."""
    if framework_of(x) == "torch":
        x = x.to_dense()
        return sys.modules["torch"].view_as_real(x.resolve_conj()) if x.is_complex() else x
    if np.iscomplexobj(x):
        return sys.modules["jax"].numpy.stack([x.real, x.imag], axis=-1)
    return x


def _is_array(x: Any) -> bool:
    """One of a framework's, or one of NumPy's, or a lone float."""
    return bool(framework_of(x)) or nests.is_numeric(x)


def _all_arrays(nest: Any) -> list[Any]:
    return [x for _, x in nests.walk(nest) if _is_array(x)]


def _refilled(nest: Any, arrays: Iterable[Any]) -> Any:
    """The same nest, with these in the places of its arrays."""
    remaining = iter(arrays)
    return nests.mapped(lambda _: next(remaining), nest, _is_array)


def _arranged(gradients: Iterator[Any], inputs: Any) -> Any:
    """The next gradient for each array of the inputs, and None for anything else."""

    def gradient(x: Any) -> Any:
        return next(gradients) if nests.is_numeric(x) else None

    found = nests.mapped(gradient, inputs, pick=lambda _: True)
    return tuple(d_x if has_gradient(x) else None for x, d_x in zip(inputs, found))


class Torch(Adapter):
    """f on tensors. If some of the user's require a gradient, only those get one.

    A module runs on copies of its parameters and buffers, and its parameters are checked too.
    """

    has_metrics = False

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        torch, owner = sys.modules["torch"], getattr(f, "__self__", f)
        self.f, self.code = f, getattr(owner, "forward", f)
        if isinstance(owner, type) and "setup_context" not in vars(owner):
            self.code = partial(self.code, "ctx")  # only its signature is read
        tensors = [x for _, x in nests.walk(inputs) if framework_of(x)]
        if any(x.layout != torch.strided for x in tensors):
            raise InputError(
                "A sparse tensor cannot be an input of a check. Pass its values, and build it "
                "from them inside the function."
            )
        self.originals = inputs
        self.any_requires_grad = any(x.requires_grad for x in tensors)
        self.state: dict[str, Any] = {}
        if isinstance(f, torch.nn.Module) and not isinstance(f, torch.jit.ScriptModule):
            named = *f.named_parameters(), *f.named_buffers()
            self.state = {path: x for path, x in named if x.layout == torch.strided}
        for path, x in self.state.items():
            self.add_parameter(path, to_numpy(x), trainable=x.requires_grad)

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        torch = sys.modules["torch"]
        leaves: list[Any] = []  # for each input and then each parameter; None if it has no gradient

        def tensor(x: Any, original: Any, wanted: bool = False) -> Any:
            if not framework_of(original):
                leaves.append(None)
                return original
            leaf = torch.from_numpy(self.arguments(x)).to(original.device)
            leaf.requires_grad_((wanted or original.requires_grad) and leaf.is_floating_point())
            leaves.append(leaf if leaf.requires_grad else None)
            x = torch.view_as_complex(leaf) if original.is_complex() else leaf
            return x.clone()  # which the user's code may change in place

        with torch.enable_grad():
            pairs = zip(_all_arrays(inputs), _all_arrays(self.originals))
            tensors = [tensor(*pair, wanted=not self.any_requires_grad) for pair in pairs]
            arguments = _refilled(self.originals, tensors)
            state = {k: tensor(p.value, self.state[k]) for k, p in self.parameters().items()}
            y = (
                torch.func.functional_call(self.f, state, arguments)
                if state
                else self.f(*arguments)
            )
            y = nests.mapped(self._differentiable, y, _is_array)
        outputs = _all_arrays(y)
        if self.training and _leaves_behind(outputs) - set(map(id, leaves)):
            self.notes.add(
                f"{NOT_CHECKED}: tensors that require a gradient, but are no inputs. Pass them as "
                "inputs, or pass the module that holds them in place of the function."
            )
        return to_numpy(y), (inputs, leaves, outputs)

    def backward(self, saved: Any, d_y: Any) -> Any:
        torch = sys.modules["torch"]
        inputs, leaves, outputs = saved
        found = torch.autograd.grad(
            outputs=outputs,
            inputs=[x for x in leaves if x is not None],
            grad_outputs=[torch.tensor(d).to(y) for y, (_, d) in zip(outputs, nests.arrays(d_y))],
            allow_unused=True,
            materialize_grads=self.any_requires_grad,
        )
        remaining = iter(found)
        gradients = (None if x is None else to_numpy(next(remaining)) for x in leaves)
        d_inputs = _arranged(gradients, inputs)
        for parameter, gradient in zip(self.parameters().values(), gradients):
            if gradient is not None:
                parameter.grad += gradient
        return d_inputs

    def _differentiable(self, y: Any) -> Any:
        """An output in real numbers, or None if PyTorch keeps no gradient for it."""
        if framework_of(y) and y.requires_grad:
            check_digits(y.dtype, "forward")
            return _as_real(y)
        if nests.is_float(to_numpy(y)):
            self.notes.add(f"{NOT_CHECKED}: an output that is detached from the graph.")
        return None


def _leaves_behind(outputs: list[Any]) -> set[int]:
    """The id of each tensor to which PyTorch would send a gradient from these."""
    nodes, waiting = set(), [y.grad_fn for y in outputs]
    while waiting:
        node = waiting.pop()
        if node is not None and node not in nodes:
            nodes.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {id(node.variable) for node in nodes if node.name().endswith("AccumulateGrad")}


class Jax(Adapter):
    """f on JAX arrays, with 64-bit floats switched on while it runs."""

    has_metrics = False

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        self.f, self.code = f, inspect.unwrap(getattr(f, "fun", f))
        self.originals = inputs

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        with sys.modules["jax"].enable_x64(True):
            f, arrays = self._on_floats(inputs)
            y = to_numpy(f(arrays))
            return y, (inputs, y)

    def backward(self, saved: Any, d_y: Any) -> Any:
        jax = sys.modules["jax"]
        inputs, plain = saved
        with jax.enable_x64(True):
            y, pull_back = jax.vjp(*self._on_floats(inputs))
            if not nests.close(nests.flattened(to_numpy(y)), nests.flattened(plain), 1e-5):
                raise ContractError("The forward rule gives another output than the function does.")
            outputs, form = jax.tree.flatten(y)
            floats = (d for _, d in nests.arrays(d_y))
            upstream = []
            for x in outputs:
                if x.dtype.kind == "f":
                    upstream.append(next(floats).astype(x.dtype))
                else:
                    upstream.append(np.zeros(x.shape, jax.float0))
            (found,) = to_numpy(pull_back(form.unflatten(upstream)))
        return _arranged(map(found.get, count()), inputs)

    def _on_floats(self, inputs: Any) -> tuple[Callable[[Any], Any], dict[int, Any]]:
        """f as a function of its float arrays alone, and those arrays, by number."""
        jax, given = sys.modules["jax"], _all_arrays(self.originals)
        now = _all_arrays(self.arguments(inputs))
        floats = {n: x for n, x in enumerate(now) if framework_of(given[n]) and nests.is_float(x)}

        def f(arrays: dict[int, Any]) -> Any:
            values = list(given)
            for n, x in arrays.items():
                values[n] = jax.lax.complex(*x.T).T if np.iscomplexobj(given[n]) else x
            return jax.tree.map(_as_real, self.f(*_refilled(self.originals, values)))

        return f, nests.mapped(jax.numpy.asarray, floats)
