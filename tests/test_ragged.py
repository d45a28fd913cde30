import numpy as np
import pytest

from scratchqa import Ragged

WORDS = Ragged(np.arange(5.0), [2, 0, 3])


def test_rows_know_their_sequence_and_their_place_in_it():
    assert WORDS.starts.tolist() == [0, 2, 2]
    assert WORDS.owners.tolist() == [0, 0, 2, 2, 2]
    assert WORDS.positions.tolist() == [0, 1, 0, 1, 2]


def test_iterating_and_indexing_give_the_sequences():
    assert [rows.tolist() for rows in WORDS] == [[0, 1], [], [2, 3, 4]]
    assert WORDS[-1].tolist() == [2, 3, 4]


def test_an_empty_sequence_sums_to_zero():
    assert WORDS.sum().tolist() == [1, 0, 9]
    assert Ragged(np.zeros((0, 2)), [0]).sum().tolist() == [[0, 0]]


def test_spread_is_the_transpose_of_sum(rng):
    upstream = rng.normal(size=3)
    assert WORDS.sum() @ upstream == pytest.approx(WORDS.values @ WORDS.spread(upstream))


def test_take_reorders_and_repeats():
    taken = WORDS.take(np.array([2, 1, 0, 0]))
    assert [rows.tolist() for rows in taken] == [[2, 3, 4], [], [0, 1], [0, 1]]


def test_an_empty_list_does_not_turn_ids_into_floats():
    assert Ragged.of([[1, 2], [], [3]]).values.dtype.kind == "i"


@pytest.mark.parametrize(("lengths", "cause"), [([2, 2], "add up to 4"), ([6, -1], "from 0 up")])
def test_lengths_that_do_not_fit_are_refused(lengths, cause):
    with pytest.raises(ValueError, match=cause):
        Ragged(np.arange(5), lengths)


@pytest.mark.parametrize(
    "function",
    [np.exp, abs, lambda x: 2 - x * x / 3, lambda x: np.ones(5) * -x, lambda x: np.maximum(x, 2)],
)
@pytest.mark.parametrize("lengths", [[2, 0, 3], [1] * 5])
def test_arithmetic_acts_on_the_values_and_keeps_the_lengths(function, lengths):
    y = function(Ragged(WORDS.values, lengths))
    assert (y.values.tolist(), y.lengths.tolist()) == (function(WORDS.values).tolist(), lengths)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda x: x + Ragged(x.values, [3, 0, 2]), "cannot be combined row by row"),
        (np.asarray, "Compute on its .values"),
        (np.max, "MeanPool or MaxPool"),
    ],
)
def test_what_has_no_meaning_for_a_ragged_says_what_to_write(mistake, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        mistake(WORDS)


def test_maxima_are_taken_within_each_sequence_and_pass_nan_on():
    x = Ragged(np.array([[1, -5], [-2, -3], [np.nan, 4], [0, 2]], np.float32), [2, 0, 2])
    wanted = np.array([[1, -3], [-np.inf, -np.inf], [np.nan, 4]], np.float32)
    np.testing.assert_array_equal(x.maxima(), wanted, strict=True)
