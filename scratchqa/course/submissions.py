"""Students' files, found in folders and zips however they are nested.

A zip is never unpacked: its Python files are read into memory, and known by their bare names.
"""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from scratchqa.errors import InputError

MOST_BYTES = 50_000_000  # of one zip, packed or unpacked, and of a submission's Python files
MOST_FILES = 2_000
_DEEPEST = 3  # zips in zips
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages"}
_MOODLE_OR_CANVAS = r"_\d+_assignsubmission_file_?$|(_LATE)?_\d+_\d+_.*$"


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    doubled: set[str] = field(default_factory=set)  # names that two different files share
    unreadable: str = ""

    @classmethod
    def read(cls, path: Path) -> "Submission":
        return cls.of(_python_files(path))

    @classmethod
    def of(cls, files: Iterable[tuple[str, bytes]]) -> "Submission":
        submission, total = cls(), 0
        try:
            for count, (name, content) in enumerate(files, start=1):
                _limit(total := total + len(content), count)
                if submission.files.setdefault(name, content) != content:
                    submission.doubled.add(name)
        except (InputError, OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as e:
            return cls(unreadable=f"The submission cannot be read: {e}")
        return submission

    def trouble_with(self, name: str) -> str:
        if name in self.doubled:
            return f"There are different files named {name}. Hand in one."
        return self.unreadable or ("" if name in self.files else f"{name} is missing.")


def students_in(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each student's subfolder or zip, by name; and the names of the files that are neither."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. If it is the export of a class, unzip it.")
    entries = [path for path in sorted(folder.iterdir()) if not _is_clutter(path.name)]
    paths = [path for path in entries if path.is_dir() or path.suffix.lower() == ".zip"]
    if not paths:
        raise InputError(f"{folder} holds no submission: give each student a subfolder or a zip.")
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    names = [re.sub(_MOODLE_OR_CANVAS, "", stem) or stem for stem in stems]
    counts = Counter(names)  # namesakes keep their whole file names, which tell them apart
    students = {name if counts[name] == 1 else path.name: path for name, path in zip(names, paths)}
    return students, [path.name for path in entries if path not in paths]


def _python_files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            if not (_is_clutter(inner.name) or inner.is_symlink()):
                yield from _python_files(inner)
    elif path.is_file() and path.suffix.lower() in (".py", ".zip"):
        _limit(path.stat().st_size)
        yield from _opened(path.name, path.read_bytes(), depth=0)


def _opened(name: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    if re.fullmatch(r"\w{1,100}\.py", name, re.ASCII):
        yield name, content
    elif name.lower().endswith(".zip") and depth < _DEEPEST:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _limit(sum(entry.file_size for entry in archive.infolist()), len(archive.infolist()))
            for entry in archive.infolist():
                inner = PureWindowsPath(entry.filename)  # it cuts at either kind of slash
                if not any(map(_is_clutter, inner.parts)):
                    yield from _opened(inner.name, archive.read(entry), depth + 1)


def _is_clutter(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in _CLUTTER


def _limit(size: int, count: int = 0) -> None:
    if size > MOST_BYTES or count > MOST_FILES:
        raise InputError(
            f"it is over the limit of {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files. Hand in "
            "the zip that 'scratchqa course submit' makes."
        )
