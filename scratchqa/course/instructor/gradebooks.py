"""The tables that come out: marks.csv, the whole gradebook, and what Canvas and Moodle import."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from scratchqa.course.instructor.final_marks import Score
from scratchqa.course.instructor.identity import Student
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.records import Record, Records
from scratchqa.course.instructor.tables import Table, number, points_in, read_table, table_of
from scratchqa.utils.errors import InputError

MARKS, GRADEBOOK = "marks.csv", "gradebook.csv"
_FIXED = "student", "total", "out_of"


def marks(scores: Sequence[Score], plan: Plan) -> Table:
    """The code's marks. Its columns are fixed, but for any that the instructor has added."""
    header = ["student", *(exercise.name for exercise in plan.points), "total", "out_of"]
    rows = []
    for s in scores:
        figures = s.points | {"total": s.code, "out_of": sum(plan.points.values())}
        rows.append(
            s.record.edits | {"student": s.label} | {k: f"{x:g}" for k, x in figures.items()}
        )
    return Table(list(dict.fromkeys([*header, *(name for row in rows for name in row)])), rows)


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


def gradebook(scores: Sequence[Score], out_of: float) -> Table:
    """A final mark that is in doubt is left empty."""
    header = "student", "id", "code", "written", "days_late", "final", "out_of", "flags", "comment"
    rows = []
    for s in scores:
        parts = (f"{x:g}" for x in (s.code, sum(filter(None, s.written.values())), s.days_late))
        final, flags = "" if s.doubts else f"{s.final:g}", [*s.doubts, *s.to_enter, *s.flags]
        own = s.label, s.record.student.id
        rows.append((*own, *parts, final, f"{out_of:g}", "; ".join(flags), s.comment))
    return table_of(header, rows)


def imports(scores: Sequence[Score], out_of: float, title: str) -> dict[str, Table]:
    """The files for the systems that know any of the students."""
    tables = {}
    if own := [score for score in scores if "canvas" in score.record.ids]:
        tables["canvas.csv"] = _canvas(own, out_of, title)
    if own := [score for score in scores if "moodle" in score.record.ids]:
        tables["moodle.csv"] = _moodle(own)
    return tables


def _canvas(scores: Sequence[Score], out_of: float, title: str) -> Table:
    """Canvas wants the first three columns in this order, and finds a student by the ID."""
    rows = [(s.label, s.record.ids["canvas"], "", f"{s.final:g}") for s in scores]
    points = "Points Possible", "", "", f"{out_of:g}"
    return table_of(["Student", "ID", "Section", title], [points, *rows])


def _moodle(scores: Sequence[Score]) -> Table:
    """A grading worksheet. Moodle wants the column for the time, and reads comments as HTML."""
    header = "Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"
    rows = []
    for s in scores:
        own = f"Participant {s.record.ids['moodle']}", s.record.student.name
        rows.append((*own, f"{s.final:.2f}", "", escape(s.comment).replace("\n", "<br>")))
    return table_of(header, rows)


def _same(a: str, b: str) -> bool:
    return a.split() == b.split() or (number(a) is not None and number(a) == number(b))
