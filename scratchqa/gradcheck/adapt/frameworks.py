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
    """ "torch" or "jax", if x is one of that library's arrays."""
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
        return (x.float() if x.dtype == sys.modules["torch"].bfloat16 else x).numpy()

    return nests.mapped(convert, nest, framework_of)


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
        self.like, self.marked = inputs, any(x.requires_grad for x in tensors)
        self.wanted = {id(x) for x in tensors if x.requires_grad or not self.marked}
        if isinstance(f, sys.modules["torch"].nn.Module) and list(f.parameters()):
            self.remarks.add("Not checked: the module's parameters. Pass weights as inputs.")

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        torch = sys.modules["torch"]
        leaves: list[Any] = []
        given = (x for _, x in nests.walk(self.like) if framework_of(x) or nests.is_numeric(x))

        def leaf(x: Any) -> Any:
            if not framework_of(like := next(given)):
                leaves.append(None)
                return like
            tensor = torch.from_numpy(x).to(like.device)
            wanted = id(like) in self.wanted and tensor.is_floating_point()
            leaves.append(tensor.requires_grad_() if wanted else None)
            return tensor.clone()  # which the user's code may change in place

        with torch.enable_grad():
            y = self.f(*nests.mapped(leaf, self.arguments(inputs)))
        y = nests.mapped(lambda x: x if x.requires_grad else None, y, framework_of)
        return to_numpy(y), (inputs, leaves, y)

    def backward(self, saved: Any, d_y: Any) -> Any:
        torch, (inputs, leaves, y) = sys.modules["torch"], saved
        outputs = [x for _, x in nests.walk(y) if framework_of(x) and x.is_floating_point()]
        pairs = [(x, d) for x, (_, d) in zip(outputs, nests.arrays(d_y)) if x.requires_grad]
        upstream = [torch.tensor(d).to(x) for x, d in pairs]
        wanted = [x for x in leaves if x is not None]
        found = iter(
            torch.autograd.grad(
                [x for x, _ in pairs],
                wanted,
                upstream,
                allow_unused=True,
                materialize_grads=self.marked,
            )
        )
        gradients = (None if x is None else to_numpy(next(found)) for x in leaves)
        return _arranged(gradients, inputs)


class Jax(Adapter):
    """f on JAX arrays, with 64-bit floats switched on while it runs."""

    has_metrics = False

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        self.f, self.code = f, inspect.unwrap(getattr(f, "fun", f))
        self.like = inputs

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        with sys.modules["jax"].enable_x64(True):
            f, arrays = self._closed(inputs)
            y = to_numpy(sys.modules["jax"].tree.map(lambda x: x, f(arrays)))  # in JAX's order
            return y, (inputs, y)

    def backward(self, saved: Any, d_y: Any) -> Any:
        jax, (inputs, plain) = sys.modules["jax"], saved
        with jax.enable_x64(True):
            y, pull_back = jax.vjp(*self._closed(inputs))
            if not nests.close(nests.flattened(to_numpy(y)), nests.flattened(plain), 1e-5):
                raise ContractError("The forward rule gives another output than the function does.")
            outputs, form = jax.tree.flatten(y)
            floats = (d for _, d in nests.arrays(d_y))
            upstream = [
                next(floats).astype(x.dtype)
                if x.dtype.kind == "f"
                else np.zeros(x.shape, jax.float0)
                for x in outputs
            ]
            (found,) = to_numpy(pull_back(form.unflatten(upstream)))
        return _arranged(map(found.get, count()), inputs)

    def _closed(self, inputs: Any) -> tuple[Callable[[Any], Any], dict[int, Any]]:
        """f as a function of its float arrays alone, and those arrays, by number."""
        given = [x for _, x in nests.walk(self.like) if framework_of(x) or nests.is_numeric(x)]
        now = [x for _, x in nests.arrays(self.arguments(inputs))]
        floats = {n: x for n, x in enumerate(now) if framework_of(given[n]) and nests.is_float(x)}

        def f(arrays: dict[int, Any]) -> Any:
            values = (arrays.get(n, x) for n, x in enumerate(given))
            return self.f(*nests.mapped(lambda _: next(values), inputs))

        return f, nests.mapped(sys.modules["jax"].numpy.asarray, floats)
