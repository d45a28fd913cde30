"""Reading what a student handed in, from folders and zips however they are nested.

A zip is never unpacked onto the disk. Each file is read into memory, or listed with the reason why
it was not.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from scratchqa.utils.errors import InputError

MOST_BYTES = 50_000_000  # of one zip, packed or unpacked, and of all that is read of a submission
MOST_FILES = 2_000
DEEPEST = 3  # zips in zips
PICTURES = ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"
TEXTS = ".md", ".markdown", ".txt", ".html", ".csv", ".tex"
DOCUMENTS = ".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".ipynb"
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "venv", "runs", "lessons"}


class Upload(NamedTuple):
    """One file or folder of a student's."""

    name: str  # that the student gave it
    path: Path
    origin: str  # what the instructor sees it as
    number: int = 0  # Canvas numbers attachments in the order in which they arrive


class File(NamedTuple):
    path: PurePosixPath  # under which it is marked; a zip counts as a folder
    depth: int  # how many zips it is inside
    content: bytes
    origin: str = ""
    container: str = ""  # the origin of the innermost zip that holds it, or else of its upload
    number: int = 0  # of its upload
    date: tuple[int, ...] = ()  # of its last change, if it is in a zip


class Unread(NamedTuple):
    origin: str
    trouble: str = ""  # none, for a file that is passed over because of its type or its folder


class Unpacked:
    def __init__(self, uploads: Iterable[Upload]) -> None:
        self.files: list[File] = []
        self.zips: list[str] = []  # the origins of those that were opened
        self.unread: list[Unread] = []
        self._bytes = 0
        for upload in uploads:
            self._add_upload(upload)

    def _add_upload(self, upload: Upload) -> None:
        folder = [str(upload.number)] if upload.number else []  # two may have one name
        top = PurePosixPath(*folder, *map(_plain, upload.name.split("/")))
        place = File(top, 0, b"", upload.origin, upload.origin, upload.number)
        for path in sorted(files_below(upload.path), key=lambda path: _code_first(path.name)):
            parts = path.relative_to(upload.path).parts
            file = _inside(place, parts)
            if any(map(is_clutter, parts)):
                self.unread.append(Unread(file.origin))
            elif not path.is_file() or (parts and path.is_symlink()):
                self.unread.append(Unread(file.origin, "it is a link, or no ordinary file"))
            else:
                self._add(file, path.stat().st_size, path.read_bytes)

    def _add(self, file: File, size: int, read: Callable[[], bytes]) -> None:
        suffix = file.path.suffix.lower()
        try:
            if suffix == ".zip":
                _limit(size)
                self._add_zip(file, read())
            elif suffix in (".py", *PICTURES, *TEXTS, *DOCUMENTS):
                _limit(self._bytes + size, len(self.files))
                self.files.append(file._replace(content=read()))
                self._bytes += size
            else:
                self.unread.append(Unread(file.origin))
        except Exception as error:  # a damaged zip can raise almost anything
            self.unread.append(Unread(file.origin, str(error) or "it is cut short"))

    def _add_zip(self, file: File, content: bytes) -> None:
        if file.depth == DEEPEST:
            raise InputError(f"it is inside {DEEPEST} other zips")
        if not zipfile.is_zipfile(io.BytesIO(content)):
            raise InputError("it is cut short, or is no zip")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = [e for e in archive.infolist() if not e.filename.endswith(("/", "\\"))]
            _limit(sum(entry.file_size for entry in entries), len(entries))
            self.zips.append(file.origin)
            place = file._replace(depth=file.depth + 1, container=file.origin)
            for entry in sorted(entries, key=lambda entry: _code_first(entry.filename)):
                name = PureWindowsPath(entry.filename)  # it cuts at either kind of slash
                parts = tuple(part for part in name.parts if part not in (name.anchor, ".."))
                inner = _inside(place, parts)._replace(date=entry.date_time)
                if not parts or any(map(is_clutter, parts)):
                    self.unread.append(Unread(inner.origin))
                else:
                    self._add(inner, entry.file_size, partial(archive.read, entry))


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def files_below(path: Path) -> Iterator[Path]:
    """The path itself, if it is no folder. A link inside a folder is not followed."""
    if not path.is_dir():
        yield path
        return
    for inner in sorted(path.iterdir()):
        yield from [inner] if inner.is_symlink() else files_below(inner)


def _inside(place: File, parts: tuple[str, ...]) -> File:
    path, origin = place.path.joinpath(*map(_plain, parts)), "/".join([place.origin, *parts])
    return place._replace(path=path, origin=origin)


def _code_first(name: str) -> tuple[bool, bool]:
    """And zips last, so that what goes over the limits is what matters least."""
    return not name.lower().endswith(".py"), name.lower().endswith(".zip")


def _plain(name: str) -> str:
    """A name that every file system takes."""
    return re.sub(r"[^\w .()-]|^\.+$", "_", name)[-60:]


def _limit(size: int, count: int = 0) -> None:
    if size > MOST_BYTES or count > MOST_FILES:
        raise InputError(
            f"it is over the limit of {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files, which "
            "the zip from 'scratchqa course submit' keeps to"
        )
