from pathlib import Path

import pytest

from scratchqa.data import is_named, load_data
from scratchqa.utils.errors import InputError


def test_a_path_is_a_file_even_if_a_set_has_that_name():
    assert is_named("wikiqa")
    assert not is_named(Path("wikiqa"))
    assert not is_named("./wikiqa")


def test_a_split_that_a_file_lacks_is_refused(read):
    with pytest.raises(InputError, match="no column or key named 'split'"):
        read("a.csv", "question,answer\nq,a\n", split="test")
    with pytest.raises(InputError, match=r"no split 'test'\. It has 'dev'"):
        read("a.csv", "question,answer,split\nq,a,dev\n", split="test")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "question,answer,Split\nq,a,train\nq,b,Validation\n"),
        (
            "a.jsonl",
            '{"context": "q", "candidates": ["a"], "split": "train"}\n'
            '{"context": "q", "candidates": ["b"], "split": "val"}\n',
        ),
    ],
)
def test_a_file_gives_the_split_that_is_asked_for_and_otherwise_all(read, name, text):
    assert [e.candidates for e in read(name, text, split="dev").examples] == [("b",)]
    assert [e.candidates for e in read(name, text).examples] == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wikiqq"], "Did you mean 'wikiqa'"),
        (["sample", "tset"], "Did you mean 'test'"),
        (["missing.csv"], "Cannot read missing.csv"),
        (["."], "is a folder with no corpus.jsonl"),
    ],
)
def test_a_wrong_name_gets_a_remedy(arguments, message):
    with pytest.raises(InputError, match=message):
        load_data(*arguments)
