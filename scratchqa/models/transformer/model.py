"""The transformer's network, with its tokenizer, its batches and its optimiser."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.model import Model
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.models.transformer import batches
from scratchqa.models.transformer.batches import TokenBatch
from scratchqa.models.transformer.network import Network
from scratchqa.models.transformer.settings import PRESETS, TransformerSettings
from scratchqa.optim import AdamW, Optimizer, warm_up_and_decay
from scratchqa.ragged import Ragged
from scratchqa.text.pair_tokenizer import Encoding, PairTokenizer


class Transformer(Model):
    """It is built with random weights. `checkpoint` has the pretrained ones."""

    name = "transformer"
    presets = PRESETS
    settings: TransformerSettings

    def __init__(self, s: TransformerSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        if spec.tokenizer:
            self.tokenizer = PairTokenizer(spec.tokenizer, s.positions)
        else:
            self.tokenizer = PairTokenizer.of_words(spec.vocabulary.counts, s.positions)
        self.network = Network(s, len(self.tokenizer), rng)

    def encodings(self, examples: Sequence[Example]) -> Iterator[Encoding]:
        return (self.tokenizer.encode(*texts) for texts in _pairs(examples))

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        pairs = [np.array(e).T for e in self.encodings(data.corpus.examples)]
        both = Ragged.of(pairs) if pairs else Ragged(np.zeros((0, 2), np.int64), [])
        return data._replace(tokens=tuple(map(both.like, both.values.T)))

    def pair_keys(self, data: Prepared) -> Iterator[bytes]:
        return (tokens.tobytes() for tokens in data.tokens[0])

    def unread(self, corpus: Corpus) -> str:
        return self.truncation(corpus.examples)

    def truncation(self, examples: Sequence[Example]) -> str:
        """How many of these pairs are cut, if any are, in words for the user."""
        cut = [self.tokenizer.cuts(*texts) for texts in _pairs(examples)]
        return any(cut) * (
            f"{sum(cut):,} of {len(cut):,} pairs have more than {self.settings.positions} tokens, "
            "and lose the end of their longer text"
        )

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[TokenBatch]:
        pairs = np.arange(len(data.targets))
        if self.spec.task == "ranking":
            pairs = batches.sampled_pairs(data.corpus.labels, self.settings, rng)
        return batches.shuffled_pairs(data, pairs, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[TokenBatch]:
        return batches.pairs_in_order(data)

    def optimizer(self) -> Optimizer:
        s = self.settings
        return AdamW(self.parameters(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        return self.settings.learning_rate * warm_up_and_decay(progress, self.settings.warm_up)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes = {"blocks": rng.integers(1, 3), "width": 4, "hidden": 2, "positions": 12}
        return cls.example_from(rng, preset="tiny", **sizes)


def _pairs(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """The items of a context are read as one text."""
    return ((" ".join(e.context), text) for e in examples for text in e.candidates)
