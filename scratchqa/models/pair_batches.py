"""Batches for models that score each pair on its own: labelled pairs, or triples."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.models.corpus import renumber
from scratchqa.models.model import Prepared
from scratchqa.models.runs import SCORING_WORDS, runs, shuffled_runs
from scratchqa.ragged import Ragged

Sampling: TypeAlias = Literal["random", "hardest", "mixed"]


class PairBatch(NamedTuple):
    pieces: Ragged  # for each distinct word of the batch, its rows in the table of vectors
    word_ids: Array  # for each distinct word, its number in the vocabulary
    contexts: Ragged  # for each pair, its context as numbers among the distinct words
    candidates: Ragged  # and its candidate
    features: Array  # (pairs, any width)
    targets: Array  # labels (pairs,), or for triples the right and the wrong pair (triples, 2)


def pair_batch(data: Prepared, pairs: Indices, targets: Array = None) -> PairBatch:
    """The batch of these pairs. Unless other targets are given, they are the pairs' labels."""
    corpus = data.corpus
    words, (contexts, candidates) = renumber(
        corpus.contexts.take(corpus.owners[pairs]), corpus.candidates.take(pairs)
    )
    return PairBatch(
        data.pieces.take(words),
        data.word_ids[words],
        contexts,
        candidates,
        data.features[pairs],
        data.targets[pairs] if targets is None else targets,
    )


def pairs_in_order(data: Prepared) -> list[PairBatch]:
    """Every pair once, for scoring."""
    corpus = data.corpus
    words = corpus.contexts.lengths[corpus.owners] + corpus.candidates.lengths
    return [pair_batch(data, pairs) for pairs in runs(words, SCORING_WORDS)]


def shuffled_pairs(data: Prepared, size: int, rng: Generator) -> list[PairBatch]:
    """Every pair once, with its label."""
    return [pair_batch(data, pairs) for pairs in shuffled_runs(len(data.features), size, rng)]


def choose_rivals(
    labels: Ragged, scores: Array, rights: int, wrongs: int, sampling: Sampling, rng: Generator
) -> list[tuple[Indices, Indices]]:
    """For each question that has both kinds of answer, some right pairs and some wrong ones.

    The hardest wrong answers are those that the model now scores highest.
    """
    hard = {"random": 0, "mixed": wrongs // 2, "hardest": wrongs}[sampling]
    rivals = []
    for start, own_labels in zip(labels.starts, labels):
        right, wrong = (rng.permutation(start + np.flatnonzero(own_labels == k)) for k in (1, 0))
        if hard:
            by_score = wrong[np.argsort(-scores[wrong], kind="stable")]
            wrong = np.concatenate([by_score[:hard], rng.permutation(by_score[hard:])])
        if len(right) and len(wrong):
            rivals.append((right[:rights], wrong[:wrongs]))
    return rivals


def triple_batch(data: Prepared, rivals: list[tuple[Indices, Indices]]) -> PairBatch:
    """Each right answer against each wrong one to its question. A pair is scored only once."""
    triples = np.array([(r, w) for right, wrong in rivals for r in right for w in wrong])
    pairs, places = np.unique(triples, return_inverse=True)
    return pair_batch(data, pairs, places.reshape(triples.shape))
