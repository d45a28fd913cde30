"""The data of a training run: read, checked, and with its labels numbered alike in every split."""

import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

from scratchqa.data import Dataset, hold_out, is_named, load_data
from scratchqa.data.classes import classes_to_learn, in_classes
from scratchqa.data.corpus import Corpus
from scratchqa.data.readers.data_warnings import data_warnings
from scratchqa.tasks import Task, task_of
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress

Data: TypeAlias = str | Path | Dataset


class Split(NamedTuple):
    dataset: Dataset
    task: Task
    corpus: Corpus


def read_splits(
    data: Data, dev: Data | None, source: Data | None, report: Progress
) -> tuple[Split, Split, Split | None]:
    """The training data, the dev data, and any second domain."""
    if not all(isinstance(x, str | os.PathLike | Dataset | None) for x in (data, dev, source)):
        raise InputError(
            "Data is the name of a data set, a file, or a Dataset, such as "
            "Dataset('mine', [Example(context, candidates, labels), ...])."
        )
    train_set = _loaded(data, "train")
    classes = classes_to_learn(train_set)
    train_set = in_classes(train_set, classes)
    if dev is None and not (isinstance(data, str) and is_named(data)):
        report.say("No dev data was given, so some of the training data is held out.")
        train_set, dev = hold_out(train_set)
    train = _split(train_set, "train", report)
    dev_split = _split(in_classes(_loaded(dev or data, "dev"), classes), "dev", report)
    train.task.check(train_set.name, train.corpus)
    _note_leaks(train.corpus, dev_split.corpus, report)
    if source is None:
        return train, dev_split, None

    source_set = in_classes(_loaded(source, "train"), classes)
    if source_set.task != train_set.task:
        raise InputError(
            f"{train_set.name} is a {train_set.task} task, but {source_set.name} is a "
            f"{source_set.task} task. Give both one candidate an example, or both several."
        )
    source_split = _split(source_set, "source", report)
    train.task.check(source_set.name, source_split.corpus)
    return train, dev_split, source_split


def _loaded(data: Data, split: str) -> Dataset:
    return data if isinstance(data, Dataset) else load_data(data, split)


def _split(dataset: Dataset, role: str, report: Progress) -> Split:
    was_read = bool(dataset.rule)  # a reader has then looked for what is amiss
    for warning in dataset.warnings if was_read else data_warnings(dataset):
        report.say(f"Warning: {warning}")
    _refuse_mixture(dataset)
    corpus = Corpus(dataset.scorable())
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


def _note_leaks(train_corpus: Corpus, dev_corpus: Corpus, report: Progress) -> None:
    seen = {(e.context, frozenset(e.candidates)) for e in train_corpus.examples}
    if leaks := sum((e.context, frozenset(e.candidates)) in seen for e in dev_corpus.examples):
        report.say(f"Warning: {leaks:,} dev examples are in train too, which flatters the score.")
