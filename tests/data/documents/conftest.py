import pytest

from scratchqa.data.documents import read_document


@pytest.fixture
def document(tmp_path):
    """Save text or bytes under a name, and read that file."""

    def document(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name, name, **options)

    return document


@pytest.fixture
def sections(document):
    """The headings and the text of each passage of a file."""
    return lambda *file: [(one.headings, one.text) for one in document(*file).passages]
