"""Each student's final mark: the machine's points, with what the instructor has entered by hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from scratchqa.course.instructor.ledger import FLAGGED
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.plan_schema import Terms
from scratchqa.course.instructor.questions import Question
from scratchqa.course.instructor.records import Record
from scratchqa.course.instructor.tables import number
from scratchqa.course.marking.marks import totals


@dataclass
class Score:
    record: Record
    label: str
    points: dict[str, float] = field(default_factory=dict)  # of each exercise
    code: float = 0
    written: dict[str, float | None] = field(default_factory=dict)  # None until it is marked
    days_late: int = 0
    final: float = 0
    by_hand: dict[str, float] = field(default_factory=dict)  # what a changed mark would have been

    # Nothing is written for a gradebook while anyone has one of the first two.
    doubts: list[str] = field(default_factory=list)  # why the mark may be wrong
    to_enter: list[str] = field(default_factory=list)  # what the sheet still lacks
    flags: list[str] = field(default_factory=list)  # what is only worth a look

    @property
    def comment(self) -> str:
        return self.record.entered.get("comment", "")

    def entry(self, column: str) -> float | None:
        return number(self.record.cell(column))

    def overridden(self, column: str, computed: float) -> float:
        """The entry, if there is one, in the place of what was computed."""
        computed, entry = round(computed, 2), self.entry(column)
        if entry is None or round(entry, 2) == computed:
            return computed
        self.by_hand[column] = computed
        self.flags.append(f"{column}: set by hand, where the machine gives {computed:g}")
        return round(entry, 2)


def score(
    record: Record,
    label: str,
    plan: Plan,
    asked: Sequence[Question],
    extension: datetime | None,
    doubts: Sequence[str],
) -> Score:
    """`doubts` are those about the work that the record cannot show."""
    s = Score(record, label, doubts=list(doubts))
    _add_code(s, plan)
    _add_writing(s, asked)
    if record.checksum:
        _add_lateness(s, plan.terms, extension)
    else:
        s.flags.append("no submission")
        if record.submitted:
            s.doubts.append("the roster has a time of submission, but the export has no work")
    earned = s.code + sum(filter(None, s.written.values()))
    s.final = s.overridden("final", earned * max(1 - s.days_late * plan.terms.late_penalty, 0))
    if s.entry("final") is not None:
        s.doubts, s.to_enter = [], []
    most = {exercise.name: worth for exercise, worth in plan.points.items()}
    most |= {question.name: question.points for question in asked}
    most |= {"total": sum(plan.points.values()), "final": out_of(plan, asked)}
    for column, worth in most.items():
        if record.outdated.get(column) == record.cell(column):
            s.doubts.append(f"{column}: {record.cell(column)} was entered for earlier work")
        if (entry := s.entry(column) or 0) > worth:
            s.doubts.append(f"{column}: {entry:g} is entered, which is more than its {worth:g}")
    return s


def out_of(plan: Plan, asked: Sequence[Question]) -> float:
    return sum(plan.points.values()) + sum(question.points for question in asked)


def _add_code(s: Score, plan: Plan) -> None:
    record = s.record
    for exercise, worth in plan.points.items():
        name, result = exercise.name, record.results.get(exercise.name)
        scale = worth / result.out_of if result and result.out_of else 1
        s.points[name] = s.overridden(name, scale * result.points if result else 0)
        if result and result.marks and result.marks[-1].flag:
            s.flags.append(f"{name}: {result.marks[-1].flag}")
        if record.checksum and result is None and s.entry(name) is None:
            s.doubts.append(f"{name}: not marked yet, so run the command again")
    s.code = s.overridden("total", sum(s.points.values()))
    entered = {name for name in s.points if s.entry(name) is not None}
    s.doubts += [text for text, name in record.contents.doubts.items() if name not in entered]
    machine, _ = totals(record.results.values())
    if record.earlier not in (None, machine):
        s.flags.append(f"the code had {record.earlier:g} points before it was marked again")


def _add_writing(s: Score, asked: Sequence[Question]) -> None:
    """One who wrote nothing gets 0. A single blank needs a person: its answer may be misplaced."""
    contents = s.record.contents
    flagged = [file for file, status, _ in contents.ledger if status == FLAGGED]
    has_writing = any([contents.answers, contents.attachments, flagged])
    for question in asked:
        entry = s.entry(question.name)
        s.written[question.name] = entry if has_writing else entry or 0
    if None in s.written.values():
        s.to_enter.append("written answers not all marked")
    elif asked and s.record.checksum and not has_writing:
        s.flags.append("no written answer was found")


def _add_lateness(s: Score, terms: Terms, extension: datetime | None) -> None:
    """Each day that was begun counts."""
    due, submitted = extension or terms.deadline, s.record.cell("submitted")
    if due and submitted:
        if terms.late_penalty and s.record.outdated.get("submitted") == submitted:
            s.doubts.append(f"the work has changed, but its time is still {submitted}")
        delay = datetime.fromisoformat(submitted) - due
        s.days_late = max(math.ceil(delay / timedelta(days=1)), 0)
    elif s.record.late:  # Canvas's export does not say by how much
        s.days_late = 1 if due and not extension else 0
        notes = s.to_enter if due and terms.late_penalty else s.flags
        notes.append("late by Canvas: enter the time in the sheet")
    elif due and s.record.sender.system != "canvas":
        s.flags.append("time of submission unknown")
