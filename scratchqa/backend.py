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

_INSUFFICIENT_DRIVER, _NO_DEVICE = 35, 100  # CUDA's numbers for these errors
_INSTALL = (
    """Run 'pip install "cupy-cuda12x[ctk]"' or 'pip install "cupy-cuda13x[ctk]"', """
    "whichever matches the CUDA version in 'nvidia-smi'."
)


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


@cache
def device_generator(cupy: Any) -> Any:
    """The GPU's one random generator, since each is costly to make. Seed it before drawing."""
    return cupy.random.RandomState(0, cupy.cuda.curand.CURAND_RNG_PSEUDO_PHILOX4_32_10)


def _cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        if error.name == "cupy":
            raise InputError(f"The device 'cuda' needs CuPy. {_INSTALL}") from error
        raise InputError(
            f"CuPy is installed, but cannot be imported ({error.__cause__ or error}). Uninstall "
            f"every CuPy that 'pip list' shows. {_INSTALL}"
        ) from error
    _check_machine(cupy)
    return cupy


@cache
def _check_machine(cupy: Any) -> None:
    """CuPy imports without a driver, a GPU or the CUDA toolkit, and fails when it needs one."""
    runtime = cupy.cuda.runtime
    try:
        runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        raise InputError(_why_no_gpu(error, runtime.driverGetVersion())) from error
    try:
        x = device_generator(cupy).random_sample((2, 2), np.float32)
        cupy.tanh(x @ x)  # so cuRAND, cuBLAS and the compiler have all been loaded
    except Exception as error:  # which kind depends on the library that is missing
        raise InputError(f"CuPy cannot use the CUDA toolkit ({error}). {_INSTALL}") from error


def _why_no_gpu(error: Any, driver_version: int) -> str:
    """The cause and its remedy. CUDA gives one status for an old driver and for a missing one."""
    if not driver_version:
        return (
            "CuPy finds no NVIDIA driver. If this machine has an NVIDIA GPU, install its driver, "
            "or start the container with '--gpus all'. Otherwise use 'cpu'."
        )
    if error.status == _INSUFFICIENT_DRIVER:
        return (
            f"The NVIDIA driver supports CUDA {driver_version // 1000}, which is too old for this "
            "CuPy. Update the driver, or install the CuPy for that version of CUDA."
        )
    if error.status == _NO_DEVICE:
        return (
            "The NVIDIA driver is installed, but finds no GPU. Check that CUDA_VISIBLE_DEVICES "
            "does not hide it, and that this job or notebook was given one. Otherwise use 'cpu'."
        )
    return f"CUDA cannot start ({error}). Check the driver with 'nvidia-smi', or use 'cpu'."
