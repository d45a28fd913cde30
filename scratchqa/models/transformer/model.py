"""The transformer's network, with its batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.batching import within
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.model import BertModel
from scratchqa.models.initialization import Request
from scratchqa.models.scorer import Scorer
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.models.transformer.network import Network
from scratchqa.models.transformer.settings import PRESETS, TransformerSettings
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.export import Export
from scratchqa.pretrained.families import DISTILBERT
from scratchqa.ragged import Ragged
from scratchqa.tasks import Classification, Multiclass, Task, ranking
from scratchqa.text.pair_tokenizer import Encoding


class Transformer(BertModel, Scorer):
    name = "transformer"
    presets = PRESETS
    reads_passages = True
    settings: TransformerSettings

    @classmethod
    def checkpoint_settings(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        pooler = "relu" if checkpoint.family is DISTILBERT else "tanh"
        return super().checkpoint_settings(checkpoint) | {"pooler": pooler}

    @classmethod
    def checkpoint_task(cls, checkpoint: Checkpoint) -> Task:
        classes = checkpoint.classes()
        return Multiclass(classes) if len(classes) > 2 else Classification(classes)

    @classmethod
    def new_spec(cls, request: Request, tokenizer: str) -> DataSpec:
        """Its vocabulary is kept, from which one with no checkpoint makes its tokenizer."""
        spec = DataSpec.of_tokens(request.task, tokenizer)
        return replace(spec, vocabulary=request.corpus.vocabulary())

    def new_network(self, rng: Generator) -> Network:
        return Network(self.settings, len(self.tokenizer), self.task.outputs, rng)

    def exported(self) -> Export:
        export = self.encoder_export("ForSequenceClassification")
        classes = self.task.classes if self.task.outputs > 1 else ["score"]
        export.files["config.json"] |= {
            "id2label": dict(enumerate(classes)),
            "label2id": {name: number for number, name in enumerate(classes)},
        }
        return export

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
        return TokenBatch(*data.tokens).take(pairs)

    def draw(self, data: Prepared, rng: Generator, epoch: int) -> list[Indices]:
        """`batch_size` pairs at a time, or fewer if they are long. To rank, only some are drawn."""
        s, pairs = self.settings, np.arange(len(data.labels))
        if isinstance(self.task, ranking.Ranking):
            pairs = ranking.sampled(data.corpus.labels, s.positives, s.negatives, rng).values
        batches = (self.compared(data, batch) for batch in self.in_batches(data, pairs, rng))
        return [some for batch in batches for some in within(s.batch_tokens, batch, data.words)]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes = {"blocks": rng.integers(1, 3), "width": 4, "hidden": 2, "positions": 12}
        return cls.example_from(rng, preset="tiny", **sizes)


def _pairs(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """The items of a context are read as one text."""
    return ((" ".join(e.context), text) for e in examples for text in e.candidates)
