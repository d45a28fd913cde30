"""Each student's final mark: the machine's points, with what the instructor has entered by hand."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.plan_schema import Terms
from scratchqa.course.instructor.questions import Question
from scratchqa.course.instructor.records import Record
from scratchqa.course.instructor.roster import Student, time_of
from scratchqa.course.instructor.tables import Row, number
from scratchqa.utils.errors import InputError

SHEET = "sheet.csv"


@dataclass(frozen=True)
class Score:
    record: Record
    label: str
    points: dict[str, float]  # of each exercise
    code: float
    written: dict[str, float | None]  # of each question; None until it is marked
    days_late: int
    final: float
    flags: list[str]
    comment: str


def score(record: Record, label: str, entered: Row, plan: Plan, asked: Sequence[Question]) -> Score:
    """`entered` is the student's row of the sheet. Its cells outrank edits in marks.csv."""

    def by_hand(column: str) -> float | None:
        value = number(entered.get(column, ""), f"In {SHEET}, {column} of {label}")
        edit = number(record.edits.get(column, ""), f"In marks.csv, {column} of {label}")
        return edit if value is None else value

    evidence = {name: r.marks[-1].flag for name, r in record.results.items()}
    flags = [f"{name}: {flag}" for name, flag in evidence.items() if flag]
    points = {}
    for exercise, worth in plan.points.items():
        result, entry = record.results.get(exercise.name), by_hand(exercise.name)
        machine = result.points * worth / result.out_of if result and result.out_of else 0
        points[exercise.name] = round(machine if entry is None else entry, 2)
        if record.checksum and result is None and entry is None:
            flags.append(f"{exercise.name}: not marked yet")
        elif result and points[exercise.name] != round(machine, 2):
            flags.append(f"{exercise.name}: set by hand, where the machine gives {machine:g}")
    written = {question.name: by_hand(question.name) for question in asked}
    for question in asked:
        if not 0 <= (written[question.name] or 0) <= question.points:
            raise InputError(
                f"In {SHEET}, {question.name} of {label} must be from 0 to {question.points}."
            )
    if not record.checksum:
        flags.append("no submission")
    elif None in written.values():
        flags.append("written answers not all marked")

    days = 0
    if record.checksum:
        days, doubts = _days_late(record.student, label, entered, plan.terms)
        flags += doubts
    if (code := by_hand("total")) is None:
        code = round(sum(points.values()), 2)
    if (final := by_hand("final")) is None:
        earned = code + sum(filter(None, written.values()))
        final = round(earned * max(1 - days * plan.terms.late_penalty, 0), 2)
    comment = entered.get("comment", "")
    return Score(record, label, points, code, written, days, final, flags, comment)


def _days_late(
    student: Student, label: str, entered: Mapping[str, str], terms: Terms
) -> tuple[int, list[str]]:
    """Each day that was begun counts. With them come any doubts."""
    extensions = [
        terms.extensions[k] for k in (student.id, label, student.name) if k in terms.extensions
    ]
    due = extensions[0] if extensions else terms.deadline
    submitted = time_of(
        entered.get("submitted") or student.submitted, f"The time that {label} submitted"
    )
    if due and submitted:
        return max(math.ceil((submitted - due) / timedelta(days=1)), 0), []
    if student.late:  # Canvas's export does not say by how much
        days = 1 if due and not extensions else 0
        return days, [f"late by Canvas: enter the time in {SHEET}"]
    if due and student.system != "canvas":
        return 0, ["time of submission unknown"]
    return 0, []
