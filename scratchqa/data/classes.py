"""Classes with names, such as ham and spam, and the numbers that stand for them as labels."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from reprlib import repr as brief

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import known_label
from scratchqa.utils.errors import InputError


def class_key(name: str) -> float | str:
    """What is the same for all ways to write one class: Spam and spam, 2 and 2.0, yes and 1."""
    if (label := known_label(name)) is not None:
        return label
    if any(map(str.isdigit, name)):  # "nan" and "infinity" are words
        with suppress(ValueError):
            return float(name.replace(",", "."))
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct classes, in an order that depends on their names alone.

    Numbers come first, with no and yes as 0 and 1, and then words. But of two classes, one that
    means 1 comes last.
    """
    distinct: dict[float | str, str] = {}
    for name in names:
        distinct.setdefault(class_key(name), name)
    if len(distinct) == 2:
        order = sorted(distinct, key=lambda key: (key if key in (0, 1) else 0.5, str(key)))
    else:
        order = sorted(distinct, key=lambda key: (isinstance(key, str), key))
    return tuple(distinct[key] for key in order)


def classes_to_learn(dataset: Dataset) -> tuple[str, ...]:
    """The names of the classes that occur. There are none for plain right and wrong."""
    if not dataset.classes:
        return ()
    counts = Counter(label for example in dataset.examples for label in example.labels or ())
    if len(counts) < 3:
        _refuse_unless_two(dataset, counts)
    for example in dataset.examples if len(counts) > 2 else ():
        if example.labels and counts[example.labels[0]] == 1:
            raise InputError(
                f"{dataset.name}: only example {example.id or example.candidates[0]!r} has the "
                f"class {brief(dataset.classes[example.labels[0]])}, so it cannot be learned. "
                "Correct that label if it is a slip, or add more of its class."
            )
    return tuple(dataset.classes[label] for label in sorted(counts))


def in_classes(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The data set with its labels numbered as a model with these classes numbers them."""
    if not dataset.classes and len(classes) < 3:  # 0 and 1 suit any model that gives one score
        return dataset
    if not classes:
        _refuse_unless_two(dataset, range(len(dataset.classes)))
        return dataset
    places = {class_key(name): place for place, name in enumerate(classes)}
    own = dataset.classes or ("0", "1")

    def place(label: int) -> int:
        if (key := class_key(own[label])) not in places:
            raise InputError(
                f"{dataset.name} has the class {brief(own[label])}, but the model's classes are "
                f"{', '.join(map(brief, classes))}. Use the names that its training data has."
            )
        return places[key]

    if dataset.task != "classification":
        raise InputError(
            f"{dataset.name} has candidates to rank, but the model gives a probability for each of "
            f"{len(classes)} classes, and no one score. Use data with those classes."
        )
    examples = [replace(e, labels=e.labels and [*map(place, e.labels)]) for e in dataset.examples]
    return replace(dataset, examples=examples, classes=classes)


def _refuse_unless_two(dataset: Dataset, labels: Iterable[int]) -> None:
    """Can these named classes be read as 0 and 1?"""
    names = [dataset.classes[label] for label in sorted(labels)]
    listed = ", ".join(map(brief, names))
    if len(names) > 2:
        raise InputError(
            f"{dataset.name} has {len(names)} classes, {listed}, but the model tells only right "
            "from wrong. Train one on these classes, or label one class 1 and the rest 0."
        )
    if len(names) < 2:
        raise InputError(
            f"{dataset.name}: every label is {listed}, and one name alone does not tell whether it "
            "means 1 or 0. Add a row of the other class, or write 1 or 0."
        )
    if any(example.context for example in dataset.examples):
        raise InputError(
            f"{dataset.name}: the labels are {listed}, which do not tell which pairs are the right "
            "ones. Write 1 or 0, true or false, yes or no."
        )
