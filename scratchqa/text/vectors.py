"""Word vectors. A word's vector is the mean of some rows of one table.

The kinds differ only in which rows a word gets: its own, its pieces', or a few chosen by a hash.
A word with no rows is unknown, and its vector is zero. Its cosine with every word is then zero,
where a shared "unknown" vector would make any two unknown words a perfect match.
"""

import hashlib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scratchqa.text.word_pieces import tokenizer_from, word_piece
from scratchqa.utils.errors import unknown_name

Table: TypeAlias = NDArray[np.float32]
"""Shape (rows, width), on the host."""

MEAN_NORM = 5.0
"""Every source is scaled to about this length, so that one learning rate suits them all."""


class WordVectors(ABC):
    """A table, and a rule that says which of its rows make a word. Words come in lower case."""

    def __init__(self, table: Table) -> None:
        self.table: Table = np.asarray(table, dtype=np.float32)

    @abstractmethod
    def rows(self, word: str) -> list[int]:
        """The rows whose mean is the word's vector; none for an unknown word."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """All but the table, as JSON, for `restore_vectors`. Saved models depend on this format."""

    @property
    def width(self) -> int:
        """The number of entries in a vector."""
        return int(self.table.shape[1])

    def vector(self, word: str) -> NDArray[np.float32]:
        """The word's vector, of shape (width,): zeros if the word is unknown."""
        rows = self.rows(word)
        return self.table[rows].mean(axis=0) if rows else np.zeros(self.width, np.float32)

    def __contains__(self, word: str) -> bool:
        return bool(self.rows(word))


class WholeWordVectors(WordVectors):
    """One row for each word, as in GloVe: row i belongs to `tokens[i]`."""

    def __init__(self, tokens: Sequence[str], table: Table) -> None:
        super().__init__(table)
        self._tokens = list(tokens)
        self._row_of = _lower_case_index(tokens)

    def rows(self, word: str) -> list[int]:
        return [self._row_of[word]] if word in self._row_of else []

    def describe(self) -> dict[str, Any]:
        return {"kind": "words", "tokens": self._tokens}


class WordPieceVectors(WordVectors):
    """One row for each piece of a word, as in BERT: "unloved" is "un", "##love", "##d"."""

    _LONGEST_WORD = 100  # as in BERT; the search for pieces is quadratic in a word's length

    def __init__(self, tokens: Sequence[str], table: Table, *, strip_accents: bool) -> None:
        super().__init__(table)
        self._tokens = list(tokens)
        self._row_of = _lower_case_index(tokens)
        self._strip_accents = strip_accents

    def rows(self, word: str) -> list[int]:
        if len(word) > self._LONGEST_WORD:
            return []
        if self._strip_accents:
            word = _without_accents(word)
        # BERT starts afresh at punctuation, so its table has "." but no use for "##.".
        parts = [self._pieces(part) for part in re.split(r"([.,'])", word) if part]
        if not all(parts):
            return []
        return [row for pieces in parts for row in pieces]

    def describe(self) -> dict[str, Any]:
        return {"kind": "pieces", "tokens": self._tokens, "strip_accents": self._strip_accents}

    def _pieces(self, letters: str) -> list[int]:
        """The longest piece that fits, again and again; or nothing, if ever none fits."""
        rows: list[int] = self._word_piece.encode(letters).ids
        return [] if rows == [len(self.table)] else rows

    @cached_property
    def _word_piece(self) -> Any:
        # No word has a space, so " " can stand for an unknown one. Its row is outside the table.
        return tokenizer_from(word_piece(self._row_of | {" ": len(self.table)}, unknown=" "))


class HashedVectors(WordVectors):
    """Four rows for any word, chosen by its hash: a small table tells millions of words apart."""

    def rows(self, word: str) -> list[int]:
        # Python's own hash() changes from one run to the next.
        digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=16).digest()
        return [int(number) % len(self.table) for number in np.frombuffer(digest, "<u4")]

    def describe(self) -> dict[str, Any]:
        return {"kind": "hashed"}


class RandomVectors(HashedVectors):
    """Vectors that know only whether two words are the same. They need no download."""

    def __init__(self, rows: int = 4096, width: int = 64) -> None:
        table = np.random.default_rng(0).standard_normal((rows, width), dtype=np.float32)
        rescale(table, 2 * MEAN_NORM)  # the mean of four random rows is half as long as one
        super().__init__(table)


def restore_vectors(description: Mapping[str, Any], table: Table) -> WordVectors:
    """The vectors whose `describe()` and `table` these were. The table is not copied."""
    match description["kind"]:
        case "words":
            return WholeWordVectors(description["tokens"], table)
        case "pieces":
            strip_accents = description["strip_accents"]
            return WordPieceVectors(description["tokens"], table, strip_accents=strip_accents)
        case "hashed":
            return HashedVectors(table)
        case kind:
            raise unknown_name("kind of word vectors", kind, ["words", "pieces", "hashed"])


def rescale(table: Table, mean_norm: float = MEAN_NORM) -> None:
    """Multiply the table, in place, by the one number that gives its rows this mean norm."""
    norms = np.sqrt(np.einsum("ij,ij->i", table, table))  # linalg.norm would copy the table
    if norms.any():
        table *= mean_norm / norms.mean()


def _lower_case_index(tokens: Sequence[str]) -> dict[str, int]:
    """The row of each lower-case word: its own if it has one, else its first cased spelling's."""
    row_of: dict[str, int] = {}
    for row, token in enumerate(tokens):
        if token == token.lower():
            row_of.setdefault(token, row)
    for row, token in enumerate(tokens):
        row_of.setdefault(token.lower(), row)
    return row_of


def _without_accents(word: str) -> str:
    """The word as an uncased BERT reads it: "café" is "cafe"."""
    return "".join(c for c in unicodedata.normalize("NFD", word) if unicodedata.category(c) != "Mn")
