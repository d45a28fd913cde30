"""Who the students are: from the names of their files, and from a list of the class."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from scratchqa.course.instructor.tables import read_table
from scratchqa.utils.errors import InputError

_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(file|onlinetext)_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>.+?)(?P<late>_LATE)?_(?P<id>\d+)_(\d+_|(?=(text|link)\.html$))(?P<file>.*)"
)
_UPLOADED_AGAIN = re.compile(r"-(\d+|[0-9a-f-]{36})(?=\.\w+$)")  # Canvas makes tanh.py tanh-1.py


@dataclass
class Student:
    name: str
    id: str = ""
    system: str = ""  # that the id is from: "canvas" or "moodle"
    late: bool = False  # by Canvas's word
    submitted: str = ""
    paths: dict[str, Path] = field(default_factory=dict)  # by the names that the student gave them

    @property
    def key(self) -> str:
        return self.id or self.name


def students_in(folder: Path, out: Path) -> tuple[dict[str, Student], list[str]]:
    """Each student with all their files, by key; and the names of the files that are no one's."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. If it is the export of a class, unzip it.")
    students: dict[str, Student] = {}
    strays = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")) or path.resolve() == out.resolve():
            continue
        if found := _MOODLE.fullmatch(path.name):
            student, file = Student(found["name"], found["id"], "moodle"), found["file"] or "files"
        elif found := _CANVAS.fullmatch(path.name):
            student = Student(found["name"], found["id"], "canvas", bool(found["late"]))
            file = _UPLOADED_AGAIN.sub("", found["file"]) if path.suffix == ".py" else found["file"]
        elif path.is_dir() or path.suffix.lower() == ".zip":
            student, file = Student(path.name if path.is_dir() else path.stem), path.name
        else:
            strays.append(path.name)
            continue
        paths = students.setdefault(student.key, student).paths
        paths[f"{len(paths)}/{file}" if file in paths else file] = path
    if not students:
        raise InputError(f"{folder} holds no submission: give each student a subfolder or a zip.")
    return students, strays


def enrolled(path: Path) -> list[Student]:
    """From Canvas's gradebook, Moodle's grading worksheet, or columns student and submitted."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    header, rows = read_table(path)
    if {"Student", "ID"} <= set(header):
        return [Student(row["Student"], row["ID"], "canvas") for row in rows if row["ID"]]
    if "Identifier" in header:
        times = [row.get("Last modified (submission)", "") for row in rows]
        ids = [re.sub(r"\D", "", row["Identifier"]) for row in rows]
        names = [row.get("Full name", row["Identifier"]) for row in rows]
        return [Student(n, i, "moodle", False, t) for n, i, t in zip(names, ids, times)]
    if "student" in map(str.lower, header):
        rows = [{name.lower(): cell.strip() for name, cell in row.items()} for row in rows]
        named = (row for row in rows if row["student"])
        return [Student(row["student"], submitted=row.get("submitted", "")) for row in named]
    raise InputError(
        f"{path} has no column named student. Nor is it Canvas's gradebook, or Moodle's "
        "grading worksheet in English."
    )


def labels(students: Iterable[Student]) -> dict[str, str]:
    """For each key, the name; or for namesakes, the name and the id."""
    students = list(students)
    counts = Counter(student.name for student in students)
    return {
        s.key: f"{s.name} ({s.id})" if counts[s.name] > 1 and s.id else s.name for s in students
    }


def time_of(text: str, place: str) -> datetime | None:
    """A local time, as in 2027-02-01 23:59, or as Moodle writes it."""
    if text.strip() in ("", "-"):
        return None
    for form in "%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M":
        with suppress(ValueError):
            return datetime.strptime(text.strip(), form)
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text.strip())).tzinfo is None:
            return time
    raise InputError(f"{place} must be a local time, such as 2027-02-01 23:59, and not {text!r}.")
