"""A file as lines of text, and errors that point at one of them."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scratchqa.utils.errors import InputError

MAX_LINE = 10_000_000  # characters

NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # "surrogateescape" leaves these for bad bytes
_NAME_THE_ENCODING = (
    "Save it as UTF-8 text, or a table as .xlsx, or name its encoding, as in "
    "--encoding cp1252 or --encoding utf-16."
)


@contextmanager
def at(path: Path, line: int) -> Iterator[None]:
    """Put the file and the line in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def extension(path: Path) -> str:
    """What names the file's format: ".csv" for both data.CSV and data.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(
    path: Path, encoding: str = "utf-8", remedy: str = _NAME_THE_ENCODING, longest: int = MAX_LINE
) -> Iterator[str]:
    """The lines of a plain or gzipped file, each ending in "\\n" whatever system wrote it."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), start=1):
                with at(path, number):
                    if bad := NOT_TEXT.search(line):
                        byte = ord(bad[0]) % 256
                        raise InputError(f"The byte {byte:#04x} is not {encoding} text. {remedy}")
                    if len(line) > longest:
                        raise InputError(f"The line is over {longest:,} characters. Split it.")
                yield line.removeprefix("\ufeff")  # a byte-order mark
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text. {remedy}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is cut off, or is not gzip. Copy or compress it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_start(path: Path, encoding: str, characters: int, longest: int = MAX_LINE) -> str:
    """A file's text, as far as the line that takes it beyond so many characters."""
    lines, length = [], 0
    for line in read_lines(path, encoding, longest=longest):
        lines.append(line)
        if (length := length + len(line)) > characters:
            break
    return "".join(lines)
