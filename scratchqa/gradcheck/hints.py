"""What an exception most likely means, where a learner's layer raised it."""

import re

_HINTS = {
    "'Ragged'": (
        "A Ragged is not an array: compute on its .values, and wrap the result with .like()."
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
    "zero-size array|of an empty sequence": "A sequence may be empty. Give that case its own rule.",
    "truth value of an array": (
        "'if' and Python's max take one number. np.where and np.maximum go entry by entry."
    ),
}


def hint_for(error: BaseException) -> str:
    return next((hint for sign, hint in _HINTS.items() if re.search(sign, str(error))), "")
