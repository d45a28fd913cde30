"""The tables that come out: marks.csv, the whole gradebook, and what Canvas and Moodle import."""

from collections.abc import Sequence
from html import escape

from scratchqa.course.instructor.final_marks import Score
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.records import Record, Records
from scratchqa.course.instructor.roster import Student, labels
from scratchqa.course.instructor.tables import Row, number, read_table
from scratchqa.utils.errors import InputError

MARKS = "marks.csv"
Table = tuple[list[str], list[Row]]


def marks(scores: Sequence[Score], plan: Plan) -> Table:
    """The code's marks. Its columns are fixed, but for any that the instructor has added."""
    header = ["student", *(exercise.name for exercise in plan.points), "total", "out_of"]
    rows = []
    for s in scores:
        figures = s.points | {"total": s.code, "out_of": sum(plan.points.values())}
        rows.append(
            s.record.edits | {"student": s.label} | {k: f"{x:g}" for k, x in figures.items()}
        )
    return list(dict.fromkeys([*header, *(name for row in rows for name in row)])), rows


def take_edits(records: Records) -> None:
    """Remember each cell of marks.csv that is not as we left it, and any row that is new to us."""
    path = records.folder / MARKS
    header, rows = read_table(path)
    if header and not {"student", "total", "out_of"} <= set(header):
        raise InputError(f"{path} is not one that this command wrote. Choose another folder.")
    known = {
        label: key for key, label in labels(r.student for r in records.students.values()).items()
    }
    exercises = header[1 : header.index("total")] if header else []
    for row in rows:
        record = records.students.get(known.get(row["student"], ""))
        if record is None:
            record = records.students[row["student"]] = _from_row(row)
        for name in set(header) - {"student", "out_of"}:
            if record.shown and not any(_same(row[name], s.get(name, "")) for s in record.shown):
                record.edits[name] = row[name]
        cells = [number(row[name], f"In {MARKS}, {name} of {row['student']}") for name in exercises]
        if _same(record.edits.get("total", ""), f"{sum(filter(None, cells)):.2f}"):
            del record.edits["total"]  # it only follows the others
        record.edits = {name: cell for name, cell in record.edits.items() if cell.strip()}


def gradebook(scores: Sequence[Score], out_of: float) -> Table:
    header = [
        "student",
        "id",
        "code",
        "written",
        "days_late",
        "final",
        "out_of",
        "flags",
        "comment",
    ]
    rows = []
    for s in scores:
        figures = s.code, sum(filter(None, s.written.values())), s.days_late, s.final, out_of
        cells = (
            s.label,
            s.record.student.id,
            *(f"{x:g}" for x in figures),
            "; ".join(s.flags),
            s.comment,
        )
        rows.append(dict(zip(header, cells)))
    return header, rows


def canvas(scores: Sequence[Score], out_of: float, title: str) -> Table:
    """Canvas wants the first three columns in this order, and finds a student by the ID."""
    rows = [{"Student": s.label, "ID": s.record.student.id, title: f"{s.final:g}"} for s in scores]
    return ["Student", "ID", "Section", title], [
        {"Student": "Points Possible", title: f"{out_of:g}"},
        *rows,
    ]


def moodle(scores: Sequence[Score]) -> Table:
    """A grading worksheet. Moodle wants the column for the time, and reads comments as HTML."""
    header = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]
    rows = []
    for s in scores:
        comment = escape(s.comment).replace("\n", "<br>")
        cells = (
            f"Participant {s.record.student.id}",
            s.record.student.name,
            f"{s.final:.2f}",
            "",
            comment,
        )
        rows.append(dict(zip(header, cells)))
    return header, rows


def _from_row(row: Row) -> Record:
    """For a row that was added by hand, or that an earlier release wrote with no records.

    Any of its cells may be an edit, so all count as edits until the student is marked again.
    """
    return Record(Student(row["student"]), checksum="unknown", shown=[{}])


def _same(a: str, b: str) -> bool:
    try:
        return float(a.replace(",", ".")) == float(b)
    except ValueError:
        return a == b
