"""One student's files, and which of them counts where several have one name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from scratchqa.course.marking.imports import imports_of
from scratchqa.course.marking.unpacking import DEEPEST, File, Unpacked, Unread, Upload

_AUTOGRAD = {"torch", "jax", "autograd", "tensorflow", "sympy", "numdifftools"}
_LINK = re.compile(r"""\]\(\s*(?:<([^>]+)>|([^)"]+?))\s*(?:"[^"]*")?\)|src=["']([^"']+)""")
_UNWRITTEN = b"raise NotImplementedError"
_COPY = re.compile(r"(-\d+|-[0-9a-f-]{36}| ?\(\d+\))+$")


@dataclass
class Submission:
    files: list[File] = field(default_factory=list)
    zips: list[str] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)

    @classmethod
    def of_uploads(cls, uploads: Iterable[Upload]) -> "Submission":
        found = Unpacked(uploads)
        return cls(found.files, found.zips, found.unread)

    @classmethod
    def read(cls, paths: Mapping[str, Path]) -> "Submission":
        """From files and folders, each under the name that its student gave it."""
        return cls.of_uploads(Upload(name, path, name) for name, path in paths.items())

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> "Submission":
        return cls([File(PurePosixPath(name), 0, text.encode()) for name, text in texts.items()])

    def with_helpers(self, texts: Mapping[str, str]) -> "Submission":
        """With an instructor's modules too. They rank below any of the student's own files."""
        helpers = [
            File(PurePosixPath("given", name), DEEPEST + 1, text.encode())
            for name, text in texts.items()
        ]
        return replace(self, files=self.files + helpers)

    def versions(self, name: str) -> list[File]:
        """The files that could be `name`, such as "xnet/compare.py". The first one counts."""
        wanted = PurePosixPath(name)
        found = [file for file in self.files if usual_name(file.path.name) == wanted.name.lower()]
        return sorted(found, key=lambda file: rank(file, wanted))

    def trouble_with(self, name: str) -> str:
        wanted = PurePosixPath(name)
        if not (found := self.versions(name)):
            damaged = (f"{u.origin} cannot be read: {u.trouble}." for u in self.unread if u.trouble)
            return next(damaged, f"{wanted.name} is missing.")
        if len({f.content for f in found if rank(f, wanted) == rank(found[0], wanted)}) > 1:
            return f"There are different files named {wanted.name}. Hand in one."
        return ""

    def source(self, name: str) -> str:
        found = self.versions(name)
        return found[0].content.decode("utf-8-sig", "replace") if found else ""

    def written_to(self, folder: Path, name: str) -> tuple[Path, list[Path]]:
        """Write all the code. Returns the exercise's file, and the places to import from."""
        own, code = self.versions(name)[0], self.code()
        for file in (*code, own):
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.path).write_bytes(file.content)
        others = (place for file in code for place in file.path.parents)
        return folder / own.path, [folder / p for p in dict.fromkeys([*own.path.parents, *others])]

    def with_imports(self, name: str) -> list[File]:
        """An exercise's file, and the student's other files that it may import, directly or not."""
        found, code = self.versions(name)[:1], self.code()
        for file in found:  # the list grows as it is read
            modules = imports_of(file.content).keys()
            found += [
                f for f in code if {f.path.stem, f.path.parent.name} & modules and f not in found
            ]
        return found

    def autograd_in(self, name: str) -> str:
        """The evidence, if this exercise's file or a helper of it imports a differentiator."""
        for file in self.with_imports(name):
            imports = imports_of(file.content)
            if module := min(imports.keys() & _AUTOGRAD, default=""):
                place = f"{file.path.name}, line {imports[module]}"
                return f"It may use autograd: {place}, imports {module}."
        return ""

    def code(self) -> list[File]:
        found = (file for file in self.files if file.path.suffix.lower() == ".py")
        return sorted(found, key=lambda file: (-file.number, file.depth))


def usual_name(name: str) -> str:
    """In small letters, and without what Canvas and browsers add: tanh-1.py, tanh (1).py."""
    return without_copy_number(name).lower()


def without_copy_number(name: str) -> str:
    path = PurePosixPath(name)
    return _COPY.sub("", path.stem) + path.suffix


def rank(file: File, wanted: PurePosixPath) -> tuple[int, int, bool, bool]:
    """The latest upload comes first; then the fewest zips, the right folder, and the exact name."""
    in_folder = file.path.parent.name == wanted.parent.name
    return -file.number, file.depth, not in_folder, file.path.name != wanted.name


def supersedes(first: File, other: File, folder: str) -> bool:
    """Is it beyond doubt that the student meant the first in rank, and not this other version?"""
    if first.content == other.content:
        return True
    if _UNWRITTEN in first.content and _UNWRITTEN not in other.content:
        return False
    if first.number != other.number:
        if not 0 < other.number < first.number:
            return False
        later, earlier = first.path.parts[1], other.path.parts[1]  # as the student named them
        is_renamed = later != earlier and usual_name(later) == usual_name(earlier)
        return first.depth == 0 or is_renamed
    if not PurePosixPath(other.origin).is_relative_to(first.container):
        return False
    if other.depth > first.depth:  # a loose file's date is only that of its download
        return first.depth > 0 and other.date <= first.date
    return first.path.parent.name == folder != other.path.parent.name


def links(markdown: str) -> list[str]:
    """The files that a written answer shows or links to."""
    targets = ("".join(groups) for groups in _LINK.findall(markdown))
    return [unquote(target) for target in targets if not re.match(r"\w\w+:|#", target)]
