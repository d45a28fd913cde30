"""Files as users save them, and files that cannot be read."""

import unicodedata

import pytest

from scratchqa.data.documents import limits, reading
from scratchqa.utils.errors import InputError

TEXT = "# Café\n\nIt opens\nat nine.\n\n<p>It shuts at five.</p>\n"
SAVED = {
    "bom": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "trailing spaces": TEXT.replace("\n", "  \n"),
    "no-break spaces": TEXT.replace("It ", "It\xa0"),
    "nfd": unicodedata.normalize("NFD", TEXT),
}


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_was_saved_makes_no_difference(document, name, way):
    assert document(name, SAVED[way]) == document(name, TEXT)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(document, encoding):
    with pytest.raises(InputError, match="--encoding"):
        document("a.txt", TEXT.encode(encoding))
    assert document("a.txt", TEXT.encode(encoding), encoding=encoding) == document("a.txt", TEXT)


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.ipynb"])
@pytest.mark.parametrize("content", ["%PDF-1.4 and no more", "PK\3\4", "[]", '{"nbformat": 4}'])
def test_a_damaged_file_is_refused_without_noise(document, capfd, name, content):
    with pytest.raises(InputError, match="damaged"):
        document(name, content)
    assert capfd.readouterr() == ("", "")


def test_an_empty_file_has_a_note_and_no_passages(document):
    assert document("a.md", " \n") == document("a.docx", "") == ([], ["it has no text"])


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_a_file_past_a_limit_is_refused(document, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 10)
    with pytest.raises(InputError, match="over 10 characters"):
        document(name, TEXT)
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over 10 bytes"):
        document(name, TEXT)
