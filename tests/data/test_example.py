from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from scratchqa.data import Example
from scratchqa.data.example import MAX_CANDIDATES, MAX_CHARACTERS
from scratchqa.utils.errors import InputError


def test_one_string_is_a_context_of_one_item_and_lists_become_tuples():
    example = Example("Why?", ["a", "b"], [1, 0], 7, ["r"], {"image": [1, 0.5]})
    assert (example.context, example.candidates, example.labels) == (("Why?",), ("a", "b"), (1, 0))
    assert (example.id, example.references, example.vectors) == ("7", ("r",), {"image": (1, 0.5)})


def test_arrays_serve_as_lists():
    example = Example("q", np.array(["a"]), np.array([True]), vectors={"v": np.ones(2, "float32")})
    assert example == Example("q", ["a"], [1], vectors={"v": [1, 1]})


def test_an_example_is_frozen_and_hashable():
    example = Example("q", ["a"], vectors={"v": [1]})
    assert len({example, Example(["q"], ("a",), vectors={"v": [1.0]})}) == 1
    with pytest.raises(FrozenInstanceError):
        example.id = "other"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(1, 0), (1.0, 0.0), (True, False), ("1,0", "0,0"), ("1E+00", "0E+00"), (" Yes", "NO")],
)
def test_labels_may_be_written_in_the_usual_ways(right, wrong):
    labels = Example("q", ["a", "b"], [right, wrong]).labels
    assert labels == (1, 0)
    assert {type(label) for label in labels} == {int}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"candidates": "a"}, "'candidates' must be a list"),
        ({"candidates": [3]}, "holds 3, which is not text"),
        ({"candidates": ["a"] * (MAX_CANDIDATES + 1)}, "the limit is 10,000"),
        ({"context": "a" * (MAX_CHARACTERS + 1)}, "the limit is 100,000"),
        ({"context": None}, "'context' must be a list"),
        ({"context": "\ud83d"}, "half a character"),
        ({"labels": [1, 0]}, "Give each candidate one label"),
        ({"labels": [0.5]}, "0.5 is not a label"),
        ({"candidates": ["a", "b"], "labels": [2, 0]}, "2 is not a label"),
        ({"labels": [float("nan")]}, "nan is not a label"),
        ({"id": ["x"]}, "'id' must be text or a number"),
        ({"references": "summary"}, "'references' must be a list"),
        ({"vectors": [1.0]}, "'vectors' must name"),
        ({"vectors": {"v": [float("nan")]}}, "Give finite numbers"),
        ({"vectors": {"v": [10**400]}}, "Give finite numbers"),
        ({"vectors": {"v": ["1"]}}, "Give finite numbers"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_cause(fields, message):
    with pytest.raises(InputError, match=message):
        Example(**{"context": "q", "candidates": ["a"], **fields})
