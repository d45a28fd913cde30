import gzip
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa.text import load_vectors
from scratchqa.text.vector_files import read_vector_file
from scratchqa.utils.errors import InputError

TEXT = "cat 0.5 -1\ncafé 2 2.5e-1\n".encode()
CAT = b"cat " + struct.pack("<2f", 0.5, -1)
CAFE = "café ".encode() + struct.pack("<2f", 2, 0.25)
FORMS = {
    "glove": TEXT,
    "word2vec text": b"2 2\n" + TEXT,
    "fasttext": b"2 2\n" + TEXT.replace(b"\n", b" \n"),
    "word2vec binary": b"2 2\n" + CAT + b"\n" + CAFE + b"\n",
    "binary without newlines": b"2 2\n" + CAT + CAFE,
    "windows": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
    "windows with a header": b"\xef\xbb\xbf2 2\r\n" + TEXT.replace(b"\n", b"\r\n"),
    "tabs": TEXT.replace(b" ", b"\t"),
    "blank lines": b"\n" + TEXT.replace(b"\n", b"\n\n"),
    "no last newline": TEXT.strip(),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "mine.vec"

    def write_and_read(content):
        path.write_bytes(content)
        return read_vector_file(path)

    return write_and_read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_words_and_table(read, form, pack):
    words, table = read(pack(FORMS[form]))
    assert words == ["cat", "café"]
    assert table.tolist() == [[0.5, -1], [2, 0.25]]
    assert table.dtype == np.float32


@pytest.mark.parametrize("word", ["new york", ". . .", "1984", "3.5", "nan", "\u00a0", "\x85"])
def test_a_word_may_hold_spaces_or_look_like_a_number_even_on_the_first_line(read, word):
    words, table = read(f"{word} 1 2\nroute 66 3 4\n".encode())
    assert words == [word, "route 66"]
    assert table.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no vectors"),
        (b"0 2\n", "has no vectors"),
        (TEXT + b"dog 0.5\n", "line 3: expected a word and 2 numbers, but the line ends in 1"),
        (TEXT + b"dog 0.5 0.5 0.5\n", "line 3: expected a word and 2 numbers, .* ends in 3"),
        (TEXT + b"dog 0.5 O.5\n", "line 3: expected a word and 2 numbers"),
        (b"2 3\n" + TEXT, "line 2: expected a word and 3 numbers"),
        (b"5 2\n" + TEXT, "line 1: the header promises 5 words, but the file has 2"),
        (TEXT + b"dog nan 1\n", "line 3: 'dog' has a NaN"),
        (TEXT.decode().encode("latin-1"), "line 2: the word is not UTF-8"),
        (TEXT.decode().encode("utf-16"), "line 1: this is not UTF-8 text"),
        (b"cat,0.5,1\n", "line 1: .* with spaces between"),
        (TEXT.replace(b"\n", b"\r"), "line 1: lines end in CR alone"),
        (b"2 2\n" + CAT + CAFE[:-1], "word 2: the file ends within this vector"),
        (gzip.compress(TEXT, mtime=0)[:-9], "is damaged or cut off"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"mine\.vec,? {message}"):
        read(content)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_vector_file(tmp_path)


@settings(max_examples=200)
@given(st.sampled_from(list(FORMS.values())), st.integers(0, 30), st.binary(max_size=3))
def test_a_damaged_file_is_refused_or_gives_a_finite_row_for_each_word(read, content, at, noise):
    try:
        words, table = read(content[:at] + noise + content[at + 1 :])
    except InputError:
        return
    assert len(words) == len(table)
    assert np.isfinite(table).all()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("test_glove.txt", (76, 50)),
        ("lee_fasttext.vec", (1762, 10)),
        ("euclidean_vectors.bin", (2747, 10)),
    ],
)
def test_files_written_by_the_real_tools_are_read_in_full(real_data, name, shape):
    words, table = read_vector_file(real_data / "specimens" / name)
    assert words[0] == "the"
    assert table.shape == shape


def test_a_zip_gives_its_one_file_or_the_one_that_is_named(tmp_path):
    path = tmp_path / "glove.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("g/50d.txt", "cat 1 2\n")
        archive.writestr("__MACOSX/g/._50d.txt", "")
    assert read_vector_file(path)[0] == ["cat"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("g/100d.txt", "dog 1 2 3\n")
    with pytest.raises(InputError, match=r"holds 50d\.txt, 100d\.txt\. Name one"):
        read_vector_file(path)
    assert "dog" in load_vectors(path / "100d.txt")


def test_a_word_that_was_cut_in_a_character_or_is_a_space_is_kept(tmp_path):
    cut = ("词" * 40).encode()[:98]
    (tmp_path / "v").write_bytes(b"3 2\n" + cut + b" 1 2\n  3 4\nnew york 5 6\n")
    words, table = read_vector_file(tmp_path / "v")
    assert (words, table[:, 0].tolist()) == (["词" * 32, " ", "new york"], [1, 3, 5])


def test_a_fasttext_model_is_told_to_use_its_vec(tmp_path):
    (tmp_path / "cc.bin").write_bytes((793712314).to_bytes(4, "little") + bytes(99))
    with pytest.raises(InputError, match=r"Use the \.vec"):
        read_vector_file(tmp_path / "cc.bin")
