"""A folder of submissions, as Canvas, Moodle or a person makes it: who sent which files."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scratchqa.course.instructor.identity import Student
from scratchqa.course.marking.submissions import usual_name, without_copy_number
from scratchqa.course.marking.unpacking import Upload, files_below
from scratchqa.utils.errors import InputError

_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(file|onlinetext)_?(?P<file>.*)")
_ATTACHMENT = r"_((?P<number>\d+)_|(?=(text|link)\.html$))(?P<file>.+)"
_CANVAS = (
    re.compile(r"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]{5})(?P<id>)" + _ATTACHMENT),
    re.compile(r"(?P<name>.+?)(?P<late>_LATE)?_(?P<id>\d+)" + _ATTACHMENT),
)
_SYSTEM_FILES = "__MACOSX", "Thumbs.db", "desktop.ini"


@dataclass
class Export:
    uploads: dict[Student, list[Upload]] = field(default_factory=dict)  # by their senders
    late: set[Student] = field(default_factory=set)  # by Canvas's word
    strays: list[str] = field(default_factory=list)  # files that name no sender
    system_files: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path, own: Collection[Path] = ()) -> "Export":
        """`own` are the instructor's files and folders, which may be among the students'."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. If it is the export of a class, unzip it.")
        export, paths = cls(), {}
        for path in _entries(folder, {path.resolve() for path in own}):
            if _is_system_file(path):
                export.system_files += [_origin(file, folder) for file in files_below(path)]
            else:
                paths[_origin(path, folder)] = path
        export._add(paths)
        if not export.uploads:
            raise InputError(
                f"{folder} holds no submission: give each student a subfolder or a zip."
            )
        if len(paths) == 1 and not any(sender.id for sender in export.uploads):
            _refuse_a_folder_of_zips(*paths.values())
        return export

    def _add(self, paths: Mapping[str, Path]) -> None:
        names = {origin: origin.rpartition("/")[2] for origin in paths}
        canvas, by_id = _canvas_names(names.values()), dict[tuple[str, str], Student]()
        plain = {_plain_name(names[origin], path) for origin, path in paths.items()}
        for origin, path in paths.items():
            name, number = names[origin], 0
            if found := _MOODLE.fullmatch(name):
                sender, file = Student(found["name"], found["id"], "moodle"), found["file"]
            elif found := canvas.get(name):
                sender, file = Student(found["name"], found["id"], "canvas"), found["file"]
                file = without_copy_number(file) if file.endswith(".py") else file
                number = int(found["number"] or 0)
            elif path.is_dir() or path.suffix.lower() == ".zip":
                spelt = _plain_name(name, path)
                first = without_copy_number(f"{spelt}.zip").removesuffix(".zip")
                sender, file = Student(first if first in plain else spelt), name
            else:
                self.strays.append(origin)
                continue
            if sender.id:  # a name can change between two downloads
                sender = by_id.setdefault((sender.system, sender.id), sender)
            if name in canvas and canvas[name]["late"]:
                self.late.add(sender)
            self.uploads.setdefault(sender, []).append(Upload(file or name, path, origin, number))


def _entries(folder: Path, own: Collection[Path]) -> Iterator[Path]:
    """A folder that a download from Canvas or Moodle was unzipped into stands for its contents."""
    paths = sorted(folder.iterdir())
    fewest = 1 if _senders([path.name for path in paths]) else 2  # one may match by chance
    for path in paths:
        if path.resolve() in own:
            continue
        is_plain = path.is_dir() and not (_MOODLE.fullmatch(path.name) or _is_system_file(path))
        inner = [entry.name for entry in path.iterdir()] if is_plain else []
        if len(_senders(inner)) >= fewest:
            yield from _entries(path, own)
        else:
            yield path


def _senders(names: Collection[str]) -> set[tuple[str, str]]:
    found = [*filter(None, map(_MOODLE.fullmatch, names)), *_canvas_names(names).values()]
    return {(match["name"], match["id"]) for match in found}


def _canvas_names(names: Collection[str]) -> dict[str, re.Match[str]]:
    """Canvas gives no two files one number, as lab_1_2026_ada.zip and lab_1_2026_bo.zip have."""
    found, files = {}, defaultdict(set)
    for name in names:
        if match := _CANVAS[0].fullmatch(name) or _CANVAS[1].fullmatch(name):
            found[name] = match
            files[match["number"]].add(match["file"])
    return {n: m for n, m in found.items() if not m["number"] or len(files[m["number"]]) == 1}


def _refuse_a_folder_of_zips(path: Path) -> None:
    inner = [p for p in path.iterdir() if not _is_system_file(p)] if path.is_dir() else []
    names = sorted({usual_name(p.name) for p in inner})
    if len(names) > 1 and all(name.endswith(".zip") for name in names):
        raise InputError(
            f"{path} would be one student, but holds only zips, such as {names[0]} and {names[1]}. "
            "If each is a student's, name that folder as the export. If not, unzip them."
        )


def _is_system_file(path: Path) -> bool:
    return path.name.startswith(".") or path.name in _SYSTEM_FILES


def _origin(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()


def _plain_name(name: str, path: Path) -> str:
    return (name if path.is_dir() else name.rpartition(".")[0]).strip()
