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

ASSIGNMENT = "ap-mpcnn"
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


def row(students: int, exercises: list[str]) -> list[str]:
    """With no exercises named, the whole assignment."""
    with TemporaryDirectory() as name:
        folder, points = Path(name), "".join(f"{name} = 2\n" for name in exercises)
        (folder / "class").mkdir()
        chosen = f"[exercises]\n{points}" if exercises else f'assignments = ["{ASSIGNMENT}"]'
        (folder / "plan.toml").write_text(f'format = 3\nseed = "private"\n{chosen}')
        for student in range(students):
            with zipfile.ZipFile(folder / "class" / f"{student:04}.zip", "w") as archive:
                for file, source in work(student).items():
                    archive.writestr(file, source)
        grade, times = [*COMMAND, "course", "grade", "class", "--out", "out"], []
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run(
                [*grade, "--config=plan.toml"], cwd=folder, check=True, capture_output=True
            )
            times.append(f"{time.perf_counter() - start:.0f} s")
        rows = list(csv.DictReader((folder / "out/marks.csv").read_text("utf-8-sig").splitlines()))
    marks = f"{mean(float(row['total']) for row in rows):.1f} of {rows[0]['out_of']}"
    return [f"{len(rows):,}", str(len(exercises or ASSIGNMENTS[ASSIGNMENT])), marks, *times]


if __name__ == "__main__":
    header = ["submissions", "exercises in each", "mean mark", "time", "a second run"]
    publish("marking", header, [row(120, []), row(120, ["max_pool"]), row(1_200, ["max_pool"])])
