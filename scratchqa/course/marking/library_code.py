"""The library's own code for a layer, which the answer to an exercise on that layer may not run."""

from collections.abc import Callable
from typing import Any

from scratchqa.layers.library import library_layers
from scratchqa.layers.recurrent.lstm import back_through_time, through_time

PASSES = "forward", "backward"
LOOPS: dict[str, list[Callable[..., Any]]] = {"LSTM": [through_time, back_through_time]}
"""For a layer whose passes leave their work to functions beside it, those functions."""


def library_code(layer: str) -> set[int]:
    """The ids of the code of its passes and loops, and of any fused layer that stands in for it."""
    if (right := library_layers().get(layer)) is None:
        return set()
    fused = [cls for cls in library_layers().values() if right in getattr(cls, "replaces", ())]
    passes = [getattr(cls, name) for cls in (right, *fused) for name in PASSES]
    return {id(function.__code__) for function in (*passes, *LOOPS.get(layer, ()))}
