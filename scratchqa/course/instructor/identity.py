"""Who is who. The export, the roster, the sheet and the plan's extensions are all matched here.

An id decides first. Then comes the name: as it is written; under case, accents and the order of its
words; and run together, as Canvas writes it. What matches no one, or several, is never guessed.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scratchqa.utils.errors import InputError

NEW, NOBODY = "new", "nobody"  # in the sheet, besides a student's name or id


class Student(NamedTuple):
    """A student, as one source names them."""

    name: str
    id: str = ""
    system: str = ""  # that the id is from: "canvas", "moodle", or none for an instructor's own

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id else self.name

    @property
    def cells(self) -> tuple[str, str]:
        """The name and the id, as they are whether or not a spreadsheet has saved them."""
        name = unicodedata.normalize("NFC", self.name.removesuffix(f" ({self.id})"))
        return _unpadded(name), _unpadded(self.id)


class Directory:
    """Students, to be looked up by id or by name."""

    def __init__(self, students: Iterable[Student] = ()) -> None:
        self._index: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student in students:
            self.add(student)

    def add(self, student: Student) -> None:
        words = _words(student.name)
        keys = {("id", _plain_id(student.id)), ("words", " ".join(sorted(words)))}
        keys |= {("name", student.cells[0]), ("name", str(student))}
        keys |= {("joined", joined) for joined in _run_together(words)}
        for key in keys:
            self._index[key].append(student)

    def find(self, wanted: Student) -> list[Student]:
        """Those who match best. A name with no id beside it may itself be an id."""
        by_name = next(filter(None, self._by_name(wanted)), [])
        by_id = self._get("id", _plain_id(wanted.id or wanted.name))
        by_id = [s for s in by_id if s.system == wanted.system or not (s.system and wanted.system)]
        if not by_id:
            return by_name
        if not wanted.id or _one_system(wanted, by_id[0]):
            return by_id

        # Ids from two sources can be equal by chance, so the names must not tell against them.
        alike = self.alike(wanted)
        if confirmed := [s for s in by_id if s in alike or s.name == s.id]:
            return confirmed
        if by_name:
            return by_id + by_name
        return [] if wanted.system else by_id

    def alike(self, wanted: Student) -> list[Student]:
        """All whose names match, however loosely."""
        return list(dict.fromkeys(s for found in self._by_name(wanted) for s in found))

    def _by_name(self, wanted: Student) -> list[list[Student]]:
        """From the strictest match to the loosest, less those whose ids show them to be others."""
        words = _words(wanted.name)
        joined = [s for text in _run_together(words) for s in self._get("words", text)]
        if len(words) == 1:
            joined = self._get("joined", words[0])
        matches = self._get("name", wanted.cells[0]), self._get("words", " ".join(sorted(words)))
        return [
            [s for s in found if s.id == wanted.id or not _one_system(s, wanted)]
            for found in (*matches, joined)
        ]

    def _get(self, kind: str, text: str) -> list[Student]:
        return self._index.get((kind, text), []) if text else []


class Enrolment:
    """The class, and the student to whom each sender's work belongs.

    `present` are the senders in the export, and `remembered` are those of earlier runs. A sender
    who matches no one counts as a student of their own. `decisions` has what the instructor has
    entered under "belongs to", by the student of that row.
    """

    def __init__(
        self,
        roster: Sequence[Student],
        present: Sequence[Student],
        remembered: Sequence[Student],
        decisions: Mapping[Student, str],
    ) -> None:
        self._roster, self._directory = set(roster), Directory(roster)
        self._decisions = {student.cells: text for student, text in decisions.items()}
        self._matches = {student: student for student in roster}
        self._match(present)
        self._match(remembered)
        self._by_cells = {sender.cells: sender for sender in self._matches}
        self.students = dict.fromkeys(filter(None, map(self.owner, self._matches)))

    def owner(self, sender: Student) -> Student | None:
        """None, if the instructor has said that it is nobody."""
        student = self._matches.get(sender, sender)
        if not self._is_handed_over(student):
            return student
        if (decision := self._decisions[student.cells]).lower() == NOBODY:
            return None
        if len(found := self._directory.find(Student(decision))) != 1:
            raise InputError(
                f"The sheet says that {student} belongs to {decision!r}, which matches "
                f"{either(found)}. Write one student's id or name, or {NEW}, or {NOBODY}."
            )
        return found[0]

    def find(self, wanted: Student) -> list[Student | None]:
        """The owners of those who match a name or an id that was typed."""
        if self._is_handed_over(wanted):
            return [self.owner(wanted)]
        return list(dict.fromkeys(map(self.owner, self._directory.find(wanted))))

    def find_row(self, wanted: Student) -> list[Student | None]:
        """The same for a row of the sheet. One that was written for a sender stays theirs."""
        if wanted.cells in self._by_cells:
            return [self.owner(self._by_cells[wanted.cells])]
        return self.find(wanted)

    def doubts(self, senders: Iterable[Student]) -> dict[Student, str]:
        """For each student whose identity or whose work may be another's, why."""
        doubts = {}
        unsettled = [s for s in self.students if not (s in self._roster or self._is_new(s))]
        for student in unsettled:
            alike = self._directory.find(student) + self._directory.alike(student)
            others = [s for s in dict.fromkeys(alike) if s != student and s in self.students]
            if others or self._roster:
                match = f"may be {either(others)}" if others else "matches no one on the roster"
                doubts[student] = f"{match}: fill in 'belongs to' in the sheet"
            for other in self._roster.intersection(others):
                doubts[other] = f"the work of {student} may be theirs"
        if self._roster and unsettled:
            for student in self._roster - set(map(self.owner, senders)) - doubts.keys():
                doubts[student] = "no submission, while some work matches no one"
        return doubts

    def _match(self, senders: Sequence[Student]) -> None:
        """Another spelling of a name is enough only for a roster's student whom no other claims."""
        found = {s: self._directory.find(s) for s in senders if not self._is_handed_over(s)}
        only = {sender: matches[0] for sender, matches in found.items() if len(matches) == 1}
        claims = Counter(student for student in only.values() if student in self._roster)
        for sender in senders:
            if sender in self._matches:
                continue
            student = only.get(sender)
            if student and (claims[student] == 1 or _is_proof(sender, student)):
                self._matches[sender] = student
            else:
                self._matches[sender] = sender
                if not self._is_handed_over(sender):
                    self._directory.add(sender)

    def _is_handed_over(self, student: Student) -> bool:
        return student.cells in self._decisions and not self._is_new(student)

    def _is_new(self, student: Student) -> bool:
        return self._decisions.get(student.cells, "").lower() == NEW


