"""One reader for each format, chosen by the file's extension."""

import stat
from collections.abc import Callable
from pathlib import Path

from scratchqa.data.documents.block import Contents
from scratchqa.data.documents.html import read_html
from scratchqa.data.documents.joining import make_passages
from scratchqa.data.documents.limits import MAX_BYTES, check_characters
from scratchqa.data.documents.markdown import markdown_blocks, read_markdown
from scratchqa.data.documents.notebook import read_notebook
from scratchqa.data.documents.passage import Document, Passage
from scratchqa.data.documents.pdf import read_pdf
from scratchqa.data.documents.plain_text import plain_text_blocks, read_plain_text
from scratchqa.data.documents.word import read_word
from scratchqa.utils.errors import InputError

_MARKDOWN = ".md", ".markdown", ".mdx", ".qmd", ".rmd"
_READERS: dict[str, Callable[[bytes, str], Contents]] = {
    **dict.fromkeys([".txt", ".text", ".rst", ".adoc", ".org", ".tex"], read_plain_text),
    **dict.fromkeys(_MARKDOWN, read_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_html),
    ".pdf": read_pdf,
    ".docx": read_word,
    ".ipynb": read_notebook,
}
NOT_A_FILE = "It is a pipe, a device or the like. Save its text in a file."


def read_document(path: Path, source: str, encoding: str = "utf-8") -> Document:
    """The passages of a file. An InputError gives the cause without naming the file."""
    if reason := unknown_format(path):
        raise InputError(reason)
    data, extension = _read_bytes(path), path.suffix.lower()
    try:
        blocks, notes = _READERS[extension](data, encoding) if data else Contents([])
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # the libraries raise errors of every kind for damaged files
        raise InputError(f"It is damaged, or is not a {extension} file. Save it again.") from error
    check_characters(sum(len(block.text) for block in blocks))
    return Document(list(make_passages(blocks, source)), [*notes] if blocks else ["it has no text"])


def passages_of(text: str, source: str) -> list[Passage]:
    """The passages of a text: Markdown if `source` is named so, and otherwise plain text."""
    read = markdown_blocks if source.lower().endswith(_MARKDOWN) else plain_text_blocks
    return list(make_passages(read(text), source))


def unknown_format(path: Path) -> str | None:
    """Why a file with this name is not read, or None if it is read."""
    extension = path.suffix.lower()
    if extension in _READERS:
        return None
    if not extension:
        return "It has no extension. If it is text, add .txt to its name."
    return f"{extension} files are not read. If it holds text, save it as .pdf, .docx or .txt."


def unreadable(error: OSError) -> str:
    return f"It cannot be read: {error.strerror}. Check its path and its permissions."


def _read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise InputError(NOT_A_FILE)
        if status.st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES:,} bytes. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(unreadable(error)) from None
