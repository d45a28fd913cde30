"""Marking an instructor's own solutions and the empty starters, before anyone else is marked."""

from collections.abc import Iterator

from scratchqa.course.exercises import Exercise
from scratchqa.course.own import Own, OwnLayer
from scratchqa.course.plan import Plan
from scratchqa.course.submissions import Submission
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


def own_warnings(plan: Plan) -> Iterator[str]:
    """Validate the instructor's own exercises. The library's tests do so for the others."""
    for exercise in plan.points:
        if isinstance(exercise, Own) and not exercise.is_given:
            validated(plan, exercise)
        asks = (
            isinstance(exercise, OwnLayer) and "backward" in exercise.write and exercise.solution()
        )
        if asks and isinstance(exercise, OwnLayer) and not check_class(exercise.right).ok:
            yield (
                f"The backward pass of {exercise.name} is not the derivative of its forward pass. "
                f"Marks follow yours. If that is not meant, run 'scratchqa check {exercise.path}'."
            )
