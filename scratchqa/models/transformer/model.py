"""The transformer's network, with its tokenizer, its batches and its optimiser."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices, to_device
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.batching import within
from scratchqa.models.initialization import Request
from scratchqa.models.model import Model
from scratchqa.models.probe import probe_of
from scratchqa.models.spec import Prepared
from scratchqa.models.transformer.batches import TokenBatch, token_batch
from scratchqa.models.transformer.initialization import pretrained
from scratchqa.models.transformer.network import Network
from scratchqa.models.transformer.settings import PRESETS, TransformerSettings
from scratchqa.optim import AdamW, Optimizer, warm_up_and_decay
from scratchqa.pretrained.export import write_checkpoint
from scratchqa.ragged import Ragged
from scratchqa.tasks import ranking
from scratchqa.text.pair_tokenizer import Encoding, PairTokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress


class Transformer(Model):
    name = "transformer"
    presets = PRESETS
    scoring_words = 700
    settings: TransformerSettings

    @classmethod
    def untrained(cls, request: Request, report: Progress) -> Self:
        return pretrained(cls, request, report)

    def new_network(self, rng: Generator) -> Network:
        s, spec = self.settings, self.spec
        if spec.tokenizer:
            self.tokenizer = PairTokenizer(spec.tokenizer, s.positions)
        else:
            self.tokenizer = PairTokenizer.of_words(spec.vocabulary.counts, s.positions)
        return Network(s, len(self.tokenizer), spec.task.outputs, rng)

    def export(self, folder: Path, overwrite: bool) -> None:
        self._refuse_other_mathematics()
        classes = self.spec.task.classes if self.spec.task.outputs > 1 else ["score"]
        weights, settings = self.network.parameters(), asdict(self.settings)
        write_checkpoint(folder, weights, settings, classes, self.tokenizer, overwrite)

    def _refuse_other_mathematics(self) -> None:
        """A checkpoint holds weights alone, so a user's layers must compute what BERT's do."""
        plain, weights = self.build(self.settings, self.spec, seed=0), self.weights()
        for name, parameter in plain.weights().items():
            parameter.value = to_device(weights[name].value, "cpu")
        if not ((probe := probe_of(self)) and probe.holds_for(plain)):
            raise InputError(
                "Your layers give other scores than BERT's, which are all that `transformers` "
                "would run. Export a model that was trained without them."
            )

    @property
    def known_words(self) -> PairTokenizer:
        return self.tokenizer

    def encodings(self, examples: Sequence[Example]) -> Iterator[Encoding]:
        return (self.tokenizer.encode(*texts) for texts in _pairs(examples))

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        pairs = [np.array(e).T for e in self.encodings(data.corpus.examples)]
        both = Ragged.of(pairs) if pairs else Ragged(np.zeros((0, 2), np.int64), [])
        return data._replace(tokens=tuple(map(both.like, both.values.T)), words=both.lengths)

    def pair_keys(self, data: Prepared) -> Iterator[bytes]:
        return (tokens.tobytes() for tokens in data.tokens[0])

    @property
    def limit(self) -> tuple[int, str]:
        return self.settings.positions, "tokens"

    def unread(self, data: Prepared) -> Indices:
        is_full, pairs = data.words >= self.settings.positions, _pairs(data.corpus.examples)
        lost = [self.tokenizer.lost(*texts) if full else 0 for full, texts in zip(is_full, pairs)]
        return np.array(lost, np.int64)

    def batch(self, data: Prepared, pairs: Indices) -> TokenBatch:
        return token_batch(data, pairs)

    def draw(self, data: Prepared, rng: Generator, epoch: int) -> list[Indices]:
        """`batch_size` pairs at a time, or fewer if they are long. To rank, only some are drawn."""
        s, pairs = self.settings, np.arange(len(data.labels))
        if isinstance(self.spec.task, ranking.Ranking):
            pairs = ranking.sampled(data.corpus.labels, s.positives, s.negatives, rng).values
        batches = (self.compared(data, batch) for batch in self.in_batches(data, pairs, rng))
        return [some for batch in batches for some in within(s.batch_tokens, batch, data.words)]

    def optimizer(self) -> Optimizer:
        s = self.settings
        return AdamW(self.weights(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        return self.settings.learning_rate * warm_up_and_decay(progress, self.settings.warm_up)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes = {"blocks": rng.integers(1, 3), "width": 4, "hidden": 2, "positions": 12}
        return cls.example_from(rng, preset="tiny", **sizes)


def _pairs(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """The items of a context are read as one text."""
    return ((" ".join(e.context), text) for e in examples for text in e.candidates)
