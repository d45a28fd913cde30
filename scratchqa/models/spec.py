"""What a model knows of its data: in general, of one corpus, and of one training step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import Corpus
from scratchqa.models.features.side_vectors import VectorKind, vector_kinds
from scratchqa.ragged import Ragged
from scratchqa.tasks import Task
from scratchqa.text.vectors import WholeWordVectors, WordVectors
from scratchqa.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class DataSpec:
    """What a model takes from its training data before it has learned anything."""

    task: Task
    vectors: WordVectors
    vocabulary: Vocabulary
    vector_kinds: Mapping[str, VectorKind]  # of numeric side information
    tokenizer: str = ""  # of a pretrained transformer: the text of its tokenizer.json

    @classmethod
    def of(cls, task: Task, vectors: WordVectors, corpus: Corpus) -> "DataSpec":
        return cls(task, vectors, corpus.vocabulary(), vector_kinds(corpus.examples))

    @classmethod
    def of_tokens(cls, task: Task, tokenizer: str) -> "DataSpec":
        """For a model that has a tokenizer, and a table of its own."""
        no_vectors = WholeWordVectors([], np.zeros((0, 0), np.float32))
        return cls(task, no_vectors, Vocabulary({}, 0), {}, tokenizer)


class Prepared(NamedTuple):
    """A corpus as one model sees it."""

    corpus: Corpus
    pieces: Ragged  # for each word of the corpus, its rows in the table of vectors
    word_ids: Indices  # for each word of the corpus, its number in the vocabulary
    features: Array  # (pairs, any width)
    labels: Array  # (pairs,)
    words: Indices  # (pairs,): how much the network reads for each
    vectors: Sequence[Ragged] = ()  # numeric side information, kind by kind
    tokens: Sequence[Ragged] = ()  # for a transformer: each pair's token ids, and their segments
    source: "Prepared | None" = None  # in training, a second domain to learn from


class Step(NamedTuple):
    """The batch of one training step."""

    parts: list[Any]  # each is an input of the network
    targets: Any  # what the loss compares with the outputs of all the parts
