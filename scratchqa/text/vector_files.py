"""Files of word vectors: GloVe, word2vec (text or binary) and fastText, plain, gzipped or zipped.

They are nearly one format. A record is a word and then its numbers, as text or as float32 bytes.
A header, `words width`, may come first; a binary file always has one.
"""

import gzip
import re
import zipfile
import zlib
from codecs import BOM_UTF8, utf_8_decode
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scratchqa.text.vectors import Table
from scratchqa.utils.errors import InputError

_Stream: TypeAlias = BufferedReader | gzip.GzipFile
_Record: TypeAlias = tuple[str, bytes, NDArray[np.float32]]
"""Where a word is in the file (for messages), the word, and its vector."""

_HEADER = re.compile(rb"\s*(\d{1,9})\s+([1-9]\d{0,4})\s*")
_NOT_TEXT = re.compile(rb"[\x00-\x08]")
_DECIMAL = re.compile(rb"\s[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?(?!\S)")
_FASTTEXT = (793712314).to_bytes(4, "little")
_FORMAT = "Each line must be a word and then its numbers, with spaces between: cat 0.25 -1.5 0.75"


def read_vector_file(path: Path) -> tuple[list[str], Table]:
    """The words in a file, and a table with a row for each, as written."""
    try:
        with ExitStack() as opened:
            return _read(_opened(path, opened), path)
    except (
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        NotImplementedError,
    ) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Download it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name a vector file.") from error


def _opened(path: Path, opened: ExitStack) -> Any:
    """A file inside a zip is named as if the zip were its folder, unless it is the only one."""
    outer = path.parent if path.parent.is_file() else path
    file = opened.enter_context(outer.open("rb"))
    if file.peek(2).startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if outer == path and not file.peek(4).startswith(b"PK\x03\x04"):
        return file
    archive = zipfile.ZipFile(file)
    inside = [Path(name) for name in archive.namelist() if not name.endswith("/")]
    inside = [name for name in inside if not name.name.startswith(".")]
    chosen = [name for name in inside if outer == path or name.name == path.name]
    if len(chosen) != 1:
        names = ", ".join(name.name for name in inside[:9]) or "nothing"
        raise InputError(f"The zip {outer} holds {names}. Name one, as in {outer / 'NAME'}.")
    return BufferedReader(archive.open(chosen[0].as_posix()))  # type: ignore[arg-type, type-var, unused-ignore]


def _read(stream: _Stream, path: Path) -> tuple[list[str], Table]:
    """Tell the format from the first line and the bytes after it, and read the rest."""
    if stream.peek(4).startswith(_FASTTEXT):
        raise InputError(f"{path} is a whole fastText model. Use the .vec file that comes with it.")
    first_line = stream.readline().removeprefix(BOM_UTF8)
    header = _HEADER.fullmatch(first_line)
    if not header:
        lines = enumerate(chain([first_line], stream), 1)
        return _collect(_text_records(lines, None, path), path)

    promised, width = map(int, header.groups())
    if _NOT_TEXT.search(stream.peek(4096)):
        records = _binary_records(stream, width, path)
    else:
        records = _text_records(enumerate(stream, 2), width, path)
    words, table = _collect(records, path)
    if len(words) != promised:
        raise InputError(
            f"{path}, line 1: the header promises {promised} words, but the file has {len(words)}. "
            "If it was cut off, download it again; if you edited it, correct the header."
        )
    return words, table


def _collect(records: Iterable[_Record], path: Path) -> tuple[list[str], Table]:
    """Check each record, and gather them all."""
    words: list[str] = []
    numbers = bytearray()  # grows in place, where stacking a list of rows would hold them twice
    for place, word, vector in records:
        try:
            # word2vec cuts a long word at 98 bytes or so, even in the middle of a character.
            is_whole = len(word) < 90
            words.append(utf_8_decode(word, "strict", is_whole)[0])
        except UnicodeDecodeError:
            raise InputError(f"{place}: the word is not UTF-8. Save the file as UTF-8.") from None
        if not np.isfinite(vector).all():
            raise InputError(f"{place}: {words[-1]!r} has a NaN or an infinity. Remove that word.")
        numbers += vector.tobytes()
    if not words:
        raise InputError(f"{path} has no vectors. {_FORMAT}")
    return words, np.frombuffer(numbers, np.float32).reshape(len(words), -1)


def _text_records(
    lines: Iterable[tuple[int, bytes]], width: int | None, path: Path
) -> Iterator[_Record]:
    """The last `width` fields of a line are numbers. All before them is the word, spaces too.

    Lines stay as bytes, which split at ASCII spaces alone: a no-break space is a word in fastText.
    """
    for number, line in lines:
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        if b"\r" in line.strip():
            raise InputError(f"{place}: lines end in CR alone. Save the file with LF or CRLF.")
        width = width or _numbers_at_end(line)
        if not width:
            raise InputError(f"{place}: this is not UTF-8 text that ends in numbers. {_FORMAT}")
        word, *fields = line.strip().rsplit(maxsplit=width)
        if line[:1].isspace() and len(fields) == width - 1:  # the word is a space itself
            word, fields = line[:1], [word, *fields]
        try:
            vector = np.array(list(map(float, fields)), np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        # A "word" with a decimal in it is the start of a line that has too many numbers.
        if len(vector) != width or _DECIMAL.search(word):
            raise InputError(
                f"{place}: expected a word and {width} numbers, but the line ends in "
                f"{_numbers_at_end(line)}. Correct or remove that line."
            )
        yield place, word, vector


def _numbers_at_end(line: bytes) -> int:
    """How many numbers end the line. The first field is a word, even if it is "1984"."""
    return len(list(takewhile(_is_number, reversed(line.split()[1:]))))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _binary_records(stream: _Stream, width: int, path: Path) -> Iterator[_Record]:
    """A word, a space, and `width` little-endian floats. Some writers add a newline."""
    for number in count(1):
        place = f"{path}, word {number}"
        letters = iter(lambda: stream.read(1), b"")
        word = b"".join(takewhile(lambda letter: letter != b" ", letters)).lstrip(b"\n")
        numbers = stream.read(4 * width)
        if not word and not numbers:
            return
        if len(numbers) < 4 * width:
            raise InputError(f"{place}: the file ends within this vector. Download it again.")
        yield place, word, np.frombuffer(numbers, "<f4")
