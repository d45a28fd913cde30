import pytest

from scratchqa.data import Dataset, Example
from scratchqa.data.readers.data_warnings import data_warnings


def ranked(*labels):
    return [Example("q", ["a"] * len(row), row, str(n)) for n, row in enumerate(labels)]


@pytest.mark.parametrize(
    ("examples", "warning"),
    [
        (ranked([0, 1], []), "Examples with no candidate: 1 (the first is '1')"),
        ([Example("q", [" "], id="x")], "Examples with a blank candidate: 1 (the first is 'x')"),
        (ranked([0, 1]) * 2, "Ids that several examples share: 1"),
        (ranked([1], [1]), "Every label is 1"),
        (ranked(*[[1, 0, 0]] * 10), "Right candidates mostly come first"),
        (ranked([1, 0], *[[0, 0, 1], [0, 1]] * 5), "Right candidates mostly come last"),
        (ranked(*[[0, 1, 0]] * 10), "Right candidates mostly come in place 2"),
    ],
)
def test_a_likely_mistake_gets_one_warning(examples, warning):
    (found,) = data_warnings(Dataset("toy", examples))
    assert found.startswith(warning)


def test_examples_with_no_id_share_none_and_are_named_by_their_number():
    examples = [Example("q", ["a"]), Example("r", [" "])]
    (found,) = data_warnings(Dataset("toy", examples))
    assert found == "Examples with a blank candidate: 1 (the first is '2')."


def test_ordinary_examples_get_none():
    assert list(data_warnings(Dataset("toy", ranked(*[[0, 1], [1, 0], [1, 0]] * 10)))) == []
