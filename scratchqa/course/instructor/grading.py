"""One run of marking: who is who, what each handed in, its marks, and the tables and pages."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scratchqa.course.instructor import questions
from scratchqa.course.instructor.export import Export
from scratchqa.course.instructor.identity import Enrolment, Student, either
from scratchqa.course.instructor.ledger import FLAGGED, Ledger
from scratchqa.course.instructor.marks_folder import MarksFolder
from scratchqa.course.instructor.migration import usual_plan
from scratchqa.course.instructor.plan import NO_SEED, Plan
from scratchqa.course.instructor.reconciliation import (
    changed,
    reassigned,
    take_contents,
    take_entries,
    take_senders,
)
from scratchqa.course.instructor.records import Record, Records
from scratchqa.course.instructor.report import Report
from scratchqa.course.instructor.roster import read_roster
from scratchqa.course.instructor.sheet import SHEET, Sheet
from scratchqa.course.marking.marks import totals
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.sandbox.bytecode import PACKAGE
from scratchqa.course.sandbox.confinement import Trusting
from scratchqa.course.sandbox.parent import Killed
from scratchqa.utils.errors import InputError, unknown_name, warn
from scratchqa.utils.threads import core_count


@dataclass(frozen=True)
class Request:
    export: Path
    out: Path
    config: Path | None = None
    roster: Path | None = None
    students: Sequence[str] = ()  # if any, just these are marked, and afresh
    plan_changed: bool = False  # it has another title or other exercises, for the same assignment


def grade(request: Request, sandbox: Trusting, progress: Callable[[Record], None]) -> Report:
    out, inputs = request.out, list(filter(None, [request.config, request.roster]))
    if out.resolve() == request.export.resolve():
        raise InputError("The marks would be among the submissions. Choose another --out.")
    export, folder = Export.read(request.export, [out, *inputs]), MarksFolder(out)
    with folder.locked():
        fresh = set[str]()
        while True:  # again, if the instructor has saved a table meanwhile
            run = _Run(request, export, folder, sandbox)
            for record in run.mark(fresh):
                progress(record)
            if report := run.publish():
                return report


class _Run:
    """Making one reads all that a person wrote, so that a slip is found before the marking."""

    def __init__(
        self, request: Request, export: Export, folder: MarksFolder, sandbox: Trusting
    ) -> None:
        self.export, self.folder, self.records = export, folder, folder.read()
        plan = _plan(request, self.records)
        self.plan = plan.within(sandbox)
        self.asked = questions.questions(plan)
        self.marker = repr([plan.files(private=True), _version()])
        if request.roster:
            self.records.roster = read_roster(request.roster)
        asked = [question.name for question in self.asked]
        self.sheet = Sheet(folder.path, asked, self.records.exercises, self.records.sheets)
        self.records.sheets = self.sheet.files

        old = [r for r in self.records.students if r.checksum or r.edits or r.entered]
        senders, remembered = list(export.uploads), [record.sender for record in old]
        self.enrolment = Enrolment(
            [*self.records.roster], senders, remembered, self.sheet.decisions()
        )
        self.senders = defaultdict(list)
        for sender in senders:
            self.senders[self.enrolment.owner(sender)].append(sender)
        self.record_of, self.set_aside = reassigned(self.records.students, self.enrolment)
        self.times_before = {s: record.cell("submitted") for s, record in self.record_of.items()}
        before = {student: record.entered for student, record in self.record_of.items()}
        for student, entered in self.sheet.entries(self.enrolment, before).items():
            record = self.record_of[student]
            record.submitted = self.records.roster.get(student, "")
            take_entries(record, entered)
            take_senders(record, self.senders.get(student, []), export.late)

        self.doubts = defaultdict(list, self._missing_times())
        self.chosen = {self._one(name) for name in request.students}
        self.ledgers: dict[Student, list[list[str]]] = {}

    def mark(self, fresh: set[str]) -> Iterator[Record]:
        """Go through the export. `fresh` has the keys of what this command has marked already."""
        due = [record for student, record in self.record_of.items() if student in self.senders]
        pool = ThreadPoolExecutor(core_count())  # each thread mostly waits for its child
        try:
            for record in pool.map(lambda record: self._marked(record, fresh), due):
                if not self.chosen or record.student in self.chosen:
                    yield record
        finally:
            pool.shutdown(cancel_futures=True)

    def publish(self) -> Report | None:
        """None, if a table has been saved since it was read."""
        records = list(self.record_of.values())
        report = Report(self.plan, self.asked, self.enrolment, records, self.doubts)
        report.add_ledger(self.export, self.ledgers)
        report.notes += self.sheet.notes()
        files = report.files()
        self.records.students = [*records, *self.set_aside]
        kept = {name for record in self.records.students for name in record.files}
        self.records.files = sorted({*files, *kept})
        entered = {student: record.entered for student, record in self.record_of.items()}
        if sheet := self.sheet.extended(self.enrolment, entered):
            files[SHEET] = sheet.encoded()
        return report if self.folder.replace(files, self.records) else None

    def _missing_times(self) -> dict[Student, list[str]]:
        """Where lateness costs, and the roster gives the times of other students."""
        terms = self.plan.terms
        if not (terms.deadline and terms.late_penalty and any(self.records.roster.values())):
            return {}
        return {
            student: ["the roster has no time for this work: enter it"]
            for student, record in self.record_of.items()
            if student in self.senders and not record.cell("submitted")
        }

    def _one(self, name: str) -> Student:
        found = self.enrolment.find(Student(name))
        if len(found) > 1:
            raise InputError(f"{name} may be {either(found)}. Give the id.")
        if not (found and found[0] and found[0] in self.senders):
            raise unknown_name("student in the export", name, (s.name for s in self.senders if s))
        return found[0]

    def _marked(self, record: Record, fresh: set[str]) -> Record:
        student = record.student
        uploads = [u for sender in self.senders[student] for u in self.export.uploads[sender]]
        work = Submission.of_uploads(uploads)
        ledger = Ledger(work, self.plan, self.asked)
        if not self.chosen or student in self.chosen:
            self._mark_code(record, work, fresh)
        elif changed(record.contents.code, ledger.contents.code) or not record.checksum:
            reason = "the work is new or has changed, and --student left it out"
            self.doubts[student].append(reason)
            self.ledgers[student] = [[file, FLAGGED, reason] for file, *_ in ledger.contents.ledger]
            return record
        take_contents(record, ledger.contents, self.times_before[student])
        self.ledgers[student] = ledger.contents.ledger
        for name, content in ledger.copies.items():
            self.folder.stage(name, content)
        return record

    def _mark_code(self, record: Record, work: Submission, fresh: set[str]) -> None:
        code = [(file.path, file.content) for file in work.code()]
        checksum = _checksum(repr([code, work.unread, self.marker]))
        key, results = _checksum(repr([record.student, checksum])), {}
        if not self.chosen or key in fresh:
            results = self.folder.saved_results(key)
            results = (record.results if checksum == record.checksum else {}) | results
        if waiting := [exercise for exercise in self.plan.points if exercise.name not in results]:
            for exercise in waiting:
                with suppress(Killed):  # it stays unmarked, which is not a zero
                    results[exercise.name] = self.plan.result(exercise, work)
            self.folder.save_results(key, results)
            fresh.add(key)
        if checksum != record.checksum:
            before, was_out_of = totals(record.results.values())  # 0, if no one knows who gave them
            now, _ = totals(results.values())
            record.earlier = before if record.results and (now < before or not was_out_of) else None
        record.checksum, record.results, record.page = checksum, results, ""


def _plan(request: Request, records: Records) -> Plan:
    """The plan that is given, or else the folder's own. The records take note of it."""
    out, config = request.out, request.config
    if config is None and records.plan:
        config = Path(os.path.normpath(out.resolve() / records.plan))
        if not config.is_file():
            raise InputError(f"{out} was marked by {config}, which is gone. Name it with --config.")
    plan = Plan.read(config) if config else usual_plan(records)
    title, exercises = plan.terms.title, [exercise.name for exercise in plan.points]
    is_same = records.title in (None, title) and set(records.exercises) == set(exercises)
    if records.exercises and not (is_same or request.plan_changed):
        raise InputError(
            f"{out} has the marks of {records.title or 'an assignment'}, for "
            f"{', '.join(records.exercises)}. This plan has another title or other exercises. Name "
            "the right --config, or another --out. If the assignment itself has changed, add "
            "--plan-changed."
        )
    if not plan.seed:
        warn(NO_SEED)
    records.title, records.exercises = title, exercises
    if config:
        config = config.resolve()
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            config = Path(os.path.relpath(config, out.resolve()))
        records.plan = config.as_posix()
    return plan


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


@cache
def _version() -> str:
    """It changes with any line of the package, and so with anything that could change a mark."""
    return _checksum("".join(path.read_text("utf-8") for path in sorted(PACKAGE.rglob("*.py"))))
