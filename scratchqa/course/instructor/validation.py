"""Marking an instructor's own solutions and the empty starters, before anyone else is marked."""

from collections.abc import Iterator

from scratchqa.course.exercises.custom_exercises import CustomExercise, CustomLayer
from scratchqa.course.exercises.kinds import Exercise
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import Submission
from scratchqa.gradcheck import check_class
from scratchqa.utils.errors import InputError


def validated(plan: Plan, exercise: Exercise) -> str:
    """What the starter and the solution earn. If that is not nothing and everything, it raises."""
    blank = plan.result(exercise, Submission.of(exercise.starters(0)))
    if blank.points:
        raise InputError(f"The empty starter of {exercise.name} earns {blank.points:g} points.")
    if not exercise.solution():
        return f"{exercise.name}: the starter earns 0, and there is no solution to try"
    solved = plan.result(exercise, Submission.of(exercise.solution()))
    if any(mark.share < 1 for mark in solved.marks):
        feedback = "\n".join(map(str, solved.marks))
        raise InputError(f"The solution of {exercise.name} does not earn its points.\n{feedback}")
    return f"{exercise.name}: the starter earns 0, and the solution {solved.points:g}"


def custom_warnings(plan: Plan) -> Iterator[str]:
    """Validate the instructor's own exercises. The library's tests do so for the others."""
    for exercise in plan.points:
        if not isinstance(exercise, CustomExercise) or exercise.is_starter:
            continue
        validated(plan, exercise)
        if not (isinstance(exercise, CustomLayer) and "backward" in exercise.write):
            continue
        if exercise.solution() and not check_class(exercise.right).ok:
            yield (
                f"The backward pass of {exercise.name} is not the derivative of its forward pass. "
                f"Marks follow yours. To see why, run 'scratchqa check {exercise.name}.py'."
            )
