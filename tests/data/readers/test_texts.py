"""Tables with one text a row."""

import pytest

from scratchqa.data import Example, hold_out
from scratchqa.data.readers.faq import read_faq
from scratchqa.data.readers.jsonl import as_json
from scratchqa.utils.errors import InputError

ROWS = '"Win, now",1\nAt noon?,0\n'
EXPECTED = [Example([], ["Win, now"], [1], "1"), Example([], ["At noon?"], [0], "2")]


def texts(dataset):
    return [text for example in dataset.examples for text in example.candidates]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("text,label\n" + ROWS, None),
        ("Sentence,Label\n" + ROWS, None),
        ("review,sentiment\n" + ROWS, None),
        ("Category\tMessage\n1\tWin, now\n0\tAt noon?\n", None),
        (",text,label\n0," + ROWS.replace("\nAt", "\n1,At"), None),
        ("body,spam\n" + ROWS, "text=body,label=spam"),
        ("text,spam\n" + ROWS, "label=spam"),
        ("question,answer,label\nq," + ROWS.replace("\nAt", "\nq,At"), "text=answer"),
        (ROWS, "text,label"),
        ("id,text,label\n7," + ROWS.replace("\nAt", "\n8,At"), "_,text,label"),
        ("text,label\n" + ROWS, "text,label"),
    ],
)
def test_each_row_is_an_example_with_no_context(read, content, columns):
    dataset = read("a.csv", content, columns=columns)
    assert (list(dataset.examples), dataset.task) == (EXPECTED, "classification")
    assert dataset.rule.endswith("is one example, with no context.")


def test_the_examples_read_back_from_json_lines(read):
    assert list(read("a.jsonl", "\n".join(map(as_json, EXPECTED))).examples) == EXPECTED


def test_rows_with_one_id_stay_apart(read):
    assert [e.id for e in read("a.csv", "id,text\nx,a\nx,b\n").examples] == ["x", "x"]


@pytest.mark.parametrize("title", ["", "Text\n", "text,label\n"])
def test_a_pair_of_columns_comes_before_a_text_column(read, title):
    content = title + "question,sentence,text,review,category,label\nq,a,t,r,c,1\n"
    assert list(read("a.csv", content).examples) == [Example("q", ["a"], [1], "1")]


def test_a_title_that_could_be_a_header_is_passed_over(read):
    assert list(read("a.csv", "Review\n\ntext,label\n" + ROWS).examples) == EXPECTED


def test_a_class_named_like_a_header_does_not_make_its_row_a_header(read):
    rows = "Fine,review\nBuy,spam\n"
    assert texts(read("a.csv", rows, columns="text,label")) == ["Fine", "Buy"]
    with pytest.raises(InputError, match=r"line 1: .* is not a header.*text=NAME"):
        read("a.csv", "body,kind\n" + rows)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\nWin, now; or never\n"At, noon"\n', ["Win, now; or never", "At, noon"]),
        ('text\n"Two\nlines"\nOne\n', ["Two\nlines", "One"]),
        ('text\n"Stop" he said\nOne\n', ['"Stop" he said', "One"]),
        ("Our export\ntext\na\nb\n", ["a", "b"]),
        (",text\n0,a\n1,b\n", ["a", "b"]),
        ("text,label\na,\nb,\n", ["a", "b"]),
    ],
)
def test_texts_without_labels_load(read, content, expected):
    dataset = read("a.csv", content)
    assert texts(dataset) == expected
    assert [example.labels for example in dataset.examples] == [None, None]


def test_a_column_that_may_be_the_context_is_reported(read):
    (warning,) = read("a.csv", "question,text,label\nq,a,1\nq,b,0\n").warnings
    assert "not used: ['question']" in warning


def test_a_bare_comma_is_not_taken_for_a_third_class(read):
    with pytest.raises(InputError, match="line 4: Expected 2 cells"):
        read("a.csv", "text,label\na,ham\nb,spam\nWell, then,ham\n")


@pytest.mark.parametrize("columns", ["context,text", "context,candidate,text", "context=q"])
def test_columns_cannot_join_a_text_to_a_context(read, columns):
    with pytest.raises(InputError, match=r"Cannot follow|is not a header"):
        read("a.csv", "q,text\na,b\n", columns=columns)


def test_a_table_of_texts_is_not_a_faq(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n" + ROWS)
    with pytest.raises(InputError, match="is not a header"):
        read_faq(tmp_path / "a.csv", None, "utf-8")


def test_copies_of_a_text_are_held_out_together(read):
    rows = "".join(f"text {n % 20},{n % 2}\n" for n in range(100))
    train, dev = hold_out(read("a.csv", "text,label\n" + rows))
    assert not set(texts(train)) & set(texts(dev))
