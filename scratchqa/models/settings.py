"""What every model's settings have in common, and how `--set key=value` changes them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

from scratchqa.errors import InputError, unknown_name

T = TypeVar("T")

_SWITCHES = {"true": True, "on": True, "yes": True, "1": True}
_SWITCHES |= {"false": False, "off": False, "no": False, "0": False}


def at_least(low: float, default: T, below: float = math.inf) -> T:
    """A numeric setting with its range."""
    return field(default=default, metadata={"low": low, "below": below})


def share(default: float) -> float:
    """A setting from 0 up to, but not including, 1."""
    return at_least(0, default, below=1)


@dataclass(frozen=True)
class Settings:
    """How a model is trained. Each model adds its own sizes, and may change these defaults."""

    epochs: int = at_least(1, 10)
    patience: int = at_least(1, 3)  # epochs without a better dev score, before stopping
    batch_size: int = at_least(1, 32)
    learning_rate: float = at_least(0, 1e-3)
    weight_decay: float = at_least(0, 0.0)
    clip: float = at_least(0, 5.0)  # 0 turns clipping off
    averaging: float = at_least(0, 0.0)  # the weights kept are a mean over about this many epochs

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some replaced. A value may be text, as on the command line."""
        kinds = get_type_hints(type(self))
        ranges = {setting.name: setting.metadata for setting in fields(self)}
        values = {}
        for name, given in changes.items():
            if name not in kinds:
                raise unknown_name("setting", name, [*kinds, "preset"])
            values[name] = _parse(name, str(given).strip(), kinds[name], ranges[name])
        return replace(self, **values)

    def given_source(self, source: bool) -> Self:
        """These settings, for training with or without a second domain."""
        if source:
            raise InputError("Only mt-hcnn learns from a second domain. Leave out --source.")
        return self


def _parse(name: str, text: str, kind: Any, limits: Mapping[str, float]) -> Any:
    if kind is bool or get_origin(kind) is Literal:
        choices = _SWITCHES if kind is bool else {choice: choice for choice in get_args(kind)}
        if text.lower() in choices:
            return choices[text.lower()]
        wanted = "true or false" if kind is bool else "one of " + ", ".join(choices)
    else:
        try:
            if limits["low"] <= kind(text) < limits["below"]:
                return kind(text)
        except ValueError:
            pass
        wanted = f"a {'whole ' if kind is int else ''}number of at least {limits['low']}"
        wanted += f" and below {limits['below']}" if limits["below"] < math.inf else ""
    raise InputError(f"The setting {name} must be {wanted}, not {text!r}.")
