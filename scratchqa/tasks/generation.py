"""Generation: how likely does a language model find what people really wrote?"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scratchqa.backend import Indices
from scratchqa.data import Conversations, ExampleSet, PlainText
from scratchqa.tasks.task import Cutoff, Measure, Task

Texts: TypeAlias = Conversations | PlainText

LOWER_IS_BETTER = ("loss", "perplexity", "loss/char")


class Surprise(NamedTuple):
    """The sum of -log p over one example's tokens, and how much text those are."""

    nats: float
    tokens: int
    characters: int


class Generation(Task):
    """Of conversations, only the assistant's replies count.

    The loss is in nats a token, and the perplexity is exp(loss): as if each token were a choice
    among so many equals. Models with other tokens can be compared only in nats a character.
    """

    name = "generation"
    dev_metric = "log-likelihood"
    reference_split = "train"

    @classmethod
    def fits(cls, data: ExampleSet[Any]) -> bool:
        return isinstance(data, Conversations)

    def dev_score(self, corpus: Texts, surprises: Sequence[Surprise]) -> float:
        return -self._overall(corpus, surprises)["loss"]

    def summary(self, train: Texts, dev: Texts, surprises: Sequence[Surprise]) -> str:
        own, bigram = self._overall(dev, surprises), self._overall(dev, bigrams(dev, train))
        return (
            f"dev loss {own['loss']:.4f}, perplexity {own['perplexity']:.2f}; a character "
            f"{own['loss/char']:.3f}, and by bigrams {bigram['loss/char']:.3f}"
        )

    def measure(self, corpus: Texts, surprises: Sequence[Surprise], cutoff: Cutoff) -> Measure:
        table = np.array(surprises, float)

        def figures(chosen: Indices) -> dict[str, float]:
            nats, tokens, characters = table[chosen].sum(axis=0).tolist()
            loss = nats / max(tokens, 1)
            return dict(zip(LOWER_IS_BETTER, (loss, math.exp(loss), nats / max(characters, 1))))

        return figures

    def baselines(
        self, corpus: Texts, reference: Callable[[], Texts], cutoff: Cutoff
    ) -> dict[str, Measure]:
        return {"bigrams": self.measure(corpus, bigrams(corpus, reference()), cutoff)}

    def _overall(self, corpus: Texts, surprises: Sequence[Surprise]) -> dict[str, float]:
        return self.measure(corpus, surprises, Cutoff())(np.arange(len(surprises)))


class LanguageModeling(Generation):
    """Every token of a plain text counts."""

    name = "language modeling"

    @classmethod
    def fits(cls, data: ExampleSet[Any]) -> bool:
        return isinstance(data, PlainText)


def bigrams(test: Texts, train: Texts) -> list[Surprise]:
    """Predict each character from the one before it alone, by counting pairs in `train`.

    Each count is raised by 1, so that nothing is impossible. If `train` is the test data itself,
    the pair that is being predicted is left out of the counts.
    """
    pairs = Counter(pair for text in train.written() for pair in pairwise(text))
    firsts = Counter(first for text in train.written() for first in text[:-1])
    alphabet, own = len(set().union(*train.written(), *test.written())), int(train is test)

    def surprise(text: str) -> Surprise:
        counts = Counter(pairwise(text))
        nats = -sum(
            count * math.log((pairs[a, b] - own + 1) / (firsts[a] - own + alphabet))
            for (a, b), count in counts.items()
        )
        return Surprise(nats, counts.total(), counts.total())

    return [surprise(text) for text in test.written()]
