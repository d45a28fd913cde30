from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa.data import Dataset, Example, hold_out
from scratchqa.utils.errors import InputError


def pairs(rows):
    return Dataset("toy", [Example(f"q{context}", ["a"], [label]) for context, label in rows])


def classes(dataset):
    return {label for example in dataset.examples for label in example.labels}


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 1))), st.floats(0.01, 0.99))
def test_sides_share_no_context_lose_nothing_and_have_both_classes_if_they_can(rows, share):
    whole = pairs([("x", 0), ("y", 0), *rows])
    train, dev = hold_out(whole, share)
    assert Counter(train.examples) + Counter(dev.examples) == Counter(whole.examples)
    assert not {e.context for e in train.examples} & {e.context for e in dev.examples}
    if len({context for context, label in rows if label}) >= 2:
        assert classes(train) == classes(dev) == {0, 1}


def test_the_split_has_the_size_asked_for_and_is_the_same_each_time():
    whole = pairs((n, n % 2) for n in range(100))
    assert len(hold_out(whole, 0.2)[1].examples) == 20
    assert hold_out(whole) == hold_out(whole)


def test_untitled_documents_are_not_one_context():
    whole = Dataset("toy", [Example([], [f"a{n}", "b"], [1, 0]) for n in range(20)], clean=True)
    train, dev = hold_out(whole)
    assert (len(train.examples), len(dev.examples), dev.clean) == (18, 2, True)


@pytest.mark.parametrize("labels", [[[1, 0]], [[1, 0], [0, 0], [0, 0]]])
def test_too_little_to_split_is_an_error_that_names_dev(labels):
    whole = Dataset("toy", [Example(f"q{n}", ["a", "b"], row) for n, row in enumerate(labels)])
    with pytest.raises(InputError, match=r"too few.*--dev"):
        hold_out(whole)


@pytest.mark.parametrize("share", [0, 1, float("nan")])
def test_the_share_must_be_a_proper_fraction(share):
    with pytest.raises(InputError, match="between 0 and 1"):
        hold_out(pairs([(0, 1), (1, 1)]), share)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=60))
def test_a_pair_and_its_mirror_image_stay_on_one_side(links):
    rows = [(f"q{a}", f"q{b}", a % 2) for a, b in links] + [(f"x{n}", "y", n % 2) for n in range(8)]
    rows += [(b.upper(), a, label) for a, b, label in rows if b != "y"]
    sides = hold_out(Dataset("toy", [Example(a, [b], [label]) for a, b, label in rows]))
    train, dev = (
        {frozenset([e.context[0].lower(), *e.candidates]) for e in s.examples} for s in sides
    )
    assert not train & dev
    assert sum(len(side.examples) for side in sides) == len(rows)
