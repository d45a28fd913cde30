"""The list of a class: Canvas's gradebook, Moodle's grading worksheet, or a table of one's own."""

import re
from pathlib import Path

from scratchqa.course.instructor.identity import Student
from scratchqa.course.instructor.tables import Row, Table, read_table
from scratchqa.course.instructor.times import times_in
from scratchqa.utils.errors import InputError

_NAMES = "student", "full name", "name"
_SPLIT_NAMES = ("lastname", "firstname"), ("last name", "first name")
_IDS = "identifier", "id", "student id"
_TIMES = "last modified (submission)", "submitted"
_COLUMNS = *_NAMES, *_SPLIT_NAMES[0], *_SPLIT_NAMES[1], *_IDS, *_TIMES, "section"


def read_roster(path: Path) -> dict[Student, str]:
    """Each student, with the time at which they submitted, if it is given."""
    table = read_table(path, _COLUMNS, others=False)
    system, students = _system(table), {}
    for line, row in zip(table.lines, table.rows):
        name, number = _name(row), _first(row, _IDS)
        if system == "moodle":  # it writes "Participant 21"
            number = re.sub(r"\D", "", number)
        if number or (name and system != "canvas"):  # Canvas has rows of points, with no id
            student = Student(name or number, number, system)
            if student in students and not number:
                raise InputError(f"{path} has {name} twice. Tell them apart in a column named id.")
            students[student] = f"In {path}, line {line}, the time of {name}", _first(row, _TIMES)
    if not students:
        raise InputError(
            f"{path} has no column named student, or no one in it. Nor is it Canvas's gradebook, "
            "or Moodle's grading worksheet with its header in English."
        )
    times = times_in(dict(students.values()))
    return {student: str(times.get(place, "")) for student, (place, _) in students.items()}


def _system(table: Table) -> str:
    if "identifier" in table.header:
        return "moodle"
    has_points = any(_name(row).startswith("Points Possible") for row in table.rows)
    return "canvas" if has_points and "id" in table.header else ""


def _name(row: Row) -> str:
    split = (", ".join(filter(None, map(row.get, pair))) for pair in _SPLIT_NAMES)
    return _first(row, _NAMES) or next(filter(None, split), "")


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next((row[name] for name in columns if name in row), "")
