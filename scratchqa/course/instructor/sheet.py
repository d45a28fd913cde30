"""The sheet in which the instructor enters marks, times and decisions. No entry is ever changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scratchqa.course.instructor.identity import NOBODY, Enrolment, Student, either
from scratchqa.course.instructor.tables import Row, Table, points_in, read_table
from scratchqa.course.instructor.times import times_in
from scratchqa.data.readers.workbook import WORKBOOKS
from scratchqa.utils.errors import InputError

SHEET = "sheet.csv"
SHEETS = SHEET, *(f"sheet{suffix}" for suffix in WORKBOOKS)
BELONGS_TO, SETTLED = "belongs to", "settled"


class _Line(NamedTuple):
    path: Path
    number: int
    student: Student  # as the row names them
    entries: Row  # its cells that are not empty, with numbers and times in one form


class Sheet:
    """sheet.csv, together with any workbook that it was saved as."""

    def __init__(
        self,
        folder: Path,
        questions: Sequence[str],
        exercises: Sequence[str],
        before: Sequence[str],
    ) -> None:
        """`before` names the files that the last run read."""
        self.points = [*questions, *exercises, "final"]
        self.columns = [*questions, "comment", "submitted", *exercises, "final"]
        self.columns += [BELONGS_TO, SETTLED]
        paths = (folder / name for name in SHEETS if (folder / name).exists())
        self.tables = {path: read_table(path, ["student", "id", *self.columns]) for path in paths}
        self.lines = [line for path in self.tables for line in self._checked(path)]
        self.own = self.tables.get(folder / SHEET, Table([], []))
        self.files = [path.name for path in self.tables]
        self.lost_a_workbook = bool(set(before) - {SHEET, *self.files})

    def notes(self) -> Iterator[str]:
        """Of what may not count as the instructor thinks, as after a slip in the header."""
        rows = (row for table in self.tables.values() for row in table.rows)
        filled = {name for row in rows for name, cell in row.items() if cell}
        for name in sorted(filled - {"student", "id", *self.columns}):
            yield f"The sheet's column {name!r} is not used."
        if len(files := sorted({line.path.name for line in self.lines if line.entries})) > 1:
            yield f"Entries are in {' and '.join(files)}. To take one back, empty it in each."

    def decisions(self) -> dict[Student, str]:
        lines = [line for line in self.lines if BELONGS_TO in line.entries]
        by_student = defaultdict(list)
        for line in lines:
            by_student[line.student].append(line)
        return {student: _merged(own)[BELONGS_TO] for student, own in by_student.items()}

    def entries(self, enrolment: Enrolment, before: Mapping[Student, Row]) -> dict[Student, Row]:
        """What is entered for each student. Where its place is gone, `before` stands."""
        lines = defaultdict(list)
        for line in self.lines:
            found = enrolment.find_row(line.student)
            entries = {name: cell for name, cell in line.entries.items() if name != BELONGS_TO}
            if len(found) == 1:
                lines[found[0]].append(line._replace(entries=entries))
            elif entries:
                raise InputError(
                    f"In {line.path}, line {line.number}, {str(line.student)!r} matches "
                    f"{either(found)}. Under '{BELONGS_TO}', write whose row it is, or {NOBODY}."
                )
        entered = {}
        for student in enrolment.students:
            seen = {name for line in lines[student] for name in self.tables[line.path].header}
            kept = {
                k: x
                for k, x in before.get(student, {}).items()
                if k not in seen or self.lost_a_workbook
            }
            entered[student] = kept | _merged(lines[student])
        return entered

    def extended(self, enrolment: Enrolment, entered: Mapping[Student, Row]) -> Table | None:
        """sheet.csv with the rows and the columns that it lacks, if it lacks any."""
        header = list(dict.fromkeys([*self.own.header, "student", "id", *self.columns]))
        in_a_workbook = {
            name for line in self.lines for name in line.entries if line.path.name != SHEET
        }
        restored = {
            student: {name: cell for name, cell in row.items() if name not in in_a_workbook}
            for student, row in entered.items()
        }
        rows = []
        for row in self.own.rows:
            student, *others = enrolment.find_row(Student(row["student"], row["id"])) or [None]
            missing = restored.pop(student, {}) if student and not others else {}
            if self.lost_a_workbook:
                row = row | {name: cell for name, cell in missing.items() if not row.get(name)}
            rows.append(missing | row)
        rows += [{"student": s.name, "id": s.id} | restored[s] for s in sorted(restored)]
        if (header, rows) == (self.own.header, self.own.rows):
            return None
        return replace(self.own, header=header, rows=rows)

    def _checked(self, path: Path) -> Iterator[_Line]:
        table = self.tables[path]
        if not {"student", "id"} <= set(table.header):
            raise InputError(f"{path} lacks the column student or id. Put it back.")
        rows = dict(zip(table.lines, table.rows))

        def place(line: int, column: str) -> str:
            return f"In {path}, line {line}, {column} of {rows[line]['student']}"

        times = times_in(
            {place(n, "submitted"): row.get("submitted", "") for n, row in rows.items()}
        )
        for line, row in rows.items():
            cells = row | {"submitted": str(times.get(place(line, "submitted"), ""))}
            entries = {name: cells[name] for name in self.columns if cells.get(name)}
            for name in (name for name in self.points if name in entries):
                entries[name] = f"{points_in(entries[name], place(line, name)):g}"
            yield _Line(path, line, Student(row["student"], row["id"]), entries)


def _merged(lines: Sequence[_Line]) -> Row:
    """The entries of one student's rows, which must not contradict each other."""
    source: dict[str, _Line] = {}
    for line in lines:
        for name, cell in line.entries.items():
            first = source.setdefault(name, line)
            if first.entries[name] != cell:
                raise InputError(
                    f"For {line.student}, {name} is {first.entries[name]!r} in {first.path}, line "
                    f"{first.number}, but {cell!r} in {line.path}, line {line.number}. Empty one."
                )
    return {name: line.entries[name] for name, line in source.items()}
