"""From names and files to a trained model: all that comes before and after the loop."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import to_device
from scratchqa.data import Dataset, hold_out, is_named, load_data
from scratchqa.data.corpus import Corpus
from scratchqa.data.readers.data_warnings import doubts
from scratchqa.layer import Layer
from scratchqa.models.registry import model_kind
from scratchqa.models.spec import DataSpec
from scratchqa.models.swapping import as_classes, replacements
from scratchqa.models.trained import Trained
from scratchqa.models.transformer.model import Transformer
from scratchqa.storage.model_folder import ModelFolder
from scratchqa.storage.recipe import recipe_of
from scratchqa.training import initialization as starting
from scratchqa.training.loop import fit
from scratchqa.training.own_code import review
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress


class Interrupted(KeyboardInterrupt):
    """A notebook shows this in one line, and not with every layer that was running."""

    def _render_traceback_(self) -> list[str]:
        return ["Training was interrupted. Run the cell again to start it afresh."]


@contextmanager
def _short_interrupts() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted from None


@_short_interrupts()
def train(
    model: str | Path | type[Layer],
    data: str | Path | Dataset,
    *,
    out: str | Path | None = None,
    dev: str | Path | Dataset | None = None,
    source: str | Path | Dataset | None = None,
    vectors: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    layers: Iterable[type[Layer]] = (),
    seed: int = 0,
    device: str = "cpu",
    overwrite: bool = False,
    resume: bool = False,
    progress: bool = False,
    **misplaced: Any,
) -> Trained:
    """Train a model, as `scratchqa train` does. With `out`, the best epoch is saved there.

    `model` is the name of one of ours, or a class of your own, or the .py file that defines it.
    `data`, `dev` and `source` are names of data sets, files, or Datasets. Without `dev`, a named
    set uses its own, and of anything else a tenth is held out. `source` is a second domain, to
    transfer from. `layers` are classes of your own, which replace the library's of the same name.
    With `resume`, a run that was interrupted goes on from its last whole epoch in `out`.
    """
    if misplaced:
        raise TypeError(f"train has no such argument. For a setting, write settings={misplaced}.")
    if not all(isinstance(x, str | os.PathLike | Dataset | None) for x in (data, dev, source)):
        raise InputError(
            "Data is the name of a data set, a file, or a Dataset, such as "
            "Dataset('mine', [Example(context, candidates, labels), ...])."
        )
    kind, report = model_kind(model), Progress(progress)
    own = list(replacements(as_classes(layers)).values())
    if resume and out is None:
        raise InputError("Only a saved run can be resumed. Name its folder with 'out'.")
    folder = None if out is None else ModelFolder(out, overwrite=overwrite, resume=resume)
    changes = (folder.earlier_defaults(kind.name) if folder else {}) | dict(settings or {})
    chosen = kind.settings_from(changes).given_source(source is not None)
    to_device(np.zeros(1), device)  # a missing GPU should fail now, not after the downloads

    train_set, dev_set = _splits(data, dev, report)
    train_corpus, dev_corpus = _corpus(train_set, "train", report), _corpus(dev_set, "dev", report)
    _check_labels(train_set, train_corpus)
    _note_leaks(train_corpus, dev_corpus, report)
    source_corpus = None if source is None else _source(source, train_set, report)
    seen = (
        Corpus([*train_corpus.examples, *source_corpus.examples]) if source_corpus else train_corpus
    )
    if kind is Transformer:
        network = starting.transformer(
            changes, vectors, train_set, seen, report, seed=seed, layers=own
        )
    else:
        word_vectors = starting.word_vectors(vectors or train_set.vectors, seen, report)
        network = kind.build(chosen, DataSpec.of(train_set.task, word_vectors, seen), seed, own)
    review(network, own, source is not None, report)
    for doubt in network.doubts():
        report.warn(doubt)
    network.to(device)
    if unread := network.unread(seen):
        report.say(f"Note: {unread}.")
    train_data, dev_data = network.prepare(train_corpus), network.prepare(dev_corpus)
    if source_corpus:
        train_data = train_data._replace(source=network.prepare(source_corpus))

    trained, rng = Trained(network, threshold=0.0), np.random.default_rng([seed, 1])
    if folder is None:
        fit(trained, train_data, dev_data, rng, report)
        return trained
    corpora = {"training data": train_corpus, "dev data": dev_corpus, "source data": source_corpus}
    with folder.claimed(recipe_of(network, seed, own, corpora)):
        if resumed := folder.restore(trained):
            report.say(f"Resuming after epoch {len(trained.history)}.")
        fit(trained, train_data, dev_data, rng, report, folder.save, resumed)
        folder.save(trained)
    return trained


def _splits(
    data: str | Path | Dataset, dev: str | Path | Dataset | None, report: Progress
) -> tuple[Dataset, Dataset]:
    if dev is None and isinstance(data, str) and is_named(data):
        dev = data
    train_set = data if isinstance(data, Dataset) else load_data(data, "train")
    if dev is None:
        report.say("No dev data was given, so some of the training data is held out.")
        return hold_out(train_set)
    return train_set, dev if isinstance(dev, Dataset) else load_data(dev, "dev")


def _source(source: str | Path | Dataset, target: Dataset, report: Progress) -> Corpus:
    dataset = source if isinstance(source, Dataset) else load_data(source, "train")
    if dataset.task != target.task:
        raise InputError(
            f"{target.name} is a {target.task} task, but {dataset.name} is a {dataset.task} task. "
            "Give both one candidate an example, or both several."
        )
    corpus = _corpus(dataset, "source", report)
    _check_labels(dataset, corpus)
    return corpus


def _corpus(dataset: Dataset, role: str, report: Progress) -> Corpus:
    for warning in dataset.warnings if dataset.rule else doubts(dataset):  # no rule, so no reader
        report.say(f"Warning: {warning}")
    _check_task(dataset)
    corpus = Corpus(dataset.scorable())
    line = f"{role}: {len(corpus.examples):,} examples, {len(corpus.candidates):,} candidates"
    if skipped := len(dataset.examples) - len(corpus.examples):
        lack = "a right or a wrong" if dataset.clean else "a right"
        line += f"; skipped {skipped:,} that lack {lack} candidate"
    report.say(line)
    return corpus


def _check_task(dataset: Dataset) -> None:
    """One odd example makes pairs a ranking task, in which every wrong pair would be skipped."""
    odd = [(e.id or n, len(e.candidates)) for n, e in enumerate(dataset.examples, start=1)]
    odd = [(name, size) for name, size in odd if size != 1]
    if 0 < len(odd) < len(dataset.examples) / 2:
        raise InputError(
            f"{dataset.name}: most examples have one candidate, as pairs do, but {len(odd):,} "
            f"would make it a ranking task: example {odd[0][0]!r} has {odd[0][1]}. Give each pair "
            "its own example or id, or the headers question1 and question2; or remove the pairs."
        )


def _check_labels(dataset: Dataset, corpus: Corpus) -> None:
    labels = corpus.labels.values
    if labels.min() == labels.max():
        where = "" if dataset.task == "classification" else " beside each right one"
        raise InputError(
            f"{dataset.name}: every candidate that could be trained on is labelled {labels[0]}, "
            f"so there is nothing to learn. Add candidates labelled {1 - labels[0]}{where}."
        )


def _note_leaks(train_corpus: Corpus, dev_corpus: Corpus, report: Progress) -> None:
    seen = {(e.context, frozenset(e.candidates)) for e in train_corpus.examples}
    if leaks := sum((e.context, frozenset(e.candidates)) in seen for e in dev_corpus.examples):
        report.say(f"Warning: {leaks:,} dev examples are in train too, which flatters the score.")
