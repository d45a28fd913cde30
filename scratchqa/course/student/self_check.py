"""A student's check of their own folder, as a command and as tests."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.exercises.custom_exercises import HiddenTests
from scratchqa.course.exercises.kinds import Exercise
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.marks import Mark, Result
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.student.folder import plan_of, root_of
from scratchqa.course.student.marked_files import choices, marked_files
from scratchqa.utils.errors import InputError, unknown_name, warn


def chosen(plan: Plan, names: Sequence[str] = ()) -> list[Exercise]:
    """The exercises that a learner can check, or those that are named or in a named assignment."""
    known = {exercise.name for exercise in plan.points} | set(map(assignment_of, plan.points))
    wanted = {Path(name).stem for name in names}
    if unknown := wanted - known:
        raise unknown_name("exercise or assignment", min(unknown), known)
    public = (e for e in plan.points if not isinstance(e, HiddenTests))
    return [e for e in public if not wanted or wanted & {e.name, assignment_of(e)}]


def check(folder: Path, names: Sequence[str] = ()) -> Iterator[Result]:
    """Mark just what `submit` would hand in, as an instructor would."""
    plan = plan_of(folder)
    files = marked_files(folder, plan)
    work = Submission.read({name: path for name, path in files.items() if name.endswith(".py")})
    return (plan.result(exercise, work) for exercise in chosen(plan, names))


def folder_tests(file: str) -> Callable[..., None]:
    """A pytest function with a case for each part of each exercise in this file's folder."""
    import pytest

    try:
        folder = root_of(Path(file))
        plan = plan_of(folder)
        exercises, notes = chosen(plan), choices(folder, plan)
    except InputError as error:
        reason = str(error)
        return lambda: pytest.fail(reason, pytrace=False)

    @cache
    def marks(exercise: str) -> dict[str, Mark]:
        if exercise in notes:
            warn(str(notes[exercise]))  # pytest shows nothing else of a test that passes
        (result,) = check(folder, [exercise])
        return {mark.part: mark for mark in result.marks}

    @pytest.mark.parametrize(
        ("exercise", "part"), [(e.name, p) for e in exercises for p in e.parts]
    )
    def test_exercise(exercise: str, part: str) -> None:
        if (mark := marks(exercise)[part]).share < 1:
            pytest.fail(str(mark), pytrace=False)

    return test_exercise
