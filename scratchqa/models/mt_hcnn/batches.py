"""Batches in which each candidate is paired with each of its conversation's last turns."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import Corpus, renumber
from scratchqa.models.batching import runs
from scratchqa.models.features.overlap import covered, word_weights
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import word_sets
from scratchqa.text.vocabulary import Vocabulary

TARGET, SOURCE = 0, 1
_SCORING_WORDS = 3_000  # of candidates, in one batch for scoring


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
    targets: Ragged | None  # for each example, the labels of its candidates in this batch

    @property
    def meetings(self) -> TurnPairs:
        """The name of `pairs` in older copies of the lessons."""
        return self.pairs


class DomainBatches(NamedTuple):
    """One training step's batches, one for each domain that is trained on."""

    batches: tuple[TurnBatch, ...]


class Conversations:
    """One domain's data, with the last `window` turns of each example.

    A context with no turn has a blank one, so that every candidate is paired with one.
    """

    def __init__(self, data: Prepared, window: int, domain: int) -> None:
        self.data, self.domain = data, domain
        self.items, self.turns = last_turns(data.corpus, window)
        pairs, width = data.features.shape
        self.features = data.features.reshape(pairs, window, width // window)

    def batch(self, pairs: Indices) -> TurnBatch:
        """The batch of these pairs, among which an example's must be neighbours."""
        corpus = self.data.corpus
        owners = corpus.owners[pairs]
        last = self.turns.take(owners)
        items, turns = np.unique(last.values, return_inverse=True)
        words, (texts,) = renumber(
            Ragged.joined(self.items.take(items), corpus.candidates.take(pairs))
        )
        turns_ago = last.spread(last.lengths) - 1 - last.positions
        features = last.like(self.features[last.spread(pairs), turns_ago])
        replies = len(items) + last.owners
        both = texts.take(turns), texts.take(replies)
        paired = TurnPairs(self.data.pieces.take(words), texts, turns, replies, *both, features)
        sizes = np.diff(np.flatnonzero(np.diff(owners, prepend=-1, append=-1)))  # of each run
        return TurnBatch(self.domain, paired, Ragged(corpus.labels.values[pairs], sizes))

    def in_order(self) -> list[TurnBatch]:
        """Every pair once, for scoring."""
        return list(map(self.batch, runs(self.data.corpus.candidates.lengths, _SCORING_WORDS)))

    def drawn(self, steps: int, count: int, negatives: int, rng: Generator) -> list[TurnBatch]:
        """`count` examples in random order, going round again if need be, cut into batches.

        Each has its right candidates, and up to `negatives` of its wrong ones.
        """
        labels = self.data.corpus.labels
        rounds = [rng.permutation(len(labels)) for _ in range(0, count, len(labels))]
        batches = []
        for run in np.array_split(np.concatenate(rounds)[:count], steps):
            own, pairs = labels.take(np.unique(run)), labels.rows(np.unique(run))
            order = np.lexsort((rng.random(len(pairs)), -own.values, own.owners))
            kept = own.positions < own.spread(own.sum()) + negatives  # the positives come first
            batches.append(self.batch(pairs[order][kept]))
        return batches


def last_turns(corpus: Corpus, window: int) -> tuple[Ragged, Ragged]:
    """All turns, with a blank one last; and for each example, its last turns' numbers.

    For contexts of 4, 0 and 2 turns and a window of 3, the numbers are [1, 2, 3], [6] and [4, 5].
    """
    items = Ragged(corpus.items.values, np.append(corpus.items.lengths, 0))
    counts = corpus.item_lengths.lengths
    kept = np.clip(counts, 1, window)
    turns = Ragged(np.zeros(kept.sum()), kept)
    firsts = np.where(counts > 0, np.cumsum(counts), len(items)) - kept
    return items, turns.like(turns.spread(firsts) + turns.positions)


def turn_overlap(corpus: Corpus, vocabulary: Vocabulary, window: int) -> Array:
    """How a candidate and a turn cover each other, for the last turn first: (pairs, window * 8)."""
    items, turns = last_turns(corpus, window)
    sets, weights = word_sets(items, len(corpus.words)), word_weights(corpus.words, vocabulary)
    columns = []
    for ago in range(window):  # where there is no such turn, the columns are never read
        numbers = turns.values[turns.starts + np.maximum(turns.lengths - 1 - ago, 0)]
        turn, reply = sets[numbers[corpus.owners]], corpus.candidate_sets
        columns += [covered(turn, reply, weights), covered(reply, turn, weights)]
    return np.hstack(columns)
