"""The faster form in which a model trains and scores a large batch, or any batch on a GPU.

That form is a copy which shares the model's parameters, and lasts for one batch. The model itself
keeps its layers, for whoever reads, watches or checks them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from scratchqa.backend import device_of
from scratchqa.layer import Layer
from scratchqa.layers import LSTM, Linear, MultiPerspective
from scratchqa.layers.fused.linear import ThreadedLinear
from scratchqa.layers.fused.lstm import FusedLSTM
from scratchqa.layers.fused.multi_perspective import FusedMultiPerspective
from scratchqa.utils.nests import arrays
from scratchqa.utils.threads import two_threads

FASTER: dict[type, Callable[[Any], Layer]] = {
    LSTM: FusedLSTM,
    Linear: ThreadedLinear,
    MultiPerspective: lambda _: FusedMultiPerspective(),
}
LARGE = 4_000  # numbers in a batch; with fewer, a second thread is not worth waking
_OURS = ("scratchqa.layers.", "scratchqa.losses", "scratchqa.models.")
_HOLDERS = Layer, list, tuple


@contextmanager
def sped_up(model: Any, batch: Any) -> Iterator[Any]:
    """What to run on this batch: the faster form where that is of use, or else the model itself."""
    parts = [x for _, x in arrays(batch)]
    on_cpu = all(device_of(x) == "cpu" for x in parts)
    of_use = not on_cpu or (model.threaded and sum(x.size for x in parts) >= LARGE)
    if not (of_use and model.outline and model.outline == outline(model)):
        yield model
        return
    with two_threads() if on_cpu else nullcontext():
        faster = _faster(model)
        faster.network = model.fused(faster.network)
        yield faster


def outline(model: Layer) -> str:
    """The names of a model's layers, in order; or nothing if any code in it is not the library's.

    Only a model that still has the outline it was built with is sped up. So a layer of one's own,
    or a pass that has been replaced or is being watched, always runs.
    """
    layers = _layers(model)
    watched = any("forward" in vars(layer) or "backward" in vars(layer) for layer in layers)
    if watched or not all(map(_is_ours, set(map(type, layers)))):
        return ""
    return " ".join(type(layer).__name__ for layer in layers)


def _is_ours(cls: type[Layer]) -> bool:
    scopes = (getattr(method, "__globals__", {}) for method in (cls.forward, cls.backward))
    modules = cls.__module__, *(scope.get("__name__", "") for scope in scopes)
    return all(module.startswith(_OURS) for module in modules)


def _layers(part: Layer | list[Any] | tuple[Any, ...]) -> list[Layer]:
    """Like `sublayers`, but with no paths, which makes it quick enough for every step."""
    found, inside = ([part], vars(part).values()) if isinstance(part, Layer) else ([], part)
    return found + [x for one in inside if isinstance(one, _HOLDERS) for x in _layers(one)]


def _faster(part: Any) -> Any:
    if not isinstance(part, Layer):
        return type(part)(map(_faster, part)) if type(part) in _HOLDERS else part
    copy = object.__new__(type(part))
    for name, inside in vars(part).items():
        vars(copy)[name] = _faster(inside) if isinstance(inside, _HOLDERS) else inside
    return FASTER[type(part)](copy) if type(part) in FASTER else copy
