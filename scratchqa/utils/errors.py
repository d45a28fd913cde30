"""The ways in which a user can be at fault. Anything else is a bug in scratchqa."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a file, a name or a setting. The message gives the cause and the remedy."""


class ContractError(TypeError):
    """A layer that does not keep the contract described in `scratchqa.Layer`."""


class InputWarning(UserWarning):
    """Something in the user's data or code that may change what a result means."""


def warn(text: str) -> None:
    """The cause is the input, and no line of code. So none is named, and each warning is shown."""
    warnings.warn_explicit(text, InputWarning, "scratchqa", 0)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: it offers the nearest one, or else all of them."""
    names = sorted(known)
    by_spelling = {known_name.lower(): known_name for known_name in names}
    if nearest := get_close_matches(name.lower(), by_spelling, n=1):
        remedy = f"Did you mean {by_spelling[nearest[0]]!r}?"
    else:
        remedy = f"Choose from: {', '.join(names)}."
    return InputError(f"There is no {kind} named {name!r}. {remedy}")
