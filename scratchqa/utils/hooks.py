"""Looking inside a model as it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, NamedTuple

from scratchqa.layer import Layer


class Call(NamedTuple):
    path: str  # of the layer inside the model
    layer: Layer
    method: str  # "forward" or "backward"
    arguments: tuple[Any, ...]
    result: Any


@contextmanager
def watching(model: Layer, see: Callable[[Call], Any]) -> Iterator[None]:
    """Inside this block, `see` is told of each pass of each layer as it ends: innermost first.

    If it returns anything but None, that takes the place of the result.
    """

    def watched(path: str, layer: Layer, method: str, *arguments: Any) -> Any:
        result = getattr(type(layer), method)(layer, *arguments)
        instead = see(Call(path, layer, method, arguments, result))
        return result if instead is None else instead

    passes = [(*part, m) for part in model.sublayers().items() for m in ("forward", "backward")]
    for path, layer, method in passes:
        setattr(layer, method, wraps(getattr(layer, method))(partial(watched, path, layer, method)))
    try:
        yield
    finally:
        for _, layer, method in passes:
            delattr(layer, method)
