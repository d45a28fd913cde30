"""A course's TOML file: which exercises, for how many points, by when, and on what private seed."""

import json
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from scratchqa.course import plain_data
from scratchqa.course.catalogue import ASSIGNMENTS, EXERCISES, FORMAT_1, POINTS, assignment_of
from scratchqa.course.exercises import Exercise, number_from
from scratchqa.course.marks import Answers, Result, in_words
from scratchqa.course.own import GIVEN, Own, own_exercise
from scratchqa.course.parent import Limits, ask
from scratchqa.course.submissions import Submission
from scratchqa.utils.errors import InputError, unknown_name

FORMAT = 2
FILE = "course.toml"
VISIBILITIES = "after_published", "after_due_date", "visible", "hidden"  # Gradescope's

_TIME = "a local date and time, with no quotes and no offset, such as 2027-02-01T23:59:00"
_KEYS: dict[str, tuple[Any, str]] = {
    "assignments": (list, "a list of names"),
    "exercises": (dict, "a table of points"),
    "seed": (str | int, "a phrase in quotes"),
    "seconds": (int | float, "a number"),
    "megabytes": (int | float, "a number"),
    "format": (int, "a whole number"),
    "variant": (int, "a whole number"),
    "title": (str, "a name in quotes"),
    "written": (bool, "true or false"),
    "deadline": (datetime, _TIME),
    "late_penalty": (int | float, "a share, such as 0.1"),
    "extensions": (dict, "a table of times"),
    "visibility": (str, f"one of {', '.join(VISIBILITIES)}"),
}


@dataclass(frozen=True)
class Terms:
    """What only the instructor's marking needs."""

    title: str = "scratchqa"  # of the gradebook's column
    written: tuple[str, ...] = ()  # the assignments whose questions count
    deadline: datetime | None = None
    late_penalty: float = 0.0  # the share that each day, or part of one, costs
    extensions: Mapping[str, datetime] = field(default_factory=dict)  # by a name or an id
    visibility: str = VISIBILITIES[0]


@dataclass(frozen=True)
class Plan:
    points: dict[Exercise, float]
    seed: str = ""  # private: it draws the values of some inputs
    variant: int = 0  # public: with a student's name, it picks the planted mistakes
    limits: Limits = field(default_factory=Limits)
    format: int = FORMAT
    terms: Terms = field(default_factory=Terms, compare=False)

    @classmethod
    def read(cls, path: Path | None) -> "Plan":
        """With no file, every exercise."""
        try:
            return cls._of(tomllib.loads(path.read_text("utf-8-sig")) if path else {}, path)
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def _of(cls, table: dict[str, Any], path: Path | None) -> "Plan":
        if (
            isinstance(version := table.get("format", 1 if path else FORMAT), int)
            and version > FORMAT
        ):
            raise InputError("It was written by a newer scratchqa. Upgrade scratchqa to use it.")
        for key, value in table.items():
            if key not in _KEYS:
                raise unknown_name("key", key, _KEYS)
            if not isinstance(value, _KEYS[key][0]):
                raise InputError(f"{key} must be {_KEYS[key][1]}, not {value!r}.")
        released = ASSIGNMENTS if version > 1 else FORMAT_1
        names = [*map(str, table.get("assignments", () if "exercises" in table else released))]
        for name in set(names) - ASSIGNMENTS.keys():
            raise unknown_name("assignment", name, ASSIGNMENTS)
        assignments = ASSIGNMENTS | released
        known = EXERCISES | {e.name: e for some in assignments.values() for e in some}
        points = {e: float(POINTS[type(e)]) for name in names for e in assignments[name]}
        for name, worth in table.get("exercises", {}).items():
            exercise, worth = _entry(name, worth, known, path.parent if path else Path())
            if worth is False:
                points.pop(exercise, None)
            else:
                points[exercise] = _amount(name, worth)
        if not points:
            raise InputError("It picks no exercise. List some assignments or [exercises].")
        if len({exercise.name for exercise in points}) < len(points):
            raise InputError("Two of its exercises have one name. Rename your own file.")
        seed = str(table.get("seed", ""))
        seconds = _amount("seconds", table.get("seconds", Limits.seconds))
        megabytes = _amount("megabytes", table.get("megabytes", Limits.megabytes))
        if not (seconds and megabytes):
            raise InputError("seconds and megabytes must be above 0.")
        variant = table.get("variant", number_from(seed, "variant"))
        return cls(points, seed, variant, Limits(seconds, megabytes), version, _terms(table, names))

    def files(self, private: bool = False) -> dict[str, str]:
        """The plan as files to hand on: unless private, with no seed and no solution."""
        lines = [f"format = {self.format}", f"variant = {self.variant}"]
        if private:
            lines.append(f"seed = {json.dumps(self.seed, ensure_ascii=False)}")
            lines.append(f'visibility = "{self.terms.visibility}"')
        lines += [f"seconds = {self.limits.seconds}", f"megabytes = {self.limits.megabytes}"]
        lines += ["", "[exercises]"]
        files: dict[str, str] = {}
        for exercise, worth in self.points.items():
            if not isinstance(exercise, Own):
                lines.append(f'"{exercise.name}" = {worth:g}')
                continue
            folder = "own" if private and exercise.solution() else GIVEN
            own = exercise.solution() if folder == "own" else exercise.starters(0)
            if folder == GIVEN and (handed := exercise.for_learners()):
                own[f"{exercise.name}.json"] = plain_data.dumps(handed)
            tests = PurePosixPath(exercise.tests).name
            if folder == "own" and tests:
                own[tests] = (exercise.path.parent / exercise.tests).read_text("utf-8-sig")
            files |= {f"{folder}/{name}": text for name, text in own.items()}
            keys = f'points = {worth:g}, write = {json.dumps(exercise.write)}, tests = "{tests}"'
            lines.append(f'"{folder}/{exercise.name}.py" = {{ {keys} }}')
        return files | {FILE: "\n".join(lines) + "\n"}

    def result(self, exercise: Exercise, submission: Submission) -> Result:
        limits = replace(self.limits, seconds=self.limits.seconds * exercise.patience)
        given = Submission.of({f"given/{name}": text for name, text in exercise.helpers().items()})
        work = replace(
            submission, files=submission.files + [f._replace(depth=9) for f in given.files]
        )
        folder = assignment_of(exercise)

        def asked(file: str, **job: Any) -> Answers:
            return ask(work, limits, f"{folder}/{file}", **job)

        marks = exercise.mark(asked, number_from(self.seed, exercise.name))
        if not marks[-1].flag:
            marks[-1] = marks[-1]._replace(flag=work.autograd_in(f"{folder}/{exercise.name}.py"))
        share = sum(exercise.parts[mark.part] * mark.share for mark in marks)
        earned = round(self.points[exercise] * share, 2)
        return Result(exercise.name, earned, self.points[exercise], marks)


