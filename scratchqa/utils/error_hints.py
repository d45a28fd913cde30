"""What an exception most likely means, where a learner's layer raised it."""

import re
from collections.abc import Sequence
from typing import Any

from scratchqa.utils.nests import describe

_HINTS = {
    "'Ragged'": (
        "A Ragged is not an array: compute on its .values, and wrap the result with .like()."
    ),
    "'numpy.ndarray' object has no attribute '(values|lengths|positions|like|spread)'": (
        "This takes a batch of sequences. Make one from arrays with Ragged.of([rows, ...])."
    ),
    "missing 2 required positional arguments: 'h_first'": (
        "An LSTM takes its initial h and c too. Scan is an LSTM that starts from zeros."
    ),
    "'tuple' object has no attribute": (
        "A layer with several inputs gives back a gradient for each: 'd_x, _ = back(d_y)'."
    ),
    "'Parameter'|does not have enough dimensions": (
        "A Parameter is not an array: its numbers are in .value, and their gradient in .grad."
    ),
    "'str' object has no attribute '(value|grad|zero_grad)'": (
        "parameters() is a dict by name. Loop over its .values()."
    ),
    "object is not callable": "layer(x) gives y and back, but layer.forward(x) gives y and saved.",
    "bitwise_xor": "In Python, a power is x**2.",
    "non-broadcastable output": (
        "A gradient has the shape of its array. Sum over the axes that the array lacks, and check "
        "the order of a product."
    ),
    "could not be broadcast": (
        "* goes entry by entry, and @ is the matrix product. To scale each row by its own number, "
        "make the numbers a column with [:, None]."
    ),
    "zero-size array|of an empty sequence": (
        "What is reduced here may be empty: a sequence, or a slice that runs past the end."
    ),
    "truth value of an array": (
        "'if' and Python's max take one number. np.where and np.maximum go entry by entry."
    ),
}


def hint_for(error: BaseException) -> str:
    return next((hint for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")


def note_on(error: Exception, layer: str, inputs: Sequence[Any]) -> None:
    """Add to an error's traceback what the innermost layer was given, and the likely cause."""
    if hasattr(error, "__notes__"):
        return
    hint = hint_for(error)
    if any(type(x) is tuple and len(x) == 2 and callable(x[1]) for x in inputs):
        hint = "A layer gives a pair. Write 'y, back = layer(x)', and pass on y alone."
    elif "broadcast" in str(error) or "mismatch in its core" in str(error):
        hint = "Does its width fit the one that it was built with?"
    elif any(isinstance(x, list) for x in inputs):
        hint = "A layer takes arrays, and not lists: use np.array(rows), or Ragged.of(sequences)."
    error.add_note(f"{layer} was given {' and '.join(map(describe, inputs))}. {hint}".strip())
