"""A trained model, as a user holds it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scratchqa.data import Example
from scratchqa.models import Model
from scratchqa.models.probe import Probe
from scratchqa.utils.errors import InputError

_CHARACTERS_AT_ONCE = 500_000


class Epoch(NamedTuple):
    """One pass over the training data. `dev` is the task's dev metric, such as MAP."""

    number: int
    loss: float | None  # None for epoch 0, which is a pretrained model as it came
    dev: float


@dataclass
class Trained:
    """A model with the weights of its best epoch.

    `threshold` is the score from which to say yes, which `best_threshold` chose on dev data.
    """

    model: Model
    threshold: float
    history: list[Epoch] = field(default_factory=list)
    probe: Probe | None = field(default=None, repr=False)

    @property
    def best(self) -> Epoch:
        """The first epoch with the highest dev score."""
        return max(self.history, key=lambda epoch: epoch.dev)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of its classes, if they have any. Of two, a high score means the second."""
        return self.model.spec.task.classes

    def score(
        self,
        context: str | Sequence[str],
        candidates: Sequence[str],
        *,
        vectors: Mapping[str, Sequence[float]] | None = None,
    ) -> list[Any]:
        """For each candidate a score, where higher is better, or a probability for each class."""
        return next(self.predict([Example(context, candidates, vectors=vectors or {})]))

    def predict(self, examples: Iterable[Example]) -> Iterator[list[Any]]:
        """The scores of each example in turn: much faster than a call of `score` for each."""
        unread = []
        for some, following in pairwise(chain(_portions(examples), [[]])):
            data = self.model.prepare(some)
            unread.append(self.model.unread(data))
            if not following:
                self.model.warn_of_cuts(np.concatenate(unread))
            for scores in data.corpus.labels.like(self.model.scores(data)):
                yield scores.tolist()

    def need_one_score(self, use: str) -> None:
        """Refuse a model of several classes, for a use that puts candidates in order."""
        if self.model.spec.task.outputs > 1:
            raise InputError(
                f"This model tells {len(self.classes)} classes apart, and {use} needs one score "
                "for each candidate. Train one on candidates that are labelled 1 or 0."
            )


def export(trained: Trained, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write a transformer as a folder that the `transformers` library loads."""
    trained.model.export(Path(folder), overwrite)


def _portions(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Runs of examples that take a bounded amount of memory to prepare."""
    portion, characters = [], 0
    for example in examples:
        if isinstance(example, str | tuple | list | dict):
            raise InputError(
                "predict takes Examples, as in [Example(context, candidates)] or "
                f"load_data(name).examples, and not a {type(example).__name__}."
            )
        portion.append(example)
        context = sum(map(len, example.context)) + 1
        characters += sum(context + len(candidate) for candidate in example.candidates)
        if characters >= _CHARACTERS_AT_ONCE:
            yield portion
            portion, characters = [], 0
    if portion:
        yield portion
