import pytest

from scratchqa.data import Dataset, Example
from scratchqa.utils.errors import InputError


def dataset(*labels, clean=False):
    return Dataset("toy", [Example("q", ["a"] * len(row), row) for row in labels], clean=clean)


def scored(data):
    return [list(example.labels) for example in data.scorable()]


def test_single_candidates_are_classified_and_all_scored():
    assert dataset([1], [0]).task == "classification"
    assert scored(dataset([1], [0])) == [[1], [0]]


def test_ranking_scores_the_examples_with_a_right_answer():
    assert dataset([1, 0], [1]).task == "ranking"
    assert scored(dataset([1, 0], [0, 0], [1], [])) == [[1, 0], [1]]


def test_clean_ranking_needs_a_wrong_answer_too():
    assert scored(dataset([1, 0], [0, 0], [1], [], clean=True)) == [[1, 0]]


def test_nothing_to_score_is_an_error():
    with pytest.raises(InputError, match="toy: no example has a right candidate"):
        dataset([0, 0]).scorable()


def test_an_example_without_labels_is_named():
    examples = [Example("q", ["a"], [1]), Example("q", ["a"], id="q2")]
    with pytest.raises(InputError, match="example 'q2' has no labels"):
        Dataset("toy", examples).scorable()
