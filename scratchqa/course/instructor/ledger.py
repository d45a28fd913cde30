"""What becomes of each file that a student handed in, and what about them needs a person."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePosixPath

from scratchqa.course.exercises.catalogue import ASSIGNMENTS, EXERCISES, MODEL_FILES, assignment_of
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.exercises.starters import has_blank_passes
from scratchqa.course.instructor import questions
from scratchqa.course.instructor.plan import FILE, Plan
from scratchqa.course.instructor.questions import OTHER, Question
from scratchqa.course.instructor.records import Contents
from scratchqa.course.marking.submissions import Submission, rank, supersedes, usual_name
from scratchqa.course.marking.unpacking import PICTURES, TEXTS, File, is_clutter

USED, SUPERSEDED, FLAGGED, NOT_NEEDED = STATUSES = "used", "superseded", "flagged", "not needed"

_ANSWERS = "answers.md", "answers.markdown", "answers.txt", "answers.md.txt"
_ONLINE_TEXT = "onlinetext.html", "text.html"
_ARCHIVES = ".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz"
_HANDED_OUT = {FILE, "readme.md", "test_course.py", *MODEL_FILES.values()}
_HANDED_OUT |= {file for exercise in EXERCISES.values() for file in exercise.files}


class Ledger:
    """It goes through one submission. Each step accounts for files that no earlier step has."""

    def __init__(self, work: Submission, plan: Plan, asked: Sequence[Question]) -> None:
        self.contents = Contents()
        self.copies: dict[str, bytes] = {}  # of the attachments, by their names in the folder
        self._work, self._asked = work, [question.name for question in asked]
        self._entries: dict[str, tuple[str, str]] = {}
        self._missing: dict[str, str] = {}  # an exercise's file, and that exercise
        self._blank: dict[tuple[str, ...], str] = {}  # where a lesson saves each layer not begun

        self._take_code(plan)
        if asked:
            self._take_answers(plan.written)
            self._take_attachments(plan.written)
        self._take_the_rest()
        if len(self._missing) == sum(len(exercise.files) for exercise in plan.points):
            self.contents.doubts["none of the exercises' files was found"] = ""
        self.contents.ledger = [[origin, *entry] for origin, entry in sorted(self._entries.items())]

    def _enter(self, origin: str, status: str, reason: str) -> None:
        self._entries.setdefault(origin, (status, reason))

    def _doubt(self, origin: str, reason: str, exercise: str = "") -> None:
        self._enter(origin, FLAGGED, reason)
        if exercise or len(self.contents.doubts) < 10:  # the ledger has any others
            self.contents.doubts[f"{origin}: {reason}"] = exercise

    def _take_code(self, plan: Plan) -> None:
        work, found = self._work, {}
        for exercise in plan.points:
            folder = assignment_of(exercise)
            names = [f"{folder}/{file}" for file in exercise.files]
            code = self.contents.code[exercise.name] = "\n".join(map(work.source, names)).strip()
            if type(exercise) is Rewrite and (not code or has_blank_passes(code)):
                self._blank["my_layers", f"{exercise.right.__name__}.py"] = exercise.name
            for file, name in zip(exercise.files, names):
                if not (versions := work.versions(name)):
                    self._missing[file.lower()] = exercise.name
                elif work.trouble_with(name):
                    for version in versions:
                        reason = f"there are different files named {file}, so none is marked"
                        self._doubt(version.origin, reason, exercise.name)
                else:
                    found[name] = exercise.name
                    self._enter(versions[0].origin, USED, f"marked as {exercise.name}")
                    self._take_others(versions, folder, exercise.name)
        for name, importer in found.items():
            self._take_helpers(name, importer)
        for name, exercise_name in found.items():
            self._take_look_alikes(name, exercise_name)

    def _take_helpers(self, name: str, exercise: str) -> None:
        """Python finds the one beside the exercise's file first. One in another zip is a rival."""
        own, *helpers = self._work.with_imports(name)
        imported: dict[str, File] = {}
        for helper in sorted(helpers, key=lambda helper: helper.path.parent != own.path.parent):
            first = imported.setdefault(helper.path.name, helper)
            if first.container == helper.container:
                self._enter(helper.origin, USED, f"{exercise} may import it")
            else:
                self._take_others([first, helper], "", exercise)

    def _take_look_alikes(self, name: str, exercise: str) -> None:
        """Such as tanh_final.py beside tanh.py."""
        own = self._work.versions(name)[0]
        for file in self._work.code():
            other = usual_name(file.path.name)
            is_unused = file.origin not in self._entries and other not in _HANDED_OUT
            if is_unused and other.startswith(exercise.lower()) and file.content != own.content:
                self._doubt(
                    file.origin, f"it may be meant for {own.origin}, which is marked", exercise
                )

    def _take_others(self, versions: Sequence[File], folder: str, exercise: str) -> None:
        first, *others = versions
        for other in others:
            if supersedes(first, other, folder):
                self._enter(other.origin, SUPERSEDED, f"by {first.origin}")
            else:
                reason = f"it differs from {first.origin}, which is marked, and may be newer"
                self._doubt(other.origin, reason, exercise)

    def _take_answers(self, assignments: Sequence[str]) -> None:
        versions: dict[str, list[tuple[File, dict[str, str]]]] = {}
        for file in self._work.files:
            if file.path.name in _ONLINE_TEXT:
                self._add_answers(file, {OTHER: questions.without_tags(_text(file))})
            elif usual_name(file.path.name) in _ANSWERS:
                text = _text(file)
                assignment = _assignment_of_answers(file, text, assignments)
                answers = questions.answers_in(text, assignment, self._asked)
                if assignment and assignment not in assignments:
                    self._enter(file.origin, NOT_NEEDED, "it is of another assignment")
                elif "\ufffd" in text or "\0" in text:
                    self._attach(file, FLAGGED, "it is not in UTF-8, so answers.html links to it")
                elif answers:
                    versions.setdefault(assignment, []).append((file, answers))
                else:
                    self._enter(file.origin, NOT_NEEDED, "it has no answer in it")
        for assignment, found in versions.items():
            found.sort(key=lambda pair: rank(pair[0], PurePosixPath(assignment, _ANSWERS[0])))
            self._take_versions_of_answers(found, assignment)

    def _take_versions_of_answers(
        self, found: Sequence[tuple[File, dict[str, str]]], assignment: str
    ) -> None:
        """An answer comes from the first version that has it. A rival's is shown besides."""
        (first, _), taken = found[0], dict[str, str]()
        for file, answers in found:
            if not supersedes(first, file, assignment):
                answers = {k: text for k, text in answers.items() if text != taken.get(k)}
                rivals = {k: f"From {file.origin}:\n\n{answers[k]}" for k in answers.keys() & taken}
                answers |= rivals
            else:
                answers = {name: text for name, text in answers.items() if name not in taken}
            if answers:
                self._add_answers(file, answers)
            self._enter(file.origin, SUPERSEDED, f"by {first.origin}")
            taken = answers | taken

    def _add_answers(self, file: File, answers: dict[str, str]) -> None:
        for name, text in answers.items():
            if joined := f"{self.contents.answers.get(name, '')}\n\n{text}".strip():
                self.contents.answers[name] = joined
        self._enter(file.origin, USED, "its text is among the written answers")

    def _take_attachments(self, assignments: Sequence[str]) -> None:
        others, first = ASSIGNMENTS.keys() - assignments, dict[tuple[str, ...], File]()
        for file in sorted(self._work.files, key=lambda file: (-file.number, file.depth)):
            name = file.path.name.lower()
            if file.origin in self._entries or name.endswith(".py"):
                continue
            if name in _HANDED_OUT and self.contents.answers:  # or else it may hold them
                continue
            latest = first.setdefault(file.path.parts[-2:], file)
            if others.intersection(file.path.parts):
                self._enter(file.origin, NOT_NEEDED, "it is of another assignment")
            elif latest is not file and supersedes(latest, file, ""):
                self._enter(file.origin, SUPERSEDED, f"by {latest.origin}")
            elif name.endswith(PICTURES):
                self._attach(file, USED, "it is shown with the written answers")
            else:
                self._flag_if_code_is_missing(file.origin)
                self._attach(file, FLAGGED, "it is not read, so answers.html links to it")

    def _attach(self, file: File, status: str, reason: str) -> None:
        """A copy is named by its content. Text is saved as such, so that no program runs it."""
        suffix = ".txt" if file.path.suffix.lower() in TEXTS else file.path.suffix.lower()
        copy = f"attachments/{hashlib.sha256(file.content).hexdigest()[:20]}{suffix}"
        self.contents.attachments[str(file.path)], self.copies[copy] = copy, file.content
        self._enter(file.origin, status, reason)

    def _take_the_rest(self) -> None:
        for origin in self._work.zips:
            self._enter(origin, USED, "it was opened")
        for origin, trouble in self._work.unread:
            path = PurePosixPath(origin)
            if trouble:
                self._doubt(origin, f"it cannot be read: {trouble}")
            elif exercise := self._missing.get(usual_name(path.name)):
                self._doubt(origin, "it is in a folder that is not read", exercise)
            elif exercise := self._blank.get(path.parts[-2:]):
                reason = f"a lesson saved it, and it is not read. {exercise} is as it was given"
                self._doubt(origin, f"{reason}: ask for the zip of 'course submit'", exercise)
            elif any(map(is_clutter, path.parts[1:])):
                self._enter(origin, NOT_NEEDED, "it is hidden, or in a folder that holds no work")
            elif path.suffix.lower() in _ARCHIVES:
                self._doubt(origin, "of archives, only zips are opened")
            else:
                self._flag_if_code_is_missing(origin)
                if self._asked and "answer" in path.name.lower():
                    self._doubt(origin, "a file of this type is not read")
                self._enter(origin, FLAGGED, "a file of this type is not read")
        for file in self._work.files:
            name = usual_name(file.path.name)
            if file.origin not in self._entries and not name.endswith((*PICTURES, *_ANSWERS)):
                self._flag_if_code_is_missing(file.origin)
            self._enter(file.origin, NOT_NEEDED, "this assignment does not ask for it")

    def _flag_if_code_is_missing(self, origin: str) -> None:
        """The file may then be that code, under another name."""
        if self._missing and usual_name(PurePosixPath(origin).name) not in _HANDED_OUT:
            file, exercise = min(self._missing.items())
            alone = exercise if len(self._missing) == 1 else ""
            self._doubt(origin, f"it is not marked, and {file} is missing", alone)


def _assignment_of_answers(file: File, text: str, assignments: Sequence[str]) -> str:
    """It is empty if nothing tells which of several it is."""
    if file.path.parent.name in ASSIGNMENTS:
        return file.path.parent.name
    if (named := questions.assignment_named_in(text)) in ASSIGNMENTS:
        return named
    return assignments[0] if len(assignments) == 1 else ""


def _text(file: File) -> str:
    return file.content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
