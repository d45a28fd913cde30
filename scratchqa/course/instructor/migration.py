"""The records of a marks folder that an earlier release wrote.

Format 1 has marks.csv and the feedback pages alone. Format 2 has a records.json too, which calls
itself format 1.
"""

import re
from pathlib import Path
from typing import Any

from scratchqa.course.instructor.edits import exercises_in, read_marks
from scratchqa.course.instructor.gradebooks import MARKS
from scratchqa.course.instructor.identity import Student, labels
from scratchqa.course.instructor.pages import page_names
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.records import Contents, Record, Records, results_of
from scratchqa.course.instructor.tables import Row, number
from scratchqa.course.instructor.times import times_in
from scratchqa.course.marking.marks import Result
from scratchqa.course.migration import EDITION

BEFORE = "marks-before.csv"  # a copy of the table of format 1
_UNKNOWN = "unknown"  # the checksum of work that was marked with no records
_POINTS = re.compile(r"<h2>(\w+) <span>([\d.]+) of ([\d.]+)</span>")


def usual_plan(records: Records) -> Plan:
    """A folder that was marked with no plan keeps the exercises that its release then gave."""
    for plan in map(Plan.usual, range(1, EDITION)):
        if {exercise.name for exercise in plan.points} == set(records.exercises):
            return plan
    return Plan.usual(EDITION)


def from_format_1(folder: Path) -> Records:
    table = read_marks(folder)
    records = Records(exercises=exercises_in(table))
    records.files = [f"feedback/{path.name}" for path in folder.glob("feedback/*.html")]
    records.files.append(MARKS)
    names = page_names(row["student"] for row in table.rows)
    for row in table.rows:
        student, page = Student(row["student"]), names[row["student"]]
        record = Record(student, student, checksum=_UNKNOWN)
        records.students.append(_from_page(record, row, records.exercises, folder, page))
    return records


def from_format_2(stored: dict[str, Any], folder: Path) -> Records:
    table = read_marks(folder)
    records = Records(exercises=exercises_in(table))
    records.files = [name for name in stored["files"] if name != BEFORE] + [MARKS]
    old = {_student(**one["student"]): one for one in stored["students"].values()}
    named, rows = labels(old), {row["student"]: row for row in table.rows}
    names = page_names(named.values())
    times = times_in({str(s): one["student"]["submitted"].strip() for s, one in old.items()})
    for student, one in old.items():
        shown = one["shown"] or [{}]  # a run that was stopped left two rows, either of which stands
        row = rows.get(named[student])
        record = Record(
            student,
            student,
            ids={student.system: student.id} if student.system else {},
            submitted=str(times.get(str(student), "")),
            late=one["student"]["late"],
            checksum=one["checksum"],
            contents=Contents(one["code"], one["answers"], one["attachments"]),
            results=results_of(one["results"]),
            edits=one["edits"],
            shown=shown[0] if row == shown[0] else shown[-1],
        )
        if record.checksum == _UNKNOWN:
            cells = row or record.edits | {"student": named[student]}
            record = _from_page(record, cells, records.exercises, folder, names[named[student]])
        records.students.append(record)
    if any(map(_is_from_a_roster, records.students)):
        records.roster = {record.student: record.submitted for record in records.students}
    return records


def _student(name: str, id: str, system: str, **_: Any) -> Student:
    return Student(name, id, system)


def _from_page(record: Record, row: Row, exercises: list[str], folder: Path, page: str) -> Record:
    """The feedback page has the machine's points, so a cell that differs was changed by hand."""
    text = (folder / page).read_text("utf-8", "replace") if (folder / page).exists() else ""
    found = {name: (float(got), float(worth)) for name, got, worth in _POINTS.findall(text)}
    record.results = {name: Result(name, *found[name], []) for name in exercises if name in found}
    record.page, record.edits = page if text else "", {}
    if record.results.keys() == set(exercises):
        machine = {name: result.points for name, result in record.results.items()}
    else:  # nothing tells, so the cells stand until the work is marked again
        machine = {name: number(row.get(name, "")) or 0 for name in exercises}
        record.results = {name: Result(name, machine[name], 0, []) for name in exercises}
    machine["total"] = round(sum(machine.values()), 2)
    record.shown = {"student": row["student"]} | {name: f"{x:g}" for name, x in machine.items()}
    return record


def _is_from_a_roster(record: Record) -> bool:
    """Only a roster gave times, rows with no work, and Canvas names with more than one word."""
    is_spelt_out = record.student.system == "canvas" and " " in record.student.name
    return bool(record.submitted or not record.checksum or is_spelt_out)
