from pathlib import Path

import pytest

from scratchqa.data import is_named, load_data
from scratchqa.utils.errors import InputError


def test_a_path_is_a_file_even_if_a_set_has_that_name():
    assert is_named("wikiqa")
    assert not is_named(Path("wikiqa"))
    assert not is_named("./wikiqa")


def test_a_file_has_no_splits(read):
    text = "question,answer\nq,a\n"
    assert read("a.csv", text, split="test") == read("a.csv", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wikiqq"], "Did you mean 'wikiqa'"),
        (["sample", "tset"], "Did you mean 'test'"),
        (["missing.csv"], "Cannot read missing.csv"),
        (["."], "Cannot read"),
    ],
)
def test_a_wrong_name_gets_a_remedy(arguments, message):
    with pytest.raises(InputError, match=message):
        load_data(*arguments)
