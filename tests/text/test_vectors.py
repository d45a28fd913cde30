import json

import numpy as np
import pytest

from scratchqa.text.vectors import (
    RandomVectors,
    WholeWordVectors,
    WordPieceVectors,
    rescale,
    restore_vectors,
)
from scratchqa.utils.errors import InputError

PIECES = ["un", "u", "##love", "##lo", "##d", "cafe", ".", "s", "Paris"]
TABLE = np.arange(2 * len(PIECES), dtype=np.float32).reshape(-1, 2)


def pieces_of(word, strip_accents=True):
    vectors = WordPieceVectors(PIECES, TABLE, strip_accents=strip_accents)
    return [PIECES[row] for row in vectors.rows(word)]


def test_a_word_is_cut_into_the_longest_pieces_that_fit():
    assert pieces_of("unloved") == ["un", "##love", "##d"]


def test_pieces_start_afresh_after_punctuation():
    assert pieces_of("u.s.") == ["u", ".", "s", "."]


@pytest.mark.parametrize("word", ["unlovely", "u.k.", "", "\u0301", "un" + "d" * 99])
def test_a_word_that_pieces_cannot_spell_in_full_is_unknown(word):
    assert pieces_of(word) == []


def test_accents_are_stripped_only_where_the_model_strips_them():
    assert pieces_of("café", strip_accents=True) == ["cafe"]
    assert pieces_of("café", strip_accents=False) == []


def test_a_vector_is_the_float32_mean_of_its_rows():
    vector = WordPieceVectors(PIECES, TABLE, strip_accents=True).vector("unloved")
    assert vector.tolist() == [4, 5]
    assert vector.dtype == np.float32


def test_an_unknown_word_has_the_zero_vector():
    vectors = WholeWordVectors(PIECES, TABLE)
    assert "cafe" in vectors
    assert "tea" not in vectors
    assert vectors.vector("tea").tolist() == [0, 0]


def test_a_word_takes_its_own_row_or_else_its_first_cased_spellings():
    vectors = WholeWordVectors(["Apple", "PARIS", "apple", "Paris", "apple"], TABLE[:5])
    assert vectors.rows("apple") == [2]
    assert vectors.rows("paris") == [1]
    assert pieces_of("paris") == ["Paris"]


def test_random_vectors_are_the_same_each_time():
    assert np.array_equal(RandomVectors(32, 4).vector("cat"), RandomVectors(32, 4).vector("cat"))


def test_random_vectors_tell_more_words_apart_than_they_have_rows():
    vectors = RandomVectors()
    assert len({frozenset(vectors.rows(f"w{n}")) for n in range(10_000)}) == 10_000


def test_random_vectors_have_a_mean_norm_near_five():
    vectors = RandomVectors()
    norms = [np.linalg.norm(vectors.vector(f"w{n}")) for n in range(300)]
    assert np.mean(norms) == pytest.approx(5, rel=0.03)


def test_a_table_of_zeros_stays_zero_when_rescaled():
    table = np.zeros((2, 3), np.float32)
    rescale(table)
    assert not table.any()


@pytest.mark.parametrize(
    ("description", "word", "rows"),
    [
        ({"kind": "words", "tokens": PIECES}, "paris", [8]),
        ({"kind": "pieces", "tokens": PIECES, "strip_accents": True}, "caféd", [5, 4]),
        ({"kind": "pieces", "tokens": PIECES, "strip_accents": False}, "caféd", []),
        ({"kind": "hashed"}, "café", [1, 0, 0, 5]),
    ],
)
def test_stored_descriptions_keep_their_format_and_their_meaning(description, word, rows):
    vectors = restore_vectors(description, TABLE)
    assert vectors.rows(word) == rows
    assert vectors.table is TABLE
    assert json.loads(json.dumps(vectors.describe())) == description


def test_random_vectors_are_restored_from_their_table():
    vectors = RandomVectors(rows=16, width=3)
    restored = restore_vectors(vectors.describe(), vectors.table)
    assert restored.width == 3
    assert np.array_equal(restored.vector("cat"), vectors.vector("cat"))


def test_an_unknown_kind_of_description_is_refused():
    with pytest.raises(InputError, match="no kind of word vectors named 'bpe'"):
        restore_vectors({"kind": "bpe"}, TABLE)
