import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa.data.readers.lines import MAX_LINE
from scratchqa.utils.errors import InputError

TABLE = "question,answer\nq,a\nq,café\n"
FILES = {
    "a.csv": b'id,question,answer,label\n1,q,"a, b",1\n1,q,c,0\n',
    "a.tsv": b'question1\tquestion2\tlabel\nq\t"a\t1\nq\tb\t0\n',
    "a.jsonl": b'{"context": ["q"], "candidates": ["a"], "labels": [1], "vectors": {"v": [1]}}\n',
    "a.xml": b"<QApairs id='1'><question>q</question><positive>a &amp; b</positive></QApairs>",
    "a.csv.gz": gzip.compress(TABLE.encode(), mtime=0),
}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    with pytest.raises(InputError, match=r"a\.csv, line \d: The byte 0x(e9|ff) .*--encoding"):
        read("a.csv", TABLE.encode(encoding))
    dataset = read("a.csv", TABLE.encode(encoding), encoding=encoding)
    assert dataset.examples[0].candidates == ("a", "café")


@pytest.mark.parametrize("encoding", ["utf-99", "hex", "utf-16"])
def test_a_wrong_encoding_is_refused_by_the_name_of_its_flag(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read("a.csv", TABLE, encoding=encoding)


@pytest.mark.parametrize("content", [FILES["a.csv.gz"][:-9], TABLE.encode()])
def test_broken_gzip_is_refused(read, content):
    with pytest.raises(InputError, match="is cut off, or is not gzip"):
        read("a.csv.gz", content)


def test_a_line_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="line 4: The line is over 10,000,000 characters"):
        read("a.csv", TABLE + "a" * (MAX_LINE + 1))


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(FILES)),
    st.integers(0, 80),
    st.integers(0, 10),
    st.binary(max_size=3) | st.text('",\t\n\r<>/{}[]:1 ', max_size=4).map(str.encode),
)
def test_a_damaged_file_gives_examples_or_a_message_that_names_it(read, name, start, cut, patch):
    try:
        outcome = read(name, FILES[name][:start] + patch + FILES[name][start + cut :]).name
    except InputError as error:
        outcome = str(error)
    assert name in outcome