def _terms(table: dict[str, Any], assignments: list[str]) -> Terms:
    given = {key: table[key] for key in vars(Terms()) if key in table}
    terms = Terms(**given | {"written": tuple(assignments) * table.get("written", True)})
    for name, time in [*terms.extensions.items(), ("deadline", terms.deadline or datetime.min)]:
        if not isinstance(time, datetime) or time.tzinfo:
            raise InputError(f"{name} must be {_TIME}, not {time!r}.")
    if _amount("late_penalty", terms.late_penalty) > 1:
        raise InputError("late_penalty is a share: write 0.1 for a tenth.")
    if terms.visibility not in VISIBILITIES:
        raise unknown_name("visibility", terms.visibility, VISIBILITIES)
    return terms


def _amount(name: str, value: Any) -> float:
    if not isinstance(value, int | float) or isinstance(value, bool) or not 0 <= value < math.inf:
        raise InputError(f"{name} must be a number from 0 up, not {value!r}.")
    return value


def _entry(
    name: str, worth: Any, known: Mapping[str, Exercise], folder: Path
) -> tuple[Exercise, Any]:
    """A line under [exercises]: its exercise, and its points."""
    if name in _KEYS:
        raise InputError(f"Move {name} above the line [exercises].")
    if not name.endswith(".py"):
        if isinstance(worth, dict) and "py" in worth:
            raise InputError(f'Put a file\'s name in quotes, as in "{name}.py" = 4.')
        if name not in known:
            raise unknown_name("exercise", name, known)
        return known[name], worth
    entry = {"write": ["backward"], "tests": ""} | (
        worth if type(worth) is dict else {"points": worth}
    )
    for key in entry.keys() - {"points", "write", "tests"}:
        raise unknown_name("key", key, ["points", "write", "tests"])
    stem, write = Path(name).stem, entry["write"]
    if stem in ("student", "total", "out_of") or not stem.isidentifier():
        raise InputError(f"{name} must have a plain name that is not taken.")
    if not (write and isinstance(write, list)):
        raise InputError(f'write must be a list, such as ["forward", "backward"], not {write!r}.')
    try:
        exercise = own_exercise(folder / name, tuple(map(str, write)), str(entry["tests"]))
        exercise.for_learners()  # it should fail now, and not for each student
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name}: {in_words(error)}") from error
    return exercise, entry.get("points")
