"""A course's plan: which exercises, for how many points, by when, and on what private seed."""

import json
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from scratchqa.course import migration
from scratchqa.course.exercises.catalogue import ASSIGNMENTS, POINTS, assignment_of
from scratchqa.course.exercises.custom_exercises import (
    CustomExercise,
    CustomLayer,
    HiddenTests,
    custom_exercise,
)
from scratchqa.course.exercises.kinds import Exercise, number_from
from scratchqa.course.instructor.plan_schema import Entry, PlanFile, Terms
from scratchqa.course.marking import plain_data
from scratchqa.course.marking.marks import Answers, Result, in_words
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.migration import EDITION, FORMAT
from scratchqa.course.sandbox.confinement import Trusting
from scratchqa.course.sandbox.parent import Limits, ask
from scratchqa.utils.errors import InputError, unknown_name

FILE = "course.toml"
GIVEN = ".given"  # beside a plan that is handed on, the hidden folder of its custom starters
NO_SEED = "With no seed in --config, the inputs are those of 'course check', which students know."


@dataclass(frozen=True)
class Plan:
    points: dict[Exercise, float]
    seed: str = ""  # private: it draws the values of some inputs
    variant: int = 0  # public: with a student's name, it picks the planted mistakes
    limits: Limits = field(default_factory=Limits)
    edition: int = EDITION
    written: tuple[str, ...] = field(default=(), compare=False)  # assignments with questions
    terms: Terms = field(default_factory=Terms, compare=False)

    @classmethod
    def read(cls, path: Path | None) -> "Plan":
        """With no file, every exercise."""
        if path is None:
            return cls.usual(EDITION)
        try:
            return cls._of(tomllib.loads(path.read_text("utf-8-sig")), path.parent)
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def usual(cls, edition: int) -> "Plan":
        """Every exercise of an edition, at the usual points, and with no seed."""
        return cls._of({"format": FORMAT, "edition": edition}, Path())

    @classmethod
    def _of(cls, table: dict[str, Any], folder: Path) -> "Plan":
        if isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise InputError("It was written by a newer scratchqa. Upgrade scratchqa to use it.")
        file = PlanFile.checked(table)
        edition = file.edition or migration.edition_of(file.format)
        listed = file.assignments or []
        if file.assignments is None and file.exercises is None:
            listed = migration.usual_assignments(edition)
        points = _points(file, listed, migration.assignments_of(edition), folder)
        seed = str(file.seed)
        variant = number_from(seed, "variant") if file.variant is None else file.variant
        written = tuple(listed) if file.written else ()
        limits = Limits(file.seconds, file.megabytes)
        return cls(points, seed, variant, limits, edition, written, file)

    def files(self, private: bool = False) -> dict[str, str]:
        """The plan as files to hand on, its own last: unless private, with no seed or solution."""
        lines = [f"format = {FORMAT}", f"edition = {self.edition}", f"variant = {self.variant}"]
        if private:
            lines.append(f"seed = {json.dumps(self.seed, ensure_ascii=False)}")
            lines.append(f'visibility = "{self.terms.visibility}"')
        lines += [f"seconds = {self.limits.seconds:g}", f"megabytes = {self.limits.megabytes:g}"]
        lines += ["", "[exercises]"]
        files: dict[str, str] = {}
        for exercise, worth in self.points.items():
            if isinstance(exercise, CustomExercise):
                line, own = _handed_on(exercise, worth, private)
                lines.append(line)
                files |= own
            else:
                lines.append(f'"{exercise.name}" = {worth:g}')
        return files | {FILE: "\n".join(lines) + "\n"}

    def within(self, sandbox: Trusting) -> "Plan":
        return replace(self, limits=replace(self.limits, sandbox=sandbox))

    def handout(self, name: str) -> str:
        return migration.handout_of(self.edition, name).read_text("utf-8")

    def result(self, exercise: Exercise, submission: Submission) -> Result:
        limits = replace(self.limits, seconds=self.limits.seconds * exercise.patience)
        work = migration.upgraded_submission(submission).with_helpers(exercise.helpers())
        folder = assignment_of(exercise)

        def asked(file: str, **job: Any) -> Answers:
            return ask(work, limits, f"{folder}/{file}", **job)

        marks = exercise.mark(asked, number_from(self.seed, exercise.name))
        if not marks[-1].flag:
            marks[-1] = marks[-1]._replace(flag=work.autograd_in(f"{folder}/{exercise.name}.py"))
        share = sum(exercise.parts[mark.part] * mark.share for mark in marks)
        earned = round(self.points[exercise] * share, 2)
        return Result(exercise.name, earned, self.points[exercise], marks)


