"""Choosing the examples of one split, from a file that marks each as train, dev or test."""

from dataclasses import replace
from typing import Any, TypeVar

from scratchqa.data.example_set import ExampleSet
from scratchqa.utils.errors import InputError

S = TypeVar("S", bound=ExampleSet[Any])

SPLITS = ("train", "dev", "test")

_OTHER_NAMES = {"training": "train", "testing": "test"}
_OTHER_NAMES |= dict.fromkeys(["development", "validation", "valid", "val"], "dev")


def splits_of(dataset: ExampleSet[Any]) -> set[str]:
    """Those that its examples name."""
    return {_usual_name(e.split) for e in dataset.examples if not isinstance(e, str) and e.split}


def only_split(dataset: S, split: str) -> S:
    """The examples that are marked so."""
    wanted = _usual_name(split)
    if not (found := splits_of(dataset)):
        raise InputError(
            f"{dataset.name} has no split {split!r}: it has no column or key named 'split'. Leave "
            "out --split to use all of it."
        )
    if wanted not in found:
        listed = ", ".join(map(repr, sorted(found)))
        raise InputError(f"{dataset.name} has no split {split!r}. It has {listed}.")
    examples = [e for e in dataset.examples if e.split and _usual_name(e.split) == wanted]
    return replace(dataset, name=f"{dataset.name}, {split}", examples=examples)


def for_role(dataset: S, split: str) -> S:
    """What to use as this split when none was named: all of it, unless it holds several."""
    found = splits_of(dataset)
    return only_split(dataset, split) if len(found) > 1 and found & set(SPLITS) else dataset


def _usual_name(split: str) -> str:
    name = split.strip().casefold()
    return _OTHER_NAMES.get(name, name)
