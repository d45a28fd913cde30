"""What training, prediction and evaluation ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.losses import BinaryCrossEntropy
from scratchqa.utils.errors import InputError

Measure: TypeAlias = Callable[[Indices], dict[str, float]]
"""One scorer's metrics on the chosen examples. The bootstrap chooses them again and again."""


class Cutoff(NamedTuple):
    """How scores become decisions."""

    threshold: float = 0.5  # the score from which to say yes
    sentences: int = 1  # how many of a document's best sentences are its summary


@dataclass(frozen=True)
class Task(ABC):
    """A network gives scores, and the task says what they should be, and how good they are.

    The defaults here suit a task in which each candidate has one score, and is right or wrong.
    """

    name: ClassVar[str]
    dev_metric: ClassVar[str]

    classes: tuple[str, ...] = ()  # the labels' names, if they have any

    @classmethod
    @abstractmethod
    def fits(cls, dataset: Dataset) -> bool:
        """Is this data a task of this kind?"""

    # Training

    @property
    def outputs(self) -> int:
        """How many scores the network gives for each candidate."""
        return 1

    def check(self, name: str, corpus: Corpus) -> None:
        """Refuse training data from which nothing can be learned."""
        if len(labels := np.unique(corpus.labels.values)) == 1:
            raise InputError(
                f"{name}: every candidate that could be trained on is labelled {labels[0]}, so "
                f"there is nothing to learn. Add candidates labelled {1 - labels[0]}."
            )

    def labels(self, corpus: Corpus, graded: bool) -> Array:
        """For each pair, what the network should give. If `graded`, that may lie between labels."""
        return corpus.labels.values

    def loss(self, margin: float | None = None) -> Layer:
        """The usual loss. A model that ranks by a margin, where there is ranking, gives that."""
        return BinaryCrossEntropy()

    def targets(self, form: str, corpus: Corpus, labels: Array, pairs: Indices) -> Any:
        """What the loss is given beside the scores of these pairs, in the form that it asks for."""
        if form != "labels":
            raise InputError(
                f"The loss asks for targets={form!r}, but a {self.name} task has only 'labels': "
                "an example has no other candidates to set its own against."
            )
        return labels[pairs]

    # Prediction

    def probabilities(self, scores: Array) -> Array:
        """From the network's scores, (pairs, outputs), where those were trained as log-odds."""
        from scipy.special import expit

        return expit(scores[:, 0])

    def record(self, scores: list[Any]) -> dict[str, Any]:
        """What `predict` prints of one example."""
        return {"scores": scores}

    # Evaluation

    @abstractmethod
    def dev_score(self, corpus: Corpus, scores: Array) -> float:
        """The figure by which epochs are compared. `dev_metric` is its name."""

    def threshold(self, corpus: Corpus, scores: Array) -> float:
        """The score from which to say yes, as chosen on dev data."""
        return metrics.best_threshold(scores, corpus.labels.values)

    def test_examples(self, dataset: Dataset) -> Sequence[Example]:
        """Those that the metrics can judge."""
        return dataset.scorable()

    @abstractmethod
    def measure(self, corpus: Corpus, scores: Array, cutoff: Cutoff) -> Measure:
        """The metrics of these scores."""

    @abstractmethod
    def baselines(
        self, corpus: Corpus, dev: Callable[[], Corpus], cutoff: Cutoff
    ) -> dict[str, Measure]:
        """Scorers that need no training. A model that cannot beat them has learned nothing of use.

        One that has something to choose, such as a threshold, chooses it on `dev()`.
        """


def means(figures: Mapping[str, Iterable[float]]) -> Measure:
    """The measure for metrics that are a mean over examples, given each example's figure."""
    each = {name: np.fromiter(figures[name], float) for name in figures}
    return lambda chosen: {name: float(each[name][chosen].mean()) for name in each}
