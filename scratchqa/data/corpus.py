"""Examples, tokenised once and held as word numbers, from which batches are cut."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Indices
from scratchqa.data import Example
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import Bags, word_counts, word_sets
from scratchqa.text.tokens import split_words
from scratchqa.text.vocabulary import Vocabulary
from scratchqa.utils.errors import InputError

MAX_WORDS = 5_000  # in one candidate, or in one whole context


class Texts(NamedTuple):
    """Word numbers, and for each word whether it began with a capital."""

    words: Ragged
    capitals: Ragged


class Corpus:
    """The texts of some examples. A *pair* is one candidate with its example's context.

    words:      the distinct words; everything else holds numbers into this list
    items:      Ragged, one sequence for each item of each context
    contexts:   Ragged, one sequence for each example: its items joined
    candidates: Ragged, one sequence for each pair
    labels:     Ragged, for each example the labels of its pairs (0 where there are none)
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        numbers: dict[str, int] = {}
        self.items, _ = _number((text for e in examples for text in e.context), numbers)
        self.candidates, self.capitals = _number(
            (text for e in examples for text in e.candidates), numbers
        )
        self.words = list(numbers)
        self.item_lengths = Ragged(self.items.lengths, [len(e.context) for e in examples])
        self.contexts = Ragged(self.items.values, self.item_lengths.sum())
        self.labels = ragged_ids([e.labels or [0] * len(e.candidates) for e in examples])
        self.owners = self.labels.owners  # for each pair, its example
        self._refuse_long_texts()

    def by_example(self, pairs: Indices) -> Ragged:
        """These pairs, with a sequence for each run of neighbours that share their example."""
        edges = np.flatnonzero(np.diff(self.owners[pairs], prepend=-1, append=-1))
        return Ragged(pairs, np.diff(edges))

    def word_counts(self) -> Counter[str]:
        running = np.concatenate([self.contexts.values, self.candidates.values])
        return Counter(dict(zip(self.words, np.bincount(running).tolist())))

    def vocabulary(self) -> Vocabulary:
        """The words, commonest first, with the number of texts that hold each."""
        texts = Ragged.joined(self.contexts, self.candidates)
        counts = word_sets(texts, len(self.words)).sum(axis=0)
        order = np.argsort(-counts, kind="stable")
        return Vocabulary({self.words[i]: int(counts[i]) for i in order}, len(texts))

    @cached_property
    def context_sets(self) -> Bags:
        """For each pair, the words that its context has."""
        return word_sets(self.contexts, len(self.words))[self.owners]

    @cached_property
    def candidate_counts(self) -> Bags:
        """For each pair, how often its candidate has each word."""
        return word_counts(self.candidates, len(self.words))

    @cached_property
    def candidate_sets(self) -> Bags:
        """For each pair, the words that its candidate has."""
        return self.candidate_counts.sign()

    def _refuse_long_texts(self) -> None:
        longest = self.contexts.lengths.copy()
        np.maximum.at(longest, self.owners, self.candidates.lengths)
        for index in np.flatnonzero(longest > MAX_WORDS).tolist():
            raise InputError(
                f"Example {self.examples[index].id or index + 1} has a text of {longest[index]:,} "
                f"words, and the limit is {MAX_WORDS:,}. Split it into sentences."
            )


def ragged_ids(sequences: Sequence[Sequence[int]]) -> Ragged:
    """Lists of whole numbers, end to end."""
    values = np.fromiter(chain.from_iterable(sequences), np.int64)
    return Ragged(values, [len(sequence) for sequence in sequences])


def renumber(*texts: Ragged) -> tuple[Indices, list[Ragged]]:
    """The distinct words of some texts, and the texts again, as numbers among those alone."""
    distinct, numbers = np.unique(np.concatenate([t.values for t in texts]), return_inverse=True)
    cuts = np.cumsum([len(t.values) for t in texts])[:-1]
    return distinct, [t.like(part) for t, part in zip(texts, np.split(numbers, cuts))]


def _number(texts: Iterable[str], numbers: dict[str, int]) -> Texts:
    """Tokenise texts, giving each new word the next number."""
    ids, capitals, lengths = [], [], []
    for text in texts:
        words = split_words(text)
        ids += [numbers.setdefault(word.lower(), len(numbers)) for word in words]
        capitals += [word[0].isupper() for word in words]
        lengths.append(len(words))
    return Texts(
        Ragged(np.array(ids, np.int64), lengths), Ragged(np.array(capitals, bool), lengths)
    )
