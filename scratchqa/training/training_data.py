"""The data of a training run: read, checked, and with its labels numbered alike in every split."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scratchqa.data import Dataset, hold_out, is_named, load_data
from scratchqa.data.classes import classes_to_learn, in_classes
from scratchqa.data.corpus import Corpus
from scratchqa.data.leaks import shuffled, telling_place, unseen
from scratchqa.data.readers.data_warnings import data_warnings
from scratchqa.data.splits import for_role, splits_of
from scratchqa.tasks import Task, task_of
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress

Data: TypeAlias = str | Path | Dataset


class Split(NamedTuple):
    dataset: Dataset
    task: Task
    corpus: Corpus


def read_splits(
    data: Data, dev: Data | None, source: Data | None, shuffle: bool, report: Progress
) -> tuple[Split, Split, Split | None]:
    """The training data, the dev data, and any second domain.

    With `shuffle`, candidates lose their order where it gives the right ones away.
    """
    if not all(isinstance(x, str | os.PathLike | Dataset | None) for x in (data, dev, source)):
        raise InputError(
            "Data is the name of a data set, a file, or a Dataset, such as "
            "Dataset('mine', [Example(context, candidates, labels), ...])."
        )
    whole = _loaded(data, "train")
    classes = classes_to_learn(train_set := for_role(whole, "train"))
    train_set = in_classes(train_set, classes)
    if dev is not None or (isinstance(data, str) and is_named(data)):
        dev_set = for_role(_loaded(data if dev is None else dev, "dev"), "dev")
    elif {"train", "dev"} <= splits_of(whole):
        dev_set = for_role(whole, "dev")
    else:
        report.say("No dev data was given, so some of the training data is held out.")
        train_set, dev_set = hold_out(train_set)
    train = _split(train_set, "train", shuffle, report)
    dev_set = _without_leaks(in_classes(dev_set, classes), train_set, report)
    dev_split = _split(dev_set, "dev", shuffle, report)
    train.task.check(train_set.name, train.corpus)
    if source is None:
        return train, dev_split, None

    source_set = in_classes(for_role(_loaded(source, "train"), "train"), classes)
    if source_set.task != train_set.task:
        raise InputError(
            f"{train_set.name} is a {train_set.task} task, but {source_set.name} is a "
            f"{source_set.task} task. Give both one candidate an example, or both several."
        )
    source_split = _split(source_set, "source", shuffle, report)
    train.task.check(source_set.name, source_split.corpus)
    return train, dev_split, source_split


def _loaded(data: Data, split: str) -> Dataset:
    """That split of a named set, and all of anything else."""
    if not isinstance(data, Dataset):
        return load_data(data, split if is_named(data) else None)
    for warning in () if data.rule else data_warnings(data):  # a reader has already warned
        warn(warning)
    return data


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
