"""Store a course folder of the current format, with right work in it, for later releases to open.

python -m tests.course.store_specimen
"""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from scratchqa.course.exercises.catalogue import ASSIGNMENTS, assignment_of
from scratchqa.course.exercises.kinds import Derive
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.migration import FORMAT
from scratchqa.course.student import self_check
from scratchqa.course.student.folder import Folder
from tests.course.solutions import SQUARE, STORED, solution, write
from tests.lessons.notebooks import LESSONS, code_cells, run

PLAN = f"""
format = {FORMAT}
megabytes = 2000  # the tests derive by PyTorch
assignments = {json.dumps(list(ASSIGNMENTS))}
[exercises]
"square.py" = 3
"""


def solve(folder, plan):
    """Every exercise whose answer the package holds. Returns their names."""
    with chdir(folder / "lessons"):
        for lesson in LESSONS:
            cells = code_cells(lesson, solved=True)
            run([*cells[:2], *(cell for cell in cells if "@your_turn" in cell)])
    worked = [exercise for exercise in plan.points if not isinstance(exercise, Derive)]
    for exercise in worked:
        file, files = f"{exercise.name}.py", exercise.solution() or solution(exercise)
        write(folder / assignment_of(exercise), {file: files[file]})
    return [exercise.name for exercise in worked]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        top = write(Path(name), {"plan.toml": PLAN, "square.py": SQUARE.format(1, 1)})
        plan, folder = Plan.read(top / "plan.toml"), top / "course"
        Folder(folder).start(plan, "ann")
        results = self_check.check(folder, solve(folder, plan))
        write(folder, {"points.json": json.dumps({r.exercise: r.points for r in results})})
        for cache in [*folder.rglob("__pycache__"), *folder.rglob(".hypothesis")]:
            shutil.rmtree(cache)
        print(shutil.make_archive(STORED / f"format-{FORMAT}", "zip", folder))
