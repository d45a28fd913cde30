"""Dev data for a set that came without any."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.leaks import text_key
from scratchqa.utils.errors import InputError

_UNMIXED = {frozenset([0]), frozenset([1])}


def hold_out(dataset: Dataset, share: float = 0.1) -> tuple[Dataset, Dataset]:
    """Split into (train, dev), the same way each time, with about `share` of the contexts in dev.

    Examples with the same context stay together, and so do a pair and its mirror image: a model
    that had seen a dev question in training would look better than it is. Contexts with right
    candidates, wrong ones and both are split separately, so that a rare class reaches both sides.
    """
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must lie between 0 and 1, not {share}.")
    dataset.scorable()  # without labels, no split will do
    kinds = _groups_by_classes(dataset.examples)
    held: set[int] = set()
    for classes, groups in kinds.items():
        # Training keeps one of each kind, unless other pairs already show it both classes.
        spare = dataset.task == "classification" and classes == {0, 1} and set(kinds) >= _UNMIXED
        count = min(max(1, round(share * len(groups))), len(groups) - (0 if spare else 1))
        small = [group for group in groups if 2 * len(group) <= len(dataset.examples)]
        held.update(*Random(0).sample(small if len(small) >= count else groups, count))

    def part(name: str, in_dev: bool) -> Dataset:
        examples = tuple(e for i, e in enumerate(dataset.examples) if (i in held) == in_dev)
        return replace(dataset, name=name, examples=examples, warnings=())

    train, dev = part(dataset.name, False), part(f"{dataset.name} (held out)", True)
    if not all(side.task == dataset.task and _can_be_scored(side) for side in (train, dev)):
        raise InputError(
            f"{dataset.name} has too few different contexts with a right candidate to hold some "
            "out. Add examples, or give dev data with --dev FILE."
        )
    return replace(train, warnings=dataset.warnings), dev


def _groups_by_classes(examples: Sequence[Example]) -> dict[frozenset[int], list[list[int]]]:
    """The examples' positions, in groups that stay together; the groups, by their labels."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    linked = _linked_contexts(examples)
    for position, example in enumerate(examples):
        words = text_key(_shared_text(example))  # untitled documents have nothing in common
        groups[linked[words] if words else position].append(position)
    kinds = defaultdict(list)
    for group in groups.values():
        kinds[frozenset(label for i in group for label in examples[i].labels or ())].append(group)
    return kinds


def _linked_contexts(examples: Sequence[Example]) -> Any:
    """For each context, the one that stands for all those that mirrored pairs link it to."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(text_key(_shared_text(example)) for example in examples)
    pairs = {(text_key(e.context), text_key([text])) for e in examples for text in e.candidates}
    for a, b in pairs:
        if a and b and (b, a) in pairs:
            linked.merge(a, b)
    return linked


def _shared_text(example: Example) -> Sequence[str]:
    """A lone text stands in for its missing context, so that its copies stay on one side."""
    lone = not example.context and len(example.candidates) == 1
    return example.candidates if lone else example.context


def _can_be_scored(dataset: Dataset) -> bool:
    try:
        return bool(dataset.scorable())
    except InputError:
        return False
