"""Examples, from a file or from a named data set."""

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.holdout import hold_out
from scratchqa.data.loading import is_named, load_data

__all__ = ["Dataset", "Example", "hold_out", "is_named", "load_data"]
