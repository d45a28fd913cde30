"""Batches for models that score each pair on its own: labelled pairs, or triplets."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import renumber
from scratchqa.models.batching import SCORING_WORDS, runs, shuffled_runs
from scratchqa.models.settings import PairwiseSettings
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged


class PairBatch(NamedTuple):
    pieces: Ragged  # for each distinct word of the batch, its rows in the table of vectors
    word_ids: Array  # for each distinct word, its number in the vocabulary
    contexts: Ragged  # for each pair, its context as numbers among the distinct words
    candidates: Ragged  # and its candidate
    features: Array  # (pairs, any width)
    targets: Array  # labels (pairs,), or the places of a positive and a negative (triplets, 2)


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


def sample_negatives(
    labels: Ragged, scores: Array, s: PairwiseSettings, rng: Generator
) -> list[tuple[Indices, Indices]]:
    """For each question that has both kinds of answer, some positives and some negatives.

    Hard negatives are those that the model now scores highest. With no scores, none is hard.
    """
    hard = {"random": 0, "mixed": s.negatives // 2, "hardest": s.negatives}[s.sampling]
    groups = []
    for start, own in zip(labels.starts, labels):
        positives, negatives = (rng.permutation(start + np.flatnonzero(own == k)) for k in (1, 0))
        if hard and scores is not None:
            by_score = negatives[np.argsort(-scores[negatives], kind="stable")]
            negatives = np.concatenate([by_score[:hard], rng.permutation(by_score[hard:])])
        if len(positives) and len(negatives):
            groups.append((positives[: s.positives], negatives[: s.negatives]))
    return groups


def triplet_batch(data: Prepared, groups: list[tuple[Indices, Indices]]) -> PairBatch:
    """Each positive against each negative of its question. A pair is scored only once."""
    triplets = np.array([(p, n) for some, others in groups for p in some for n in others])
    pairs, places = np.unique(triplets, return_inverse=True)
    return pair_batch(data, pairs, places.reshape(triplets.shape))
