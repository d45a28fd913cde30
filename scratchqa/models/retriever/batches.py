"""Batches in which every question is set against every passage."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data import Example
from scratchqa.models import batching
from scratchqa.models.retriever.settings import RetrieverSettings
from scratchqa.models.spec import Prepared


class Texts(NamedTuple):
    """Each text once. They are numbered through the questions, and on through the passages."""

    questions: list[str]
    passages: list[str]
    pairs: Indices  # for each pair, the numbers of its two texts: (pairs, 2)


def distinct_texts(examples: Sequence[Example]) -> Texts:
    questions: dict[str, int] = {}
    passages: dict[str, int] = {}
    pairs = [
        (
            questions.setdefault(" ".join(e.context), len(questions)),
            passages.setdefault(text, len(passages)),
        )
        for e in examples
        for text in e.candidates
    ]
    numbers = np.array(pairs, np.int64).reshape(-1, 2) + np.array([0, len(questions)])
    return Texts(list(questions), list(passages), numbers)


def contrasts(
    data: Prepared, s: RetrieverSettings, rng: Generator
) -> Iterator[tuple[Indices, Array]]:
    """For each batch, its questions and then its passages, and which passage is right for which.

    Each question brings one of its right passages, and a few of its wrong ones: the hard negatives.
    A passage is right for a question if any example says so, whoever brought it.
    """
    pairs = data.features
    right = set(map(tuple, pairs[data.labels == 1].tolist()))
    drawn = []
    for own, labels in zip(data.corpus.labels.like(pairs), data.corpus.labels):
        if labels.any():
            wrong = rng.permutation(own[labels == 0, 1])[: s.negatives]
            drawn.append([own[0, 0], rng.choice(own[labels == 1, 1]), *wrong])
    tokens = np.array([data.tokens[0].lengths[texts].sum() for texts in drawn])
    for batch in batching.bounded(len(drawn), s.batch_size, s.batch_tokens, tokens, rng):
        questions = np.unique([drawn[n][0] for n in batch.values])
        passages = np.unique([passage for n in batch.values for passage in drawn[n][1:]])
        matrix = [[(q, p) in right for p in passages.tolist()] for q in questions.tolist()]
        yield np.concatenate([questions, passages]), np.array(matrix, np.int64)
