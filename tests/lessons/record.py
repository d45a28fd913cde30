"""Solve lessons with REAL = True, test what their text says, and store the results for the site.

    python -m tests.lessons.record          # every lesson
    python -m tests.lessons.record 5 16     # only these

Each run has a course folder of its own, so several can run at once. Of an earlier lesson that is
not named, only the exercises are solved, so that a lesson always finds the same saved layers.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.lessons.learner import executed, solve
from tests.lessons.notebooks import FOLDER, LESSONS, answers, code_cells
from tests.lessons.syllabus import number_of

RECORDS = FOLDER / "real"
CREDITS = {  # by the name that a lesson's first cell gives
    "WikiQA": "Yang, Yih and Meek (2015), from Wikipedia; Microsoft Research data licence",
    "TrecQA": "Wang, Smith and Mitamura (2007), and Yao et al. (2013)",
    "MRPC": "Dolan and Brockett (2005); Microsoft Research licence",
    "Quora": "Quora (2017), under its terms of service; split by Wang, Hamza and Florian (2017)",
    "SciTLDR": "Cachola et al. (2020); Apache-2.0",
    "Buses": "the Schema-Guided Dialogues of Rastogi et al. (2020); CC BY-SA 4.0",
    "Flights": "the Schema-Guided Dialogues of Rastogi et al. (2020); CC BY-SA 4.0",
    "SQuAD": "Rajpurkar et al. (2016 and 2018), from Wikipedia; CC BY-SA 4.0",
    "SciFact": "Wadden et al. (2020); claims CC BY 4.0, abstracts ODC-By 1.0",
    "Tiny Shakespeare": "Shakespeare, gathered by Karpathy (2015); in the public domain",
}


def checksum(lesson):
    """Of all the code that a record comes from, but the first cell, which is the same in all."""
    code = [*code_cells(lesson, solved=True)[1:], *answers(lesson)]
    return hashlib.sha256(json.dumps(code).encode()).hexdigest()[:16]


def real_cells(lesson):
    """The places, among its code cells, of those that are tagged `real`."""
    cells = json.loads((FOLDER / f"{lesson}.ipynb").read_bytes())["cells"]
    tags = [cell["metadata"].get("tags", ()) for cell in cells if cell["cell_type"] == "code"]
    return [place for place, own in enumerate(tags) if "real" in own]


def record_of(lesson, outputs):
    """Progress and warnings go to standard error, and are left out."""
    data = re.search("True moves the lesson to (.+)", code_cells(lesson)[0])[1]
    return {
        "checksum": checksum(lesson),
        "data": data,
        "credits": {name: credit for name, credit in CREDITS.items() if name in data},
        "outputs": {
            place: [output for output in outputs.cells[place] if output.get("name") != "stderr"]
            for place in real_cells(lesson)
        },
    }


def exercises_of(lesson):
    """Its set-up, and its solutions."""
    cells = code_cells(lesson, solved=True)
    return [*cells[:2], *(cell for cell in cells if "@your_turn" in cell)]


def record(chosen, here):
    skipped = []
    for lesson in LESSONS[: LESSONS.index(max(chosen)) + 1]:
        if lesson not in chosen:
            skipped += exercises_of(lesson)
            continue
        if skipped:
            executed(skipped, here)
            skipped = []
        outputs = solve(lesson, here, real=True)
        text = json.dumps(record_of(lesson, outputs), indent=1, ensure_ascii=False)
        (RECORDS / f"{lesson}.json").write_text(text + "\n", "utf-8")
        print(f"{lesson:28} {outputs.seconds / 60:4.1f} minutes", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("numbers", nargs="*", type=int, metavar="LESSON", help="by default, all")
    lessons = {number_of(lesson): lesson for lesson in LESSONS}
    numbers = parser.parse_args().numbers or lessons
    if unknown := set(numbers) - set(lessons):
        parser.error(f"There is no lesson {min(unknown)}.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the syllabus gives the minutes on one core
    if data := os.environ.get("SCRATCHQA_DATA"):  # the lessons run in another folder
        os.environ["SCRATCHQA_DATA"] = str(Path(data).resolve())
    with TemporaryDirectory() as course:
        start = [sys.executable, "-m", "scratchqa", "course", "start", course]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        record([lessons[number] for number in numbers], Path(course, "lessons"))


if __name__ == "__main__":
    main()
