"""What the instructor has changed by hand in the tables that the last run wrote."""

from pathlib import Path

from scratchqa.course.instructor.gradebooks import GRADEBOOK, MARKS
from scratchqa.course.instructor.identity import Student
from scratchqa.course.instructor.records import Record, Records
from scratchqa.course.instructor.tables import Table, number, points_in, read_table
from scratchqa.utils.errors import InputError

_FIXED = "student", "total", "out_of"


def read_marks(folder: Path) -> Table:
    """marks.csv as it is now, with no header if there is none."""
    if not (path := folder / MARKS).exists():
        return Table([], [])
    table = read_table(path, _FIXED)
    if not set(_FIXED) <= set(table.header):
        raise InputError(f"{path} is not one that this command wrote. Choose another folder.")
    return table


def exercises_in(table: Table) -> list[str]:
    """The columns before the total, less any of the instructor's notes."""
    columns = table.header[1 : table.header.index("total")] if table.header else []
    return [c for c in columns if any(number(row[c]) is not None for row in table.rows)]


def take_edits(records: Records, folder: Path) -> None:
    """Remember each cell of marks.csv that is not as it was written, and any row that was added."""
    table, seen = read_marks(folder), set()
    known = {Student(r.shown.get("student", "")).cells: r for r in records.students if r.shown}
    exact = {record.shown["student"]: record for record in records.students if record.shown}
    for line, row in zip(table.lines, table.rows):
        student, place = Student(row["student"]), f"In {folder / MARKS}, line {line}"
        if not student.name or student in seen:
            raise InputError(f"{place}, the student is missing, or has a row already.")
        seen.add(student)
        if not (record := exact.get(student.name) or known.get(student.cells)):
            records.students.append(record := Record(student, student))
        for name in row.keys() - {"student", "out_of"}:
            if not _same(row[name], record.shown.get(name, "")):
                record.edits[name] = row[name]
        points = {
            name: points_in(row[name], f"{place}, {name} of {student}")
            for name in (*records.exercises, "total")
            if row.get(name)
        }
        if points.pop("total", None) == round(sum(points.values()), 2):
            record.edits.pop("total", None)  # it only follows the others
        record.edits = {
            name: record.edits[name] for name in sorted(record.edits) if record.edits[name]
        }


def refuse_edits_of_the_gradebook(records: Records, folder: Path) -> None:
    """It is not read, so a mark that was typed into it would be lost."""
    published = {r.published["student"]: r.published for r in records.students if r.published}
    if not (published and (path := folder / GRADEBOOK).exists()):
        return
    for row in read_table(path, ["student", "final", "comment"], others=False).rows:
        for name, cell in published.get(row.get("student", ""), {}).items():
            if not _same(row.get(name, cell), cell):
                raise InputError(
                    f"In {path}, {name} of {row['student']} has been changed, but marks are not "
                    f"read from there. Enter it in sheet.csv, and delete {GRADEBOOK}."
                )


def _same(a: str, b: str) -> bool:
    return a.split() == b.split() or (number(a) is not None and number(a) == number(b))
