"""The data of a training run: read, checked, and with its labels numbered alike in every split."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from scratchqa.data import Dataset, ExampleSet, hold_out, is_named
from scratchqa.data.classes import classes_to_learn, in_classes
from scratchqa.data.corpus import Corpus
from scratchqa.data.leaks import shuffled, telling_place, unseen
from scratchqa.data.readers.data_warnings import data_warnings
from scratchqa.data.splits import for_role, splits_of
from scratchqa.models import Model
from scratchqa.models.settings import Settings
from scratchqa.tasks import Task, pair_task_of, task_of
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress

Data: TypeAlias = str | Path | ExampleSet[Any]


class Split(NamedTuple):
    dataset: Any
    task: Task
    corpus: Any  # what the model prepares: a Corpus of candidates, or else the data set itself


def read_splits(
    kind: type[Model],
    data: Data,
    dev: Data | None,
    source: Data | None,
    s: Settings,
    report: Progress,
) -> tuple[Split, Split, Split | None]:
    """The training data, the dev data, and any second domain."""
    if not all(isinstance(x, str | os.PathLike | ExampleSet | None) for x in (data, dev, source)):
        raise InputError(
            "Data is the name of a data set, a file, or a Dataset, such as "
            "Dataset('mine', [Example(context, candidates, labels), ...])."
        )
    whole = _loaded(kind, data, "train")
    train_set, dev_set = for_role(whole, "train"), None
    if dev is not None or (isinstance(data, str) and is_named(data)):
        dev_set = for_role(_loaded(kind, data if dev is None else dev, "dev"), "dev")
    elif {"train", "dev"} <= splits_of(whole):
        dev_set = for_role(whole, "dev")
    else:
        report.say("No dev data was given, so some of the training data is held out.")
    if not isinstance(train_set, Dataset):
        return *_text_splits(train_set, dev_set, s.dev_limit, report), None
    source_set = None if source is None else for_role(_loaded(kind, source, "train"), "train")
    return _candidate_splits(train_set, dev_set, source_set, s.needs_shuffling, report)


def _loaded(kind: type[Model], data: Data, split: str) -> Any:
    """That split of a named set, and all of anything else, in the form that the model needs."""
    if not isinstance(data, ExampleSet):
        data = kind.load_data(data, split if is_named(data) else None)
    elif isinstance(data, Dataset) and not data.rule:  # or a reader has already warned
        for warning in data_warnings(data):
            warn(warning)
    return kind.suited(data, training=True)


def _text_splits(train: Any, dev: Any, limit: int | None, report: Progress) -> tuple[Split, Split]:
    """Of questions on passages, of conversations, or of a plain text."""
    train, dev = train.labelled().held_out() if dev is None else (train.labelled(), dev.labelled())
    dev = dev.sample(limit) if limit else dev
    for role, some in ("train", train), ("dev", dev):
        report.say(f"{role}: {some.size}")
    return Split(train, task_of(train), train), Split(dev, task_of(dev), dev)


def _candidate_splits(
    train_set: Dataset,
    dev_set: Dataset | None,
    source_set: Dataset | None,
    shuffle: bool,
    report: Progress,
) -> tuple[Split, Split, Split | None]:
    """With `shuffle`, candidates lose their order where it gives the right ones away."""
    train_set = in_classes(train_set, classes := classes_to_learn(train_set))
    if dev_set is None:
        train_set, dev_set = hold_out(train_set)
    train = _split(train_set, "train", shuffle, report)
    dev_set = _without_leaks(in_classes(dev_set, classes), train_set, report)
    dev_split = _split(dev_set, "dev", shuffle, report)
    task = pair_task_of(train_set)
    task.check(train_set.name, train.corpus)
    if source_set is None:
        return train, dev_split, None

    source_set = in_classes(source_set, classes)
    if source_set.task != train_set.task:
        raise InputError(
            f"{train_set.name} is a {train_set.task} task, but {source_set.name} is a "
            f"{source_set.task} task. Give both one candidate an example, or both several."
        )
    source_split = _split(source_set, "source", shuffle, report)
    task.check(source_set.name, source_split.corpus)
    return train, dev_split, source_split


def _split(dataset: Dataset, role: str, shuffle: bool, report: Progress) -> Split:
    _refuse_mixture(dataset)
    examples = dataset.scorable()
    if shuffle and (place := telling_place(examples)):
        warn(
            f"{dataset.name}: the candidates are shuffled, or the model would learn to choose the "
            f"one that comes {place}. If that order is the text's own, set shuffle=false."
        )
        examples, _ = shuffled(examples)
    corpus = Corpus(examples)
    line = f"{role}: {len(corpus.examples):,} examples, {len(corpus.candidates):,} candidates"
    if skipped := len(dataset.examples) - len(corpus.examples):
        lack = "a right or a wrong" if dataset.clean else "a right"
        line += f"; skipped {skipped:,} that lack {lack} candidate"
    report.say(line)
    return Split(dataset, task_of(dataset), corpus)


def _refuse_mixture(dataset: Dataset) -> None:
    """One odd example makes pairs a ranking task, in which every wrong pair would be skipped."""
    odd = [(e.id or n, len(e.candidates)) for n, e in enumerate(dataset.examples, start=1)]
    odd = [(name, size) for name, size in odd if size != 1]
    if 0 < len(odd) < len(dataset.examples) / 2:
        raise InputError(
            f"{dataset.name}: most examples have one candidate, as pairs do, but {len(odd):,} "
            f"would make it a ranking task: example {odd[0][0]!r} has {odd[0][1]}. Give each pair "
            "its own example or id, or the headers question1 and question2; or remove the pairs."
        )


def _without_leaks(dev: Dataset, train: Dataset, report: Progress) -> Dataset:
    """Examples that training has too are left out, unless the rest could not judge a model."""
    both_ways = train.task == "classification" and len(train.classes) < 3
    rest = replace(dev, examples=unseen(dev.examples, train.examples, mirrors=both_ways))
    if not (leaks := len(dev.examples) - len(rest.examples)):
        return dev
    if _labels(rest) == _labels(dev) and rest.examples and rest.task == dev.task:
        report.say(f"{leaks:,} dev examples are in train too, and are left out of dev.")
        return rest
    warn(f"{leaks:,} dev examples are in train too, which flatters the score.")
    return dev


def _labels(dataset: Dataset) -> set[int]:
    return {label for example in dataset.examples for label in example.labels or ()}
