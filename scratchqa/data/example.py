"""The one record that every task and every model shares."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from reprlib import repr as brief
from typing import Any

import numpy as np

from scratchqa.utils.errors import InputError

MAX_CANDIDATES = 10_000
MAX_CHARACTERS = 100_000  # in one text
MAX_CLASSES = 1_000

_NUMBER = int | float | np.integer | np.floating
_LARGEST = float(np.finfo(np.float32).max)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can spell these; UTF-8 cannot
_LABELS = {1: 1, "true": 1, "yes": 1, "y": 1, 0: 0, "false": 0, "no": 0, "n": 0}


@dataclass(frozen=True, slots=True)
class Example:
    """A context, and the candidates to be scored in it.

    The context is a question, a title and captions, or the turns of a dialogue; one string stands
    for a list of one. `labels` has 1 for each right candidate and 0 for each wrong one; or, for a
    lone candidate, the number of its class. `references` are summaries, and `vectors` is numeric
    side information, by name. `split` is the part of its file that it belongs to, such as "dev".
    Lists are stored as tuples. What does not fit raises `InputError`.
    """

    context: Sequence[str]
    candidates: Sequence[str]
    labels: Sequence[int] | None = None
    id: str | None = None
    references: Sequence[str] = ()
    vectors: Mapping[str, Sequence[float]] = field(default_factory=dict, hash=False)
    split: str | None = None

    def __post_init__(self) -> None:
        context = [self.context] if isinstance(self.context, str) else self.context
        candidates = checked_texts("candidates", self.candidates)
        if len(candidates) > MAX_CANDIDATES:
            raise InputError(
                f"There are {len(candidates):,} candidates, and the limit is {MAX_CANDIDATES:,}. "
                "Split them among several examples."
            )
        checked = {
            "context": checked_texts("context", context),
            "candidates": candidates,
            "labels": None if self.labels is None else _labels(self.labels, len(candidates)),
            "id": None if self.id is None else checked_id(self.id),
            "references": checked_texts("references", self.references),
            "vectors": _vectors(self.vectors),
            "split": None if self.split is None else str(self.split),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)  # the way to fill in a frozen dataclass


def known_label(value: object) -> int | None:
    """1 or 0, from any of the usual ways to write them: 1, 1.0, true, Yes. Otherwise None."""
    word = str(value).strip().lower()
    try:
        return _LABELS.get(float(word.replace(",", ".")))
    except ValueError:
        return _LABELS.get(word)


def as_label(value: object) -> int:
    """The `known_label`, where anything else is an error."""
    if (label := known_label(value)) is None:
        raise InputError(
            f"{brief(value)} is not a label. Write 1 or 0, true or false, yes or no. For three "
            "classes or more, give each example one candidate and the number of its class."
        )
    return label


def _items(name: str, values: Any) -> tuple[Any, ...]:
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, str) or not isinstance(values, Sequence):
        raise InputError(f"'{name}' must be a list, not {brief(values)}. Put it in [brackets].")
    return tuple(values)


def checked_texts(name: str, values: Any) -> tuple[str, ...]:
    texts = _items(name, values)
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"'{name}' holds {brief(text)}, which is not text. Put it in quotes.")
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"'{name}' holds a text of {len(text):,} characters, and the limit is "
                f"{MAX_CHARACTERS:,}. Split it into sentences."
            )
        if not text.isascii() and (half := _HALF_A_CHARACTER.search(text)):
            raise InputError(f"'{name}' holds {half[0]!r}, which is half a character. Remove it.")
    return texts


def _labels(values: Any, candidates: int) -> tuple[int, ...]:
    labels = _items("labels", values)
    if len(labels) != candidates:
        raise InputError(
            f"'labels' has length {len(labels)}, but 'candidates' has length {candidates}. "
            "Give each candidate one label."
        )
    if candidates == 1 and isinstance(labels[0], int | np.integer) and 1 < labels[0] < MAX_CLASSES:
        return (int(labels[0]),)
    return tuple(map(as_label, labels))


def checked_id(value: Any) -> str:
    if not isinstance(value, str | _NUMBER):
        raise InputError(f"'id' must be text or a number, not {brief(value)}.")
    return checked_texts("id", [str(value)])[0]


def _vectors(vectors: Any) -> dict[str, tuple[float, ...]]:
    if not isinstance(vectors, Mapping):
        raise InputError("'vectors' must name its lists of numbers, as in {\"image\": [0.1, 0.2]}.")
    for name, numbers in vectors.items():
        for number in _items(name, numbers):
            if not (isinstance(number, _NUMBER) and -_LARGEST <= number <= _LARGEST):
                raise InputError(f"The vector {name!r} holds {brief(number)}. Give finite numbers.")
    return {name: tuple(map(float, numbers)) for name, numbers in vectors.items()}
