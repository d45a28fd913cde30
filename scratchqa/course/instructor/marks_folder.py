"""Marking a class into a folder, as often as need be. Nothing that was entered by hand is lost."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.instructor import gradebooks, pages, questions, similarity
from scratchqa.course.instructor.final_marks import SHEET, Score, score
from scratchqa.course.instructor.gradebooks import MARKS
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.records import Record, Records
from scratchqa.course.instructor.roster import Student, labels
from scratchqa.course.instructor.tables import Row, read_table, write_table
from scratchqa.course.marking.submissions import File, Submission
from scratchqa.course.sandbox.bytecode import PACKAGE
from scratchqa.utils.errors import InputError, unknown_name
from scratchqa.utils.files import replacing, write_text

BEFORE = "marks-before.csv"  # a copy of marks that came with no records
OUTPUTS = "gradebook.csv", "canvas.csv", "moodle.csv", "summary.html", "answers.html"


class Marking:
    """One folder of marks: `enrol` the class, `mark` it, and `publish`."""

    def __init__(self, plan: Plan, records: Records) -> None:
        self.plan, self.records, self.folder = plan, records, records.folder
        self.asked = questions.questions(plan)
        if not records.files and (self.folder / MARKS).exists():  # from a release with no records
            records.files += [
                f"feedback/{path.name}" for path in self.folder.glob("feedback/*.html")
            ]
            records.claim(BEFORE)
        gradebooks.take_edits(records)
        records.claim(*OUTPUTS)

    def enrol(self, students: Sequence[Student]) -> None:
        """Give each a row. A class's list has the full names and the times that files lack."""
        for student in students:
            known = self._record_of(student).student
            if not student.paths:
                known.name, known.submitted = student.name, student.submitted or known.submitted
        self._scores()  # a slip in the sheet should be found now, and not after the marking

    def mark(self, students: Sequence[Student], again: Sequence[str]) -> Iterator[Record]:
        """Mark the work that is new or changed; or given some names or ids, just that, afresh."""
        due = [(self._record_of(student), student) for student in students]
        names = [{record.student.name, student.name, student.key} for record, student in due]
        if unknown := set(again).difference(*names):
            raise unknown_name("student", min(unknown), set().union(*names))
        due = [pair for pair, own in zip(due, names) if not again or own & set(again)]

        def marked(record: Record, student: Student) -> tuple[Record, list[File]]:
            work = Submission.read(student.paths)
            checksum = _checksum(
                repr([work, self.plan.files(private=True), self.asked, _version()])
            )
            if again or checksum != record.checksum:
                record = self._marked(record, work, checksum)
            known = replace(record.student, late=student.late)
            attachments = questions.attachments_in(work) if self.asked else []
            return replace(record, student=known), attachments

        pool = ThreadPoolExecutor(os.cpu_count())  # each thread mostly waits for its child
        try:
            for record, attachments in pool.map(marked, *zip(*due)):
                record.attachments = dict(map(self._copied, attachments))
                self.records.students[record.student.key] = record
                yield record
        finally:
            pool.shutdown(cancel_futures=True)
            self.records.save()

    def publish(self) -> list[Score]:
        """Write every table and page."""
        scores, out_of = self._scores(), pages.out_of(self.plan, self.asked)
        alike = self._flag_copies(scores)
        tables = {"gradebook.csv": gradebooks.gradebook(scores, out_of)}
        if own := [s for s in scores if s.record.student.system == "canvas"]:
            tables["canvas.csv"] = gradebooks.canvas(own, out_of, self.plan.terms.title)
        if own := [s for s in scores if s.record.student.system == "moodle"]:
            tables["moodle.csv"] = gradebooks.moodle(own)
        header, rows = gradebooks.marks(scores, self.plan)
        tables[MARKS] = header, rows
        texts = pages.pages(scores, self.plan, self.asked, alike)
        self.records.claim(*texts)
        for one, row in zip(scores, rows):  # until marks.csv is written, it may hold either row
            one.record.shown.append(row)
        self.records.save()
        if BEFORE in self.records.files and not (self.folder / BEFORE).exists():
            with replacing(self.folder / BEFORE) as draft:
                draft.write_bytes((self.folder / MARKS).read_bytes())
        self._extend_sheet(scores)
        for name, table in tables.items():
            write_table(self.folder / name, *table)
        for one, row in zip(scores, rows):
            one.record.shown = [row]
        self.records.save()
        for name, text in texts.items():
            write_text(self.folder / name, text)
        return scores

    def _record_of(self, student: Student) -> Record:
        students = self.records.students
        if (
            student.key not in students
            and student.name in students
            and students[student.name].checksum == "unknown"
        ):
            students[student.key] = replace(students.pop(student.name), student=student)
        return students.setdefault(student.key, Record(student))

    def _marked(self, record: Record, work: Submission, checksum: str) -> Record:
        results = {e.name: self.plan.result(e, work) for e in self.plan.points}
        code = {
            e.name: "\n".join(
                work.source(f"{assignment_of(e)}/{e.name}{end}.py") for end in ("", "_trap")
            )
            for e in self.plan.points
        }
        answers = questions.answers_in(work, self.asked)
        if record.checksum == "unknown":  # its cells were probably the machine's
            edits = {k: x for k, x in record.edits.items() if k not in (*results, "total")}
            record = replace(record, edits=edits, shown=[record.edits])
        return replace(record, checksum=checksum, results=results, code=code, answers=answers)

    def _copied(self, file: File) -> tuple[str, str]:
        """A copy is named by its content, so it can replace nothing but itself."""
        name = (
            f"attachments/{hashlib.sha256(file.content).hexdigest()[:20]}{file.path.suffix.lower()}"
        )
        if not (self.folder / name).exists():
            with replacing(self.folder / name) as draft:
                draft.write_bytes(file.content)
        return str(file.path), name

    def _scores(self) -> list[Score]:
        records, entered = self.records.students, self._sheet()[1]
        named = labels(record.student for record in records.values())
        scores = [
            score(records[key], label, entered.get(key, {}), self.plan, self.asked)
            for key, label in named.items()
        ]
        return sorted(scores, key=lambda s: s.label)

    def _sheet(self) -> tuple[list[str], dict[str, Row]]:
        header, rows = read_table(path := self.folder / SHEET)
        if header and not {"student", "id"} <= set(header):
            raise InputError(
                f"{path} lacks the column student or id. Put it back, or move the file."
            )
        by_key = {row["id"].strip() or row["student"]: row for row in rows}
        if len(by_key) < len(rows):
            raise InputError(f"{path} has two rows for one student. Join them.")
        if strangers := by_key.keys() - self.records.students.keys():
            raise InputError(f"{path} has a row for {min(strangers)!r}, who is not in this class.")
        return header, by_key

    def _extend_sheet(self, scores: Sequence[Score]) -> None:
        """Add the rows and the columns that it lacks. No cell that is there is changed."""
        header, rows = self._sheet()
        wanted = [
            "student",
            "id",
            *(question.name for question in self.asked),
            "comment",
            "submitted",
        ]
        wanted += [*(exercise.name for exercise in self.plan.points), "final"]
        new = [
            {"student": s.label, "id": s.record.student.id}
            for s in scores
            if s.record.student.key not in rows
        ]
        if new or set(wanted) - set(header):
            write_table(
                self.folder / SHEET, [*dict.fromkeys(header + wanted)], [*rows.values(), *new]
            )

    def _flag_copies(self, scores: Sequence[Score]) -> list[similarity.Pair]:
        flags = {s.label: s.flags for s in scores}
        alike: list[similarity.Pair] = []
        for exercise in self.plan.points:
            code = {s.label: s.record.code.get(exercise.name, "") for s in scores}
            for label, evidence in similarity.pasted(exercise, code).items():
                flags[label].append(f"{exercise.name}: {evidence}")
            alike += similarity.pairs(exercise, code)
        for first, second, name, _ in alike:
            flags[first].append(f"{name}: like that of {second}")
            flags[second].append(f"{name}: like that of {first}")
        return alike


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


@cache
def _version() -> str:
    """It changes with any line of the package, and so with anything that could change a mark."""
    return _checksum("".join(path.read_text("utf-8") for path in sorted(PACKAGE.rglob("*.py"))))
