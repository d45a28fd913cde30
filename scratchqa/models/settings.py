"""The hyperparameters that every model has, and how `--set key=value` changes them."""

import math
from ast import literal_eval
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeAlias, TypeVar, get_args, get_origin, get_type_hints

from scratchqa.utils.errors import InputError, unknown_name

T = TypeVar("T")
Sampling: TypeAlias = Literal["random", "hardest", "mixed"]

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
    patience: int = at_least(1, 3)  # early stopping: epochs without a better dev score
    batch_size: int = at_least(1, 32)
    learning_rate: float = at_least(0, 1e-3)
    weight_decay: float = at_least(0, 0.0)
    clip: float = at_least(0, 5.0)  # 0 turns clipping off
    averaging: float = at_least(0, 0.0)  # the weights kept are a mean over about this many epochs
    part_words: int = at_least(0, 1_400)  # the fewest in one part of a batch; 0 never splits one
    fused: bool = True  # off, the plain layers run where a fused layer could

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some replaced. A value may be text, as on the command line."""
        kinds = get_type_hints(type(self))
        ranges = {setting.name: setting.metadata for setting in fields(self)}
        values = {}
        for name, given in changes.items():
            if name not in kinds:
                raise unknown_name("setting", name, [*kinds, "preset"])
            values[name] = _parse(name, str(given), kinds[name], ranges[name])
        return replace(self, **values)

    def alternatives(self) -> Iterator[tuple[str, str]]:
        """Each other value of each setting that is a switch or a choice, as `--set` takes it."""
        for name, kind in get_type_hints(type(self)).items():
            for value in (True, False) if kind is bool else get_args(kind):
                if value != getattr(self, name):
                    yield name, str(value).lower()

    @property
    def needs_shuffling(self) -> bool:
        """Would the model learn from the order of candidates, where a file's order is telling?"""
        return False

    @property
    def dev_limit(self) -> int | None:
        """The most dev examples to judge after an epoch, for a model that is slow to judge."""
        return None

    def shallow(self) -> Self:
        """The settings of a model that is wired alike, but is quick to build."""
        return self

    def given_source(self, source: bool) -> Self:
        """These settings, for training with or without a second domain."""
        if source:
            raise InputError("Only mt-hcnn learns from a second domain. Leave out --source.")
        return self


@dataclass(frozen=True)
class PairwiseSettings(Settings):
    """For a model that learns to rank from triplets: a question, a positive and a negative."""

    freeze_vectors: bool = True
    margin: float = at_least(0, 1.0)
    positives: int = at_least(1, 4)  # right answers drawn for a question in each epoch, at most
    negatives: int = at_least(1, 8)  # wrong answers that each of them is set against
    sampling: Sampling = "random"  # or hard negatives: all of them, or half
    batch_size: int = at_least(1, 16)  # questions


@dataclass(frozen=True)
class PretrainedSettings(Settings):
    """For a transformer of any kind, which may start from a checkpoint."""

    pretrained: str = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"  # or a folder, or "none"
    random_weights: bool = False  # take only the checkpoint's sizes and its tokenizer

    # A checkpoint brings its own values of these six.
    blocks: int = at_least(1, 6)
    width: int = at_least(1, 384)
    heads: int = at_least(1, 12)
    hidden: int = at_least(1, 1536)  # inside a block's feed-forward half
    positions: int = at_least(8, 512)  # tokens in a pair, at most
    epsilon: float = at_least(0, 1e-12)  # of layer norm

    batch_size: int = at_least(1, 32)
    batch_tokens: int = at_least(1, 3_000)  # a batch with more is cut, which bounds the memory
    part_words: int = at_least(0, 400)  # tokens
    epochs: int = at_least(0, 2)
    learning_rate: float = at_least(0, 5e-5)
    warm_up: float = share(0.1)  # of all steps
    weight_decay: float = at_least(0, 0.01)  # decoupled
    clip: float = at_least(0, 1.0)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(
                f"The setting width ({self.width}) must be a multiple of heads ({self.heads}): "
                "each head gets an equal share of it."
            )

    def shallow(self) -> Self:
        return replace(self, blocks=min(self.blocks, 2))

    def as_it_came(self) -> Self:
        """Without what is added to a checkpoint's network to train it."""
        return self


def _parse(name: str, text: str, kind: Any, limits: Mapping[str, float]) -> Any:
    if kind is str:
        return text  # with any spaces, which a prompt may end in
    text = text.strip()
    if kind is bool or get_origin(kind) is Literal:
        choices = _SWITCHES if kind is bool else {choice: choice for choice in get_args(kind)}
        if text.lower() in choices:
            return choices[text.lower()]
        wanted = "true or false" if kind is bool else "one of " + ", ".join(choices)
    elif kind in (int, float):
        low, below = limits.get("low", -math.inf), limits.get("below", math.inf)
        with suppress(ValueError):
            if low <= kind(text) < below:
                return kind(text)
        wanted = "a whole number" if kind is int else "a number"
        wanted += f" of at least {low}" if low > -math.inf else ""
        wanted += f" and below {below}" if below < math.inf else ""
    else:  # a setting of a user's own model, whose default is a tuple or None
        with suppress(ValueError, SyntaxError):
            value = literal_eval(text)
            return tuple(value) if isinstance(value, list) else value
        return text
    raise InputError(f"The setting {name} must be {wanted}, not {text!r}.")
