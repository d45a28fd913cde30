"""A trained model, as a user holds it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from scratchqa.data import Example
from scratchqa.models import Model

_EXAMPLES_AT_ONCE = 2_000


class Epoch(NamedTuple):
    """One pass over the training data. `dev` is MAP for a ranking task, and AUC for pairs."""

    number: int
    loss: float
    dev: float


@dataclass
class Trained:
    """A model with the weights of its best epoch.

    `threshold` is the score from which to say yes: the one that was right most often on dev data.
    """

    model: Model
    threshold: float
    history: list[Epoch] = field(default_factory=list)

    def score(
        self,
        context: str | Sequence[str],
        candidates: Sequence[str],
        *,
        vectors: Mapping[str, Sequence[float]] | None = None,
    ) -> list[float]:
        """One score for each candidate. Higher is better."""
        return next(self.predict([Example(context, candidates, vectors=vectors or {})]))

    def predict(self, examples: Iterable[Example]) -> Iterator[list[float]]:
        """The scores of each example in turn: much faster than a call of `score` for each."""
        remaining = iter(examples)
        while some := list(islice(remaining, _EXAMPLES_AT_ONCE)):
            for scores in self.model.scores(self.model.prepare(some)):
                yield scores.tolist()
