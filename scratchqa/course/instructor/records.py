"""What a folder of marks remembers, so that marking one student again keeps all the others."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from scratchqa.course.instructor.roster import Student
from scratchqa.course.instructor.tables import Row
from scratchqa.course.marking.marks import Mark, Result
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

FORMAT = 1
RECORDS = "records.json"


@dataclass
class Record:
    student: Student
    checksum: str = ""  # of the work and of what marked it; none if nothing was handed in
    results: dict[str, Result] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # of each exercise
    answers: dict[str, str] = field(default_factory=dict)  # to each question
    attachments: dict[str, str] = field(default_factory=dict)  # a file's name, and its copy's
    edits: Row = field(default_factory=dict)  # that were made by hand in marks.csv
    shown: list[Row] = field(default_factory=list)  # its row there, as we may have left it


@dataclass
class Records:
    folder: Path
    students: dict[str, Record] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)  # in the folder, that are ours to replace

    @classmethod
    def read(cls, folder: Path) -> "Records":
        if not (folder / RECORDS).exists():
            return cls(folder)
        try:
            stored = json.loads((folder / RECORDS).read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(f"{folder} was written by a newer scratchqa. Upgrade to use it.")
            students = {key: _record(**record) for key, record in stored["students"].items()}
            return cls(folder, students, stored["files"])
        except (
            json.JSONDecodeError,
            UnicodeError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            raise InputError(
                f"{folder / RECORDS} is damaged, or is not scratchqa's. Choose another folder."
            ) from error

    def save(self) -> None:
        students = {key: asdict(record) for key, record in self.students.items()}
        for record in students.values():
            del record["student"]["paths"]
        stored = {"format": FORMAT, "students": students, "files": self.files}
        write_text(self.folder / RECORDS, json.dumps(stored))

    def claim(self, *names: str) -> None:
        """Note that these files will be ours, unless one is someone else's already."""
        for name in (name for name in names if name not in self.files):
            if (self.folder / name).exists():
                raise InputError(
                    f"{self.folder / name} was not written by this command, so it is kept. "
                    "Move it, or choose another folder."
                )
            self.files.append(name)


def _record(student: Any, results: Mapping[str, Any], **rest: Any) -> Record:
    read = {name: Result(name, r[1], r[2], [Mark(*m) for m in r[3]]) for name, r in results.items()}
    return Record(Student(**student), results=read, **rest)
