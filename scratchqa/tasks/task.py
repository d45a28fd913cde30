"""What training, prediction and evaluation ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from scratchqa.backend import Indices

Measure: TypeAlias = Callable[[Indices], dict[str, float]]
"""One scorer's metrics on the chosen examples. The bootstrap chooses them again and again."""


class Cutoff(NamedTuple):
    """How scores become decisions."""

    threshold: float = 0.5  # the score from which to say yes
    sentences: int = 1  # how many of a document's best sentences are its summary


@dataclass(frozen=True)
class Task(ABC):
    """A model makes predictions, and the task says how good they are.

    Each task has its own kind of `corpus`, which holds the examples, and of `predictions`.
    """

    name: ClassVar[str]
    dev_metric: ClassVar[str]
    reference_split: ClassVar[str] = "dev"  # of a named set: what the baselines may learn from

    classes: tuple[str, ...] = ()  # the labels' names, if they have any

    @classmethod
    @abstractmethod
    def fits(cls, data: Any, /) -> bool:
        """Is this data a task of this kind?"""

    @property
    def outputs(self) -> int:
        """How many scores the network gives for each candidate."""
        return 1

    def dev_score(self, corpus: Any, predictions: Any, /) -> float:
        """The figure by which epochs are compared, where higher is better: `dev_metric`."""
        everything = np.arange(len(corpus.examples))
        return self.measure(corpus, predictions, Cutoff())(everything)[self.dev_metric]

    def summary(self, train: Any, dev: Any, predictions: Any, /) -> str:
        """What is said of the dev data after an epoch."""
        return f"dev {self.dev_metric} {self.dev_score(dev, predictions):.4f}"

    def threshold(self, corpus: Any, predictions: Any, /) -> float:
        """The score from which to say yes, as chosen on dev data."""
        return 0.0  # no decision needs one

    @abstractmethod
    def measure(self, corpus: Any, predictions: Any, cutoff: Cutoff, /) -> Measure:
        """The metrics of these predictions."""

    @abstractmethod
    def baselines(
        self, corpus: Any, reference: Callable[[], Any], cutoff: Cutoff, /
    ) -> dict[str, Measure]:
        """Scorers that need no training. A model that cannot beat them has learned nothing of use.

        One that has something to choose, such as a threshold, chooses it on `reference()`.
        """


def means(figures: Mapping[str, Iterable[float]]) -> Measure:
    """The measure for metrics that are a mean over examples, given each example's figure."""
    each = {name: np.fromiter(figures[name], float) for name in figures}
    return lambda chosen: {name: float(each[name][chosen].mean()) for name in each}
