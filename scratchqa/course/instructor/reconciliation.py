"""Bringing the records up to date with the export, the roster and the sheet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scratchqa.course.instructor.identity import Enrolment, Student
from scratchqa.course.instructor.records import Contents, Record
from scratchqa.course.instructor.sheet import SETTLED
from scratchqa.course.instructor.tables import Row


def reassigned(
    old: Sequence[Record], enrolment: Enrolment
) -> tuple[dict[Student, Record], list[Record]]:
    """A record for each student; and those that are nobody's, which are kept in case of a slip.

    Work follows its sender. What the instructor did stays with its student, if they remain.
    """
    found = defaultdict[Student | None, list[Record]](list)
    for record in old:
        student, owner = record.student, enrolment.owner(record.sender)
        if student != owner and student in enrolment.students:
            found[student].append(
                Record(student, student, entered=record.entered, edits=record.edits)
            )
            record = replace(record, entered={}, edits={}, settled=[])
        found[owner].append(record)
    records = {}
    for student in enrolment.students:
        own = found[student] or [Record(student, student)]
        edits = {name: cell for record in own for name, cell in record.edits.items()}
        marked = max(own, key=lambda record: bool(record.checksum))
        records[student] = replace(marked, student=student, edits=edits)
    return records, [replace(r, shown={}, published={}) for r in found[None] if r.checksum]


def take_entries(record: Record, entered: Row) -> None:
    """Something new under "settled" accepts the doubts that the last run listed."""
    if entered.get(SETTLED) != record.entered.get(SETTLED):
        record.settled = record.listed if SETTLED in entered else []
    record.entered = entered


def take_senders(record: Record, senders: Sequence[Student], late: set[Student]) -> None:
    """`senders` are the student's in this export, and `late` are all that Canvas calls so."""
    if senders:
        record.sender, record.ids, record.late = senders[0], {}, not late.isdisjoint(senders)
    record.ids |= {s.system: s.id for s in (*senders, record.student) if s.system and s.id}


def take_contents(record: Record, new: Contents, time_before: str) -> None:
    """Points, a time and an acceptance were given to the work as it was then."""
    old, record.contents = record.contents, new
    if old.code and (names := changed(old.code | old.answers, new.code | new.answers)):
        cells = {name: record.cell(name) for name in (*names, "total", "final")}
        cells["submitted"] = time_before
        record.outdated |= {name: cell for name, cell in cells.items() if cell}
        record.settled = []


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The names of the texts that differ in more than their spacing."""
    return [
        name for name in {**old, **new} if old.get(name, "").split() != new.get(name, "").split()
    ]
