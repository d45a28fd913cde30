"""NumPy or CuPy: which one an array belongs to, and how it gets from one to the other.

There is no global switch. A layer asks `array_module` about its input and calls that module's
functions, so the same lines run on either device.
"""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scratchqa.utils.errors import InputError

Array: TypeAlias = Any
"""A NumPy or a CuPy array. The two have no common type."""

Indices: TypeAlias = NDArray[np.int64]
"""Whole numbers on the host: lengths, positions, row numbers."""


def array_module(x: Array) -> Any:
    """`cupy` for an array on the GPU, and `numpy` for anything else."""
    cupy = sys.modules.get("cupy")  # if nobody has imported it, x cannot be one of its arrays
    return cupy if cupy is not None and isinstance(x, cupy.ndarray) else np


def is_array(x: object) -> bool:
    """Is x an array, on either device?"""
    return isinstance(x, array_module(x).ndarray)


def device_of(x: Array) -> str:
    """Where x lives: "cpu" or "cuda"."""
    return "cpu" if array_module(x) is np else "cuda"


def to_device(x: Array, device: str) -> Array:
    """x on "cpu" or "cuda". It is not copied if it is there already."""
    if device == "cpu":
        return x if array_module(x) is np else x.get()
    return module_for(device).asarray(x)


def uploaded(xp: Any, *arrays: NDArray[Any]) -> Sequence[Array]:
    """Arrays of the host, as arrays of the module xp. They go to a GPU in one transfer."""
    if xp is np or not arrays:
        return arrays
    starts = np.cumsum([0, *(-(-x.nbytes // 8) * 8 for x in arrays)]).tolist()  # aligned
    places = [slice(start, start + x.nbytes) for start, x in zip(starts, arrays)]
    packed = np.zeros(starts[-1], np.uint8)
    for x, place in zip(arrays, places):
        packed[place] = np.ascontiguousarray(x).ravel().view(np.uint8)
    packed = xp.asarray(packed)
    return [packed[place].view(x.dtype).reshape(x.shape) for x, place in zip(arrays, places)]


def module_for(device: str) -> Any:
    """`numpy` for "cpu", and `cupy` for "cuda"."""
    if device not in ("cpu", "cuda"):
        raise InputError(f"There is no device named {device!r}. Use 'cpu', or 'cuda' for a GPU.")
    return np if device == "cpu" else _cupy()


def _cupy() -> Any:
    install = (
        """Run 'pip install "cupy-cuda12x[ctk]"' or 'pip install "cupy-cuda13x[ctk]"', """
        "whichever matches the CUDA version in 'nvidia-smi'."
    )
    try:
        import cupy
    except ImportError as error:
        raise InputError(f"The device 'cuda' needs CuPy. {install}") from error
    if not cupy.cuda.is_available():
        raise InputError("CuPy finds no GPU. Check the driver with 'nvidia-smi', or use 'cpu'.")
    try:
        _use_toolkit(cupy)
    except Exception as error:  # which kind depends on the library that is missing
        raise InputError(f"CuPy cannot use the CUDA toolkit ({error}). {install}") from error
    return cupy


@cache
def _use_toolkit(cupy: Any) -> None:
    """CuPy loads the toolkit's compiler, cuBLAS and cuRAND only when each is first needed."""
    x = cupy.random.Generator(cupy.random.Philox4x3210(0)).random((2, 2), np.float32)
    cupy.tanh(x @ x)
