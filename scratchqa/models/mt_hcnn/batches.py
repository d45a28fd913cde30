"""Batches in which each candidate is paired with each of its conversation's last turns."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import Corpus, renumber
from scratchqa.models.features.overlap import covered, word_weights
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import word_sets
from scratchqa.text.vocabulary import Vocabulary

TARGET, SOURCE = 0, 1


class TurnPairs(NamedTuple):
    """Each candidate, paired with each of the turns before it."""

    pieces: Ragged  # for each distinct word, its rows in the table of vectors
    texts: Ragged  # every turn and candidate once, as numbers among the distinct words
    turns: Array  # for each pair, its turn's number among the texts
    replies: Array  # and its candidate's
    turn_words: Ragged  # for each pair, those two texts themselves
    reply_words: Ragged
    features: Ragged  # for each candidate, a row for each of its pairs, earliest turn first


class TurnBatch(NamedTuple):
    domain: int
    pairs: TurnPairs


def turn_batch(data: Prepared, pairs: Indices, window: int, domain: int) -> TurnBatch:
    """The batch of these candidates, each with the last `window` turns of its example.

    A context with no turn has a blank one, so that every candidate is paired with one.
    """
    corpus = data.corpus
    all_items, last = last_turns(corpus, window, corpus.owners[pairs])
    items, turns = np.unique(last.values, return_inverse=True)
    words, (texts,) = renumber(Ragged.joined(all_items.take(items), corpus.candidates.take(pairs)))
    turns_ago = last.spread(last.lengths) - 1 - last.positions
    by_turn = data.features[pairs].reshape(len(pairs), window, data.features.shape[1] // window)
    features = last.like(by_turn[last.owners, turns_ago])
    replies = len(items) + last.owners
    both = texts.take(turns), texts.take(replies)
    return TurnBatch(
        domain, TurnPairs(data.pieces.take(words), texts, turns, replies, *both, features)
    )


def drawn(labels: Ragged, steps: int, count: int, negatives: int, rng: Generator) -> list[Indices]:
    """The pairs of `count` examples in random order, going round again if need be, for each step.

    Each example has its right candidates, and up to `negatives` of its wrong ones.
    """
    rounds = [rng.permutation(len(labels)) for _ in range(0, count, len(labels))]
    batches = []
    for run in np.array_split(np.concatenate(rounds)[:count], steps):
        own, pairs = labels.take(np.unique(run)), labels.rows(np.unique(run))
        order = np.lexsort((rng.random(len(pairs)), -own.values, own.owners))
        kept = own.positions < own.spread(own.sum()) + negatives  # the positives come first
        batches.append(pairs[order][kept])
    return batches


def last_turns(corpus: Corpus, window: int, examples: Indices) -> tuple[Ragged, Ragged]:
    """All turns, with a blank one last; and for each of these examples, its last turns' numbers.

    For contexts of 4, 0 and 2 turns and a window of 3, the numbers are [1, 2, 3], [6] and [4, 5].
    """
    items = Ragged(corpus.items.values, np.append(corpus.items.lengths, 0))
    counts, ends = corpus.item_lengths.lengths[examples], np.cumsum(corpus.item_lengths.lengths)
    kept = np.clip(counts, 1, window)
    turns = Ragged(np.zeros(kept.sum()), kept)
    firsts = np.where(counts > 0, ends[examples], len(items)) - kept
    return items, turns.like(turns.spread(firsts) + turns.positions)


def turn_overlap(corpus: Corpus, vocabulary: Vocabulary, window: int) -> Array:
    """How a candidate and a turn cover each other, for the last turn first: (pairs, window * 8)."""
    items, turns = last_turns(corpus, window, corpus.owners)
    sets, weights = word_sets(items, len(corpus.words)), word_weights(corpus.words, vocabulary)
    columns = []
    for ago in range(window):  # where there is no such turn, the columns are never read
        numbers = turns.values[turns.starts + np.maximum(turns.lengths - 1 - ago, 0)]
        turn, reply = sets[numbers], corpus.candidate_sets
        columns += [covered(turn, reply, weights), covered(reply, turn, weights)]
    return np.hstack(columns)