def labels(students: Iterable[Student]) -> dict[Student, str]:
    """Each one's name; or for namesakes, the name and the id."""
    students = list(students)
    counts = Counter(student.name for student in students)
    return {s: str(s) if counts[s.name] > 1 else s.name for s in students}


def either(students: Sequence[Student | None]) -> str:
    return " or ".join(str(student or NOBODY) for student in students[:5]) or "no one"


def _is_proof(sender: Student, student: Student) -> bool:
    if sender.id:
        return _plain_id(sender.id) == _plain_id(student.id)
    return sender.cells[0] in student.cells


def _one_system(a: Student, b: Student) -> bool:
    return bool(a.id and b.id and a.system) and a.system == b.system


def _words(name: str) -> list[str]:
    """In small letters, with no accents and no punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = (c for c in letters if not unicodedata.combining(c) and c not in "'\u2019")
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in bare)
    return list(map(_unpadded, spaced.split()))


def _run_together(words: list[str]) -> list[str]:
    """A name of several words as one, whichever of them the surname starts at."""
    return ["".join(words[n:] + words[:n]) for n in range(len(words))] if len(words) > 1 else []


def _plain_id(text: str) -> str:
    return _unpadded(text.casefold())


def _unpadded(text: str) -> str:
    """A spreadsheet saves 007 as 7, and some programs save it as 7.0."""
    digits = text.removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdigit() else text
