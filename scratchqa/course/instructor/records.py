"""What a folder of marks remembers: its assignment, its roster, and each student's work."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from scratchqa.course.instructor.identity import Student
from scratchqa.course.instructor.tables import Row
from scratchqa.course.marking.marks import Mark, Result

FORMAT = 3
RECORDS = "records.json"


@dataclass
class Contents:
    """What was found in a student's files."""

    code: dict[str, str] = field(default_factory=dict)  # of each exercise
    answers: dict[str, str] = field(default_factory=dict)  # to each question
    attachments: dict[str, str] = field(default_factory=dict)  # a file's name, and its copy's
    ledger: list[list[str]] = field(default_factory=list)  # a file, its status, and the reason
    doubts: dict[str, str] = field(default_factory=dict)  # each with its exercise, if it has one


@dataclass
class Record:
    student: Student
    sender: Student  # by whom the next run finds whose record this is
    ids: dict[str, str] = field(default_factory=dict)  # in Canvas and in Moodle
    submitted: str = ""  # the roster's time
    late: bool = False  # by Canvas's word

    checksum: str = ""  # of the code and of what marked it; none if nothing was handed in
    contents: Contents = field(default_factory=Contents)
    results: dict[str, Result] = field(default_factory=dict)
    earlier: float | None = None  # the points before the last marking, if someone should know
    page: str = ""  # a feedback page to keep, because these results cannot make it again

    entered: Row = field(default_factory=dict)  # in the sheet
    edits: Row = field(default_factory=dict)  # that were made by hand in marks.csv
    shown: Row = field(default_factory=dict)  # its row there, as it was written
    listed: list[str] = field(default_factory=list)  # the doubts that the last run raised
    settled: list[str] = field(default_factory=list)  # those that the instructor has accepted


@dataclass
class Records:
    """The seed is never among them."""

    plan: str = ""  # its file, from the folder of marks
    title: str | None = None
    exercises: list[str] = field(default_factory=list)
    roster: list[Student] = field(default_factory=list)
    students: list[Record] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # in the folder, that are ours to replace

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Records":
        fields = {name: value for name, value in stored.items() if name != "format"}
        fields["roster"] = [Student(*student) for student in stored["roster"]]
        fields["students"] = [_record(**record) for record in stored["students"]]
        return cls(**fields)

    def encoded(self) -> bytes:
        return json.dumps({"format": FORMAT} | asdict(self)).encode()


def results_of(stored: dict[str, Any]) -> dict[str, Result]:
    return {
        name: Result(name, points, out_of, [Mark(*mark) for mark in marks])
        for name, (_, points, out_of, marks) in stored.items()
    }


def _record(student: Any, sender: Any, contents: Any, results: Any, **rest: Any) -> Record:
    rest |= {"contents": Contents(**contents), "results": results_of(results)}
    return Record(Student(*student), Student(*sender), **rest)
