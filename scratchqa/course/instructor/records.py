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
    doubts: dict[str, str] = field(default_factory=dict)  # each with its exercise, or with ""


@dataclass
class Record:
    student: Student
    sender: Student  # by whom the next run finds whose work this is
    ids: dict[str, str] = field(default_factory=dict)  # in Canvas and in Moodle

    # The work
    checksum: str = ""  # of the code and of what marked it; none if nothing was handed in
    contents: Contents = field(default_factory=Contents)
    results: dict[str, Result] = field(default_factory=dict)
    submitted: str = ""  # the roster's time
    late: bool = False  # by Canvas's word
    earlier: float | None = None  # the points before the last marking, if someone should know
    page: str = ""  # a feedback page to keep, because these results cannot make it again

    # What the instructor has done
    entered: Row = field(default_factory=dict)  # in the sheet
    edits: Row = field(default_factory=dict)  # in marks.csv
    outdated: Row = field(default_factory=dict)  # cells that were meant for earlier work
    settled: list[str] = field(default_factory=list)  # the doubts that are accepted

    # What the last run wrote
    shown: Row = field(default_factory=dict)  # in marks.csv
    published: Row = field(default_factory=dict)  # in gradebook.csv
    listed: list[str] = field(default_factory=list)  # its doubts

    @property
    def files(self) -> list[str]:
        """Those in the folder that a later run could not make again."""
        return list(filter(None, [self.page, *self.contents.attachments.values()]))

    def cell(self, column: str) -> str:
        """The sheet outranks edits in marks.csv, and the roster's time."""
        otherwise = self.submitted if column == "submitted" else self.edits.get(column, "")
        return self.entered.get(column) or otherwise


@dataclass
class Records:
    """The seed is never among them."""

    plan: str = ""  # its file, from the folder of marks
    title: str | None = None
    exercises: list[str] = field(default_factory=list)
    roster: dict[Student, str] = field(default_factory=dict)  # with the times of submission
    sheets: list[str] = field(default_factory=list)  # the files that entries were read from
    students: list[Record] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # in the folder, that are ours to replace

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Records":
        fields = {name: value for name, value in stored.items() if name != "format"}
        fields["roster"] = {Student(*student): time for student, time in stored["roster"]}
        fields["students"] = [_record(**record) for record in stored["students"]]
        return cls(**fields)

    def encoded(self) -> bytes:
        fields = asdict(self) | {"roster": list(self.roster.items())}
        return json.dumps({"format": FORMAT} | fields).encode()


def results_of(stored: dict[str, Any]) -> dict[str, Result]:
    return {
        name: Result(name, points, out_of, [Mark(*mark) for mark in marks])
        for name, (_, points, out_of, marks) in stored.items()
    }


def _record(student: Any, sender: Any, contents: Any, results: Any, **rest: Any) -> Record:
    rest |= {"contents": Contents(**contents), "results": results_of(results)}
    return Record(Student(*student), Student(*sender), **rest)
