"""The process in which a learner's code runs. It is given a job, and leaves arrays.

It never learns the right answers, and gives no marks. Its working folder holds `job.json` and the
learner's files, and it writes `answers.npz` there.
"""

import json
import random
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course.attempt import attempt, diagnosis, in_words, verdicts
from scratchqa.course.hunts import class_in
from scratchqa.course.judging import trials_for
from scratchqa.course.trial import Answers
from scratchqa.errors import ContractError
from scratchqa.layers.library import library_layers


def work(job: dict[str, Any]) -> Answers:
    name = job["layer"]
    right = class_in(job["given"], name) if "given" in job else library_layers()[name]
    if "versions" in job:
        classes = [class_in(source, name) for source in job["versions"]]
        return verdicts(_defined(job["file"], "trap"), right, classes)
    trials, cls = trials_for(right, job["seed"]), _defined(job["file"], name)
    if "diagnose" in job:
        return diagnosis(cls, trials[job["diagnose"]], job.get("find_line", True))
    return attempt(cls, right, trials)


def _defined(file: str, name: str) -> Any:
    names = runpy.run_path(file, run_name=Path(file).stem)
    if name not in names:
        raise ContractError(f"{file} does not define {name}. Keep the name that it came with.")
    return names[name]


def main() -> None:
    folder = Path.cwd()
    job = json.loads((folder / "job.json").read_bytes())
    sys.path.append(str(folder))  # last, so that a learner's random.py hides nothing
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  (for learners who use it, so that marks repeat)
    try:
        answers = work(job)
    except SyntaxError as error:
        answers = {"error": np.array(f"{job['file']}, line {error.lineno}: {error.msg}.")}
    except Exception as error:
        answers = {"error": np.array(in_words(error))}
    np.savez(folder / "answers.npz", **answers)


if __name__ == "__main__":
    main()
