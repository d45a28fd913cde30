"""The outcome for a whole class: each score, what needs a person, and the files that say so."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from scratchqa.course.instructor import gradebooks, pages, similarity
from scratchqa.course.instructor.export import Export
from scratchqa.course.instructor.final_marks import Score, out_of, score
from scratchqa.course.instructor.identity import Enrolment, Student, either, labels
from scratchqa.course.instructor.ledger import FLAGGED, NOT_NEEDED, STATUSES
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.questions import Question
from scratchqa.course.instructor.records import Record
from scratchqa.course.instructor.tables import table_of
from scratchqa.course.marking.unpacking import files_below
from scratchqa.utils.errors import InputError


class Report:
    def __init__(
        self,
        plan: Plan,
        asked: Sequence[Question],
        enrolment: Enrolment,
        records: Sequence[Record],
        doubts: Mapping[Student, Sequence[str]],
    ) -> None:
        """`doubts` are those about each student's work that the records cannot show."""
        self.plan, self.asked, self.enrolment = plan, asked, enrolment
        self.out_of = out_of(plan, asked)
        self.doubts: list[str] = []  # that are no one student's
        self.notes: list[str] = []  # which hold nothing back
        self.ledger: list[list[str]] = []  # a file, its student, its status, and the reason

        extensions, unmatched = self._extensions()
        named = labels(record.student for record in records)
        of_identity = enrolment.doubts(record.sender for record in records if record.checksum)
        self.scores: list[Score] = []
        for record in sorted(records, key=lambda record: named[record.student]):
            student, extension = record.student, extensions.get(record.student)
            s = score(record, named[student], plan, asked, extension, doubts.get(student, ()))
            if s.days_late and not extension and s.entry("final") is None:
                s.doubts += [
                    f"late, and the extension for {key!r} may be theirs" for key in unmatched
                ]
            _settle(s)
            if student in of_identity:  # which only "belongs to" can settle
                s.doubts.insert(0, of_identity[student])
            self.scores.append(s)
        self.alike = self._flag_copies()
        self._flag_missing_ids()

    @property
    def waiting(self) -> list[Score]:
        """Those whose marks need a person."""
        return [s for s in self.scores if s.doubts or s.to_enter]

    @property
    def is_final(self) -> bool:
        return not (self.doubts or self.waiting)

    @property
    def counts(self) -> dict[str, int]:
        """Of the files in the ledger, by status."""
        counts = Counter(status for _, _, status, _ in self.ledger)
        return {status: counts[status] for status in STATUSES}

    def add_ledger(self, export: Export, ledgers: Mapping[Student, list[list[str]]]) -> None:
        """Account for every file of the export. `ledgers` has those of each student in it."""
        for s in self.scores:
            own = ledgers.get(s.record.student, [])
            self.ledger += [[file, s.label, status, reason] for file, status, reason in own]
            if flagged := [file for file, status, _ in own if status == FLAGGED]:
                s.flags.append(f"files that were not read or not marked: {_some(flagged)}")
            if s.record.checksum and s.record.student not in ledgers:
                s.flags.append("not in this export, so the earlier marks stand")
        for sender, uploads in export.uploads.items():
            for upload in uploads if self.enrolment.owner(sender) is None else ():
                for path in files_below(upload.path):
                    file = "/".join([upload.origin, *path.relative_to(upload.path).parts])
                    self.ledger.append([file, "", NOT_NEEDED, "the sheet says that it is nobody's"])
        self.ledger += [
            [file, "", NOT_NEEDED, "an operating system left it"] for file in export.system_files
        ]
        for file in export.strays:
            self.ledger.append([file, "", FLAGGED, "it names no student"])
            self.doubts.append(
                f"{file} is neither a folder nor a zip, and names no student. Move it into its "
                "student's folder, or out of the export."
            )

    def files(self) -> dict[str, bytes]:
        """Every table and page, by its name in the folder."""
        tables = {
            gradebooks.MARKS: gradebooks.marks(self.scores, self.plan),
            gradebooks.GRADEBOOK: gradebooks.gradebook(self.scores, self.out_of),
            "ledger.csv": table_of(["file", "student", "status", "reason"], self.ledger),
        }
        for s, row in zip(self.scores, tables[gradebooks.MARKS].rows):
            s.record.shown = row
        for s, row in zip(self.scores, tables[gradebooks.GRADEBOOK].rows):
            s.record.published = {name: row[name] for name in ("student", "final", "comment")}
        if self.is_final:
            tables |= gradebooks.imports(self.scores, self.out_of, self.plan.terms.title)
        texts = pages.pages(self, tables)
        files = {name: table.encoded() for name, table in tables.items()}
        return files | {name: text.encode(errors="replace") for name, text in texts.items()}

    def _extensions(self) -> tuple[dict[Student | None, datetime], list[str]]:
        """Each student's, and the keys of those that match no one student."""
        extensions, unmatched = dict[Student | None, datetime](), []
        for key, time in self.plan.terms.extensions.items():
            if len(found := self.enrolment.find(Student(key))) != 1:
                unmatched.append(key)
                self.notes.append(
                    f"The extension for {key!r} matches {either(found)}. Correct it in the plan."
                )
            elif found[0] and extensions.setdefault(found[0], time) != time:
                raise InputError(f"The plan gives {found[0]} two extensions. Keep one.")
        return extensions, unmatched

    def _flag_copies(self) -> list[similarity.Pair]:
        flags = {s.label: s.flags for s in self.scores}
        alike: list[similarity.Pair] = []
        for exercise in self.plan.points:
            code = {s.label: s.record.contents.code.get(exercise.name, "") for s in self.scores}
            for label, evidence in similarity.pasted(exercise, code).items():
                flags[label].append(f"{exercise.name}: {evidence}")
            alike += similarity.pairs(exercise, code)
        others = defaultdict(list)
        for first, second, name, _ in alike:
            others[first, name].append(second)
            others[second, name].append(first)
        for (label, name), students in others.items():
            flags[label].append(f"{name}: like that of {_some(students)}")
        return alike

    def _flag_missing_ids(self) -> None:
        if systems := sorted({system for s in self.scores for system in s.record.ids}):
            for s in (s for s in self.scores if not s.record.ids):
                s.flags.append(f"has no id for {systems[0]}.csv, so enter the mark there by hand")


def _settle(s: Score) -> None:
    """What the instructor has accepted becomes a flag."""
    s.record.listed, accepted = s.doubts, s.record.settled
    s.flags += [f"settled: {text}" for text in s.doubts if text in accepted]
    s.doubts = [text for text in s.doubts if text not in accepted]


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
