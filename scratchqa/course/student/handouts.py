"""The files that a plan hands out to one student: starters, handouts and sheets for answers."""

import re

from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.exercises.kinds import number_from
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.imports import imports_of
from scratchqa.course.migration import assignments_of, model_files_of

TEST_FILE = "test_course.py"


def starters(plan: Plan, student: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for exercise in plan.points:
        own = exercise.starters(number_from(plan.variant, student, exercise.name))
        files |= {f"{assignment_of(exercise)}/{name}": text for name, text in own.items()}
    return files


def handouts(plan: Plan) -> dict[str, str]:
    files = {"README.md": plan.handout("README.md"), TEST_FILE: plan.handout(f"{TEST_FILE}.txt")}
    assignments, model_files = assignments_of(plan.edition), model_files_of(plan.edition)
    for name in sorted(assignments.keys() & set(map(assignment_of, plan.points))):
        dropped = [exercise.name for exercise in assignments[name] if exercise not in plan.points]
        files[f"{name}/README.md"] = text = _without(plan.handout(f"{name}.md"), dropped)
        numbers = re.findall(r"^\| (\d+) \|", text, re.MULTILINE)
        headings = "".join(f"\n## Question {number}\n\n" for number in numbers)
        files[f"{name}/answers.md"] = f"# {name}: answers to the questions in README.md\n{headings}"
        model = plan.handout(f"{name}.py.txt") if name in model_files else ""
        if model and imports_of(model).keys().isdisjoint(dropped):
            files[f"{name}/{model_files[name]}"] = model
    return files


def _without(text: str, dropped: list[str]) -> str:
    if not dropped:
        return text
    for name in dropped:
        text = re.sub(rf"^\| `{name}\.py`.*\n", "", text, flags=re.MULTILINE)
    note = "Your course leaves out some exercises. Skip any step or question that needs one."
    return text.replace("| file |", f"{note}\n\n| file |")
