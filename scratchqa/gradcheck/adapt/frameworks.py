"""PyTorch and JAX: the framework runs the user's backward pass. Neither is imported from here."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from scratchqa.gradcheck.adapt.adapter import Adapter
from scratchqa.gradcheck.adapt.return_values import has_gradient
from scratchqa.utils import nests
from scratchqa.utils.errors import ContractError


def framework_of(x: Any) -> str | None:
    """The name "torch" or "jax", if x is one of that library's arrays."""
    for name, kind in (("torch", "Tensor"), ("jax", "Array")):
        if name in sys.modules and isinstance(x, getattr(sys.modules[name], kind)):
            return None if str(x.dtype).startswith("key") else name  # a random key is no array
    return None


def to_numpy(nest: Any) -> Any:
    """The same nest, with NumPy arrays for those of a framework."""

    def convert(x: Any) -> Any:
        if framework_of(x) != "torch":
            return np.array(x)
        x = x.detach().cpu()
        if x.dtype == sys.modules["torch"].bfloat16:  # NumPy has no such type
            x = x.float()
        return x.numpy()

    return nests.mapped(convert, nest, framework_of)


def _all_arrays(nest: Any) -> list[Any]:
    """Those of a framework, and also NumPy's arrays and lone floats."""
    return [x for _, x in nests.walk(nest) if framework_of(x) or nests.is_numeric(x)]


def _arranged(gradients: Iterator[Any], inputs: Any) -> Any:
    """The next gradient for each array of the inputs, and None for anything else."""

    def gradient(x: Any) -> Any:
        return next(gradients) if nests.is_numeric(x) else None

    found = nests.mapped(gradient, inputs, pick=lambda _: True)
    return tuple(d_x if has_gradient(x) else None for x, d_x in zip(inputs, found))


class Torch(Adapter):
    """f on tensors. If some of the user's require a gradient, only those get one."""

    has_metrics = False

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        owner = getattr(f, "__self__", f)
        self.f, self.code = f, getattr(owner, "forward", f)
        if isinstance(owner, type) and "setup_context" not in vars(owner):
            self.code = partial(self.code, "ctx")  # only its signature is read
        tensors = [x for _, x in nests.walk(inputs) if framework_of(x)]
        self.originals = inputs
        self.any_requires_grad = any(x.requires_grad for x in tensors)
        self.wanted = {id(x) for x in tensors if x.requires_grad or not self.any_requires_grad}
        if isinstance(f, sys.modules["torch"].nn.Module) and list(f.parameters()):
            self.notes.add("Not checked: the module's parameters. Pass weights as inputs.")

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        torch = sys.modules["torch"]
        leaves: list[Any] = []
        originals = iter(_all_arrays(self.originals))

        def leaf(x: Any) -> Any:
            original = next(originals)
            if not framework_of(original):
                leaves.append(None)
                return original
            tensor = torch.from_numpy(x).to(original.device)
            wanted = id(original) in self.wanted and tensor.is_floating_point()
            leaves.append(tensor.requires_grad_() if wanted else None)
            return tensor.clone()  # which the user's code may change in place

        with torch.enable_grad():
            y = self.f(*nests.mapped(leaf, self.arguments(inputs)))
        y = nests.mapped(lambda x: x if x.requires_grad else None, y, framework_of)
        return to_numpy(y), (inputs, leaves, y)

    def backward(self, saved: Any, d_y: Any) -> Any:
        torch = sys.modules["torch"]
        inputs, leaves, y = saved
        outputs = [x for _, x in nests.walk(y) if framework_of(x) and x.is_floating_point()]
        pairs = [(x, d) for x, (_, d) in zip(outputs, nests.arrays(d_y)) if x.requires_grad]
        found = torch.autograd.grad(
            outputs=[x for x, _ in pairs],
            inputs=[x for x in leaves if x is not None],
            grad_outputs=[torch.tensor(d).to(x) for x, d in pairs],
            allow_unused=True,
            materialize_grads=self.any_requires_grad,
        )
        remaining = iter(found)
        gradients = (None if x is None else to_numpy(next(remaining)) for x in leaves)
        return _arranged(gradients, inputs)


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
            y = to_numpy(sys.modules["jax"].tree.map(lambda x: x, f(arrays)))  # in JAX's order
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
        given = _all_arrays(self.originals)
        now = [x for _, x in nests.arrays(self.arguments(inputs))]
        floats = {n: x for n, x in enumerate(now) if framework_of(given[n]) and nests.is_float(x)}

        def f(arrays: dict[int, Any]) -> Any:
            values = (arrays.get(n, x) for n, x in enumerate(given))
            return self.f(*nests.mapped(lambda _: next(values), inputs))

        return f, nests.mapped(sys.modules["jax"].numpy.asarray, floats)
