"""The tables that come out: marks.csv, the whole gradebook, and what Canvas and Moodle import."""

from collections.abc import Sequence
from html import escape

from scratchqa.course.instructor.final_marks import Score
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.tables import Table, table_of

MARKS, GRADEBOOK = "marks.csv", "gradebook.csv"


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
