"""The settings of a user's own model: those of training, and the arguments of its __init__."""

from dataclasses import field, fields, make_dataclass
from inspect import signature
from typing import Any

from scratchqa.layer import Layer
from scratchqa.models.settings import PairwiseSettings

_TAKEN = {"classes", "preset", *(setting.name for setting in fields(PairwiseSettings))}
_SCALARS = bool, int, float, str


def own_defaults(cls: type[Layer]) -> dict[str, Any]:
    """The arguments after `width` and `rng` whose default is a value that can be saved."""
    others = list(signature(cls).parameters.values())[2:]
    defaults = {p.name: p.default for p in others if p.name not in _TAKEN}
    return {name: value for name, value in defaults.items() if _is_plain(value)}


def default_settings(cls: type[Layer]) -> PairwiseSettings:
    """Each setting has the type of its default."""
    own = [
        (name, type(value) if type(value) in _SCALARS else Any, field(default=value))
        for name, value in own_defaults(cls).items()
    ]
    settings: PairwiseSettings = make_dataclass(
        "Settings", own, bases=(PairwiseSettings,), frozen=True
    )()
    return settings


def _is_plain(value: object) -> bool:
    items = value if type(value) is tuple else [value]
    return all(item is None or type(item) in _SCALARS for item in items)
