"""Shapes that a layer refuses, because NumPy would broadcast them into a wrong number."""

from scratchqa.backend import Array
from scratchqa.utils.errors import InputError


def check_same_shape(a: Array, b: Array) -> None:
    if a.shape != b.shape:
        raise InputError(
            f"This layer pairs rows one to one, which it cannot do for the shapes {a.shape} and "
            f"{b.shape}. To use one row several times, repeat it with Gather."
        )


def check_two_axes(x: Array) -> None:
    if x.ndim != 2:
        raise InputError(
            f"This layer takes rows of shape (rows, width), and not {x.shape}. Put the width on "
            "the last axis, and reshape to (-1, width)."
        )
