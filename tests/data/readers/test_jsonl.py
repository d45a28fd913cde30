import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchqa.data import Example
from scratchqa.data.readers.jsonl import as_json
from scratchqa.utils.errors import InputError

LINE = '{"context": "q", "candidates": ["a", "b"], "labels": [1, 0]}\n'


@st.composite
def examples(draw):
    candidates = draw(st.lists(st.text(), max_size=4))
    labels = st.lists(st.integers(0, 1), min_size=len(candidates), max_size=len(candidates))
    return Example(
        draw(st.lists(st.text(), max_size=3)),
        candidates,
        draw(st.none() | labels),
        draw(st.text()),
        draw(st.lists(st.text(), max_size=2)),
        draw(st.dictionaries(st.text(), st.lists(st.floats(-1e6, 1e6)), max_size=2)),
    )


@given(st.lists(examples(), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_any_example_is_read_back_as_written(read, written, newline):
    assert list(read("a.jsonl.gz", newline.join(map(as_json, written))).examples) == written


def test_an_example_without_an_id_gets_its_number(read):
    text = LINE + "\n" + LINE.replace("{", '{"id": 0, ') + LINE.replace("{", '{"id": null, ')
    assert [example.id for example in read("a.jsonl", text).examples] == ["1", "0", "3"]


def test_a_misspelt_key_is_reported(read):
    (warning,) = read("a.jsonl", LINE.replace("labels", "lables")).warnings
    assert warning.endswith("a.jsonl: Keys that are not used: ['lables'].")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINE[:30], "broken or cut off"),
        (f"[{LINE.strip()}]", "does not start a JSON object"),
        ('{"question": "q", "candidates": []}', "There is no 'context'"),
        ('{"context": "q", "candidates": null}', "There is no 'candidates'"),
        (LINE.replace("[1, 0]", "[1]"), "Give each candidate one label"),
        (LINE.replace("{", '{"context": "r", '), "a key occurs twice"),
        pytest.param('{"context": ' + "[" * 100_000, "The JSON", id="too deep"),
    ],
)
def test_a_faulty_line_is_refused_with_its_number_and_cause(read, line, message):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 3: .*{message}"):
        read("a.jsonl", f"{LINE}\n{line}")
