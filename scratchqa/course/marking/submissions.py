"""One student's files, found in folders and zips however they are nested.

A zip is never unpacked: the files that matter are read into memory.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from scratchqa.course.marking.imports import imports_of
from scratchqa.utils.errors import InputError

MOST_BYTES = 50_000_000  # of one zip, packed or unpacked, and of all that is read of a submission
MOST_FILES = 2_000
PICTURES = ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"
DOCUMENTS = ".md", ".txt", ".pdf", ".html", ".csv"
_DEEPEST = 3  # zips in zips
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "venv", "runs", "lessons"}
_AUTOGRAD = {"torch", "jax", "autograd", "tensorflow", "sympy", "numdifftools"}
_LINK = re.compile(r"""\]\(\s*(?:<([^>]+)>|([^)"]+?))\s*(?:"[^"]*")?\)|src=["']([^"']+)""")


class File(NamedTuple):
    path: PurePosixPath  # in which a zip is a folder
    depth: int  # how many zips it is inside
    content: bytes


@dataclass
class Submission:
    files: list[File] = field(default_factory=list)
    unreadable: str = ""  # why some part of it could not be read

    @classmethod
    def read(cls, paths: Mapping[str, Path]) -> "Submission":
        """From files and folders, each under the name that its student gave it."""
        submission = cls()
        for name, path in paths.items():
            for inner, file in _walk(PurePosixPath(*map(_plain, name.split("/"))), path):
                try:
                    _limit(file.stat().st_size)
                    submission._add(inner, file.read_bytes(), depth=0)
                except Exception as error:  # a damaged zip can raise almost anything
                    submission.unreadable = f"{inner} cannot be read: {error}"
        return submission

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> "Submission":
        return cls([File(PurePosixPath(name), 0, text.encode()) for name, text in texts.items()])

    def with_helpers(self, texts: Mapping[str, str]) -> "Submission":
        """With an instructor's modules too. They rank below any of the student's own files."""
        helpers = [
            File(PurePosixPath("given", name), _DEEPEST + 1, text.encode())
            for name, text in texts.items()
        ]
        return Submission(self.files + helpers, self.unreadable)

    def named(self, name: str, folder: str = "") -> list[File]:
        """The different files of this name that are in fewest zips, and if any is, in this folder.

        So an older submission.zip that was left among the files does not count.
        """
        found = [file for file in self.files if file.path.name == name]
        ranks = [(file.depth, file.path.parent.name != folder) for file in found]
        best = [file for file, rank in zip(found, ranks) if rank == min(ranks)]
        return list({file.content: file for file in best}.values())

    def trouble_with(self, name: str) -> str:
        """`name` is that of an exercise's file, after its assignment's folder if it has one."""
        found = self._exercise(name)
        if len(found) > 1:
            return f"There are different files named {found[0].path.name}. Hand in one."
        if not found:
            return self.unreadable or f"{PurePosixPath(name).name} is missing."
        return ""

    def source(self, name: str) -> str:
        found = self._exercise(name)
        return found[0].content.decode("utf-8-sig", "replace") if found else ""

    def written_to(self, folder: Path, name: str) -> tuple[Path, list[Path]]:
        """Write all the code. Returns the exercise's file, and the places to import from."""
        own, code = self._exercise(name)[0], self._code()
        for file in (*code, own):
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.path).write_bytes(file.content)
        others = (place for file in code for place in file.path.parents)
        return folder / own.path, [folder / p for p in dict.fromkeys([*own.path.parents, *others])]

    def autograd_in(self, name: str) -> str:
        """The evidence, if this exercise's file or a helper of it imports a differentiator."""
        waiting, seen = self._exercise(name)[:1], set()
        while waiting:
            file = waiting.pop()
            imports = imports_of(file.content)
            if module := min(imports.keys() & _AUTOGRAD, default=""):
                place = f"{file.path.name}, line {imports[module]}"
                return f"It may use autograd: {place}, imports {module}."
            seen.add(file.path)
            helpers = (
                f for f in self._code() if {f.path.stem, f.path.parent.name} & imports.keys()
            )
            waiting += [helper for helper in helpers if helper.path not in seen]
        return ""

    def _exercise(self, name: str) -> list[File]:
        return self.named(PurePosixPath(name).name, PurePosixPath(name).parent.name)

    def _code(self) -> list[File]:
        return sorted((f for f in self.files if f.path.suffix == ".py"), key=lambda f: f.depth)

    def _add(self, path: PurePosixPath, content: bytes, depth: int) -> None:
        if path.suffix.lower() != ".zip":
            _limit(sum(len(file.content) for file in self.files) + len(content), len(self.files))
            self.files.append(File(path, depth, content))
        elif depth < _DEEPEST:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                entries = archive.infolist()
                _limit(sum(entry.file_size for entry in entries), len(entries))
                for entry in sorted(entries, key=lambda e: e.filename.lower().endswith(".zip")):
                    inner = PureWindowsPath(entry.filename)  # it cuts at either kind of slash
                    parts = [part for part in inner.parts if part not in (inner.anchor, "..")]
                    if is_read(inner.name) and not (entry.is_dir() or any(map(is_clutter, parts))):
                        self._add(
                            path.joinpath(*map(_plain, parts)), archive.read(entry), depth + 1
                        )


def links(markdown: str) -> list[str]:
    """The files that a written answer shows or links to."""
    targets = ("".join(groups) for groups in _LINK.findall(markdown))
    return [unquote(target) for target in targets if not re.match(r"\w\w+:|#", target)]


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def is_read(name: str) -> bool:
    return name.lower().endswith((".py", ".zip", *PICTURES, *DOCUMENTS))


def _walk(name: PurePosixPath, path: Path) -> Iterator[tuple[PurePosixPath, Path]]:
    if path.is_dir():
        for inner in sorted(path.iterdir(), key=lambda p: (p.suffix.lower() == ".zip", p.name)):
            if not (is_clutter(inner.name) or inner.is_symlink()):
                yield from _walk(name / _plain(inner.name), inner)
    elif path.is_file() and is_read(name.name):
        yield name, path


def _plain(name: str) -> str:
    """A name that every file system takes."""
    return re.sub(r"[^\w .()-]", "_", name)[-60:]


def _limit(size: int, count: int = 0) -> None:
    if size > MOST_BYTES or count > MOST_FILES:
        raise InputError(
            f"it is over the limit of {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files. Hand in "
            "the zip that 'scratchqa course submit' makes."
        )
