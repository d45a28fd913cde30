"""How long does it take to mark a class?

    python benchmarks/marking.py

Each student has the library's source for each layer to rewrite, with a chance of a wrong sign in
backward; a hunt that is fixed, with a test that uses the checker; and a wrong derivation.
"""

import csv
import re
import subprocess
import time
import zipfile
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from runs import COMMAND
from scratchqa.course.exercises.catalogue import ASSIGNMENTS
from scratchqa.course.exercises.hunts import versions
from scratchqa.course.exercises.kinds import Derive, Hunt
from tables import publish

ASSIGNMENT, STUDENTS = "ap-mpcnn", 120
TRAP = "from scratchqa.gradcheck import check_class\ndef trap(cls): assert check_class(cls).ok"


def work(student: int) -> dict[str, str]:
    rng, files = np.random.default_rng(student), {}
    for exercise in ASSIGNMENTS[ASSIGNMENT]:
        source = exercise.source
        if isinstance(exercise, Hunt):
            source, files[f"{exercise.name}_trap.py"] = versions(exercise.right)[0], TRAP
        elif isinstance(exercise, Derive):
            source = source.replace("raise NotImplementedError", "return saved[0]")
        elif rng.random() < 0.25:
            source = re.sub(
                r"(def backward.*?(?:return|like\()) ?", r"\1 -", source, count=1, flags=re.S
            )
        files[f"{exercise.name}.py"] = source
    return files | ({"hinge.py": "while True: pass"} if student % 25 == 0 else {})


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "class").mkdir()
        (folder / "plan.toml").write_text(
            f'format = 3\nseed = "private"\nassignments = ["{ASSIGNMENT}"]'
        )
        for student in range(STUDENTS):
            with zipfile.ZipFile(folder / "class" / f"{student:03}.zip", "w") as archive:
                for file, source in work(student).items():
                    archive.writestr(file, source)
        grade = [*COMMAND, "course", "grade", "class", "--out", "out", "--config", "plan.toml"]
        start = time.perf_counter()
        subprocess.run(grade, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        rows = list(csv.DictReader((folder / "out/marks.csv").read_text("utf-8-sig").splitlines()))
    marks = f"{mean(float(row['total']) for row in rows):.1f} of {rows[0]['out_of']}"
    figures = [str(len(rows)), str(len(ASSIGNMENTS[ASSIGNMENT])), marks, f"{seconds:.0f} s"]
    publish("marking", ["submissions", "exercises in each", "mean mark", "time"], [figures])


if __name__ == "__main__":
    main()