def _points(
    file: PlanFile, listed: list[str], assignments: dict[str, list[Exercise]], folder: Path
) -> dict[Exercise, float]:
    """Those of the listed assignments, as the lines under [exercises] change them."""
    if unknown := set(listed) - assignments.keys():
        raise unknown_name("assignment", min(unknown), assignments)
    points = {e: float(POINTS[type(e)]) for name in listed for e in assignments[name]}
    known = {e.name: e for some in (*ASSIGNMENTS.values(), *assignments.values()) for e in some}
    for name, value in (file.exercises or {}).items():
        entry = _entry(name, value)
        if name.endswith(".py"):
            exercise: Exercise = _custom(name, entry, folder, file.format)
        elif name in known:
            exercise = known[name]
        else:
            raise unknown_name("exercise", name, known)
        if entry.points is False:
            points.pop(exercise, None)
        else:
            points[exercise] = entry.points
    if not points:
        raise InputError("It picks no exercise. List some assignments or [exercises].")
    if len({exercise.name for exercise in points}) < len(points):
        raise InputError("Two of its exercises have one name. Rename your own file.")
    return points


def _entry(name: str, value: Any) -> Entry:
    """The first two mistakes are easy to make in TOML, and hard to see from the table."""
    if name in PlanFile.model_fields:
        raise InputError(f"Move {name} above the line [exercises].")
    if isinstance(value, dict) and "py" in value:
        raise InputError(f'Put a file\'s name in quotes, as in "{name}.py" = 4.')
    has_keys = name.endswith(".py") and isinstance(value, dict)
    try:
        return Entry.checked(value if has_keys else {"points": value})
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _custom(name: str, entry: Entry, folder: Path, plan_format: int) -> CustomExercise:
    path, tests, edges = folder / name, entry.tests, tuple(entry.edges)
    if path.stem in ("student", "total", "out_of") or not path.stem.isidentifier():
        raise InputError(f"{name} must have a plain name that is not taken.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        if plan_format < FORMAT:
            path, tests = migration.upgraded_exercise(path, tests)
            edges += migration.stated_edges(path.read_text("utf-8-sig"))
        is_starter = PurePosixPath(name).parent.name == GIVEN
        exercise = custom_exercise(path, tuple(entry.write), tests, edges, is_starter)
        exercise.for_learners()  # it should fail now, and not for each student
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name}: {in_words(error)}") from error
    return exercise


def _handed_on(exercise: CustomExercise, worth: float, private: bool) -> tuple[str, dict[str, str]]:
    """A custom exercise's line under [exercises], and its files."""
    tests = PurePosixPath(exercise.tests).name
    if private and exercise.solution():
        folder, files = "own", exercise.solution()
        if isinstance(exercise, HiddenTests):
            files[tests] = exercise.test_source
    else:
        folder, files = GIVEN, exercise.starters(0)
        if answers := exercise.for_learners():
            files[f"{exercise.name}.json"] = plain_data.dumps(answers)
    keys = f'points = {worth:g}, write = {json.dumps(exercise.write)}, tests = "{tests}"'
    if isinstance(exercise, CustomLayer):
        keys += f", edges = {json.dumps(exercise.edges)}"
    line = f'"{folder}/{exercise.name}.py" = {{ {keys} }}'
    return line, {f"{folder}/{name}": text for name, text in files.items()}
