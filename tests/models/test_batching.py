import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scratchqa import Ragged
from scratchqa.models.batching import (
    by_length,
    evenly,
    longest_first,
    parts,
    shuffled,
    singly,
    within,
)


def test_batches_cover_everything_once(rng):
    words, pairs = np.array([3, 50, 0, 2, 9]), singly(np.arange(5))
    assert np.concatenate(within(10, pairs, words)).tolist() == [0, 1, 2, 3, 4]
    assert longest_first(pairs, words).values.tolist() == [1, 4, 0, 3, 2]
    assert [*map(len, evenly(35, singly(np.arange(10)), np.full(10, 9)))] == [2, 3, 2, 3]
    batches = shuffled(singly(np.arange(9)), 4, rng)
    assert sorted(Ragged.joined(*batches).values) == list(range(9))
    assert list(map(len, batches)) == [3, 3, 3]


def test_batches_by_length_hold_neighbours_in_length_and_keep_to_the_budget(rng):
    words = np.array([90, 10, 50, 11, 91, 51, 12, 13])
    found = [words[batch.values].tolist() for batch in by_length(4, 200, words, rng)]
    assert sorted(found) == [[10, 11, 12, 13], [50, 51], [90, 91]]


@given(st.lists(st.integers(1, 4), min_size=1, max_size=40), st.integers(0, 60), st.integers(1, 6))
def test_parts_keep_the_order_the_groups_and_both_lower_limits(sizes, part_words, fewest):
    rng = np.random.default_rng(0)
    groups, words = Ragged(rng.permutation(sum(sizes)), sizes), rng.integers(0, 20, sum(sizes))
    found = parts(groups, words, part_words, fewest)
    np.testing.assert_array_equal(np.concatenate(found), groups.values)
    assert set(np.cumsum(list(map(len, found)))) <= set(np.cumsum(sizes))
    assert len(found).bit_count() == 1
    if len(found) > 1:
        assert min(map(len, found)) >= fewest
        assert words.sum() / len(found) >= part_words > 0


def test_parts_have_like_numbers_of_words():
    words = np.array([30, 30, 10, 10, 10, 10, 10, 10])
    assert [some.tolist() for some in parts(singly(np.arange(8)), words, 50, 1)] == [
        [0, 1],
        [2, 3, 4, 5, 6, 7],
    ]
