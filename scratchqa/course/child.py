"""The process in which a learner's code runs. It is given a job, and leaves arrays.

It never learns the seed or the right answers, and gives no marks. It reads its job from standard
input, and writes `answers.json` into its working folder.
"""

import os
import pickle
import random
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course import plain_data
from scratchqa.course.attempt import attempt, checked, code_of, verdicts
from scratchqa.course.hunts import class_in
from scratchqa.course.marks import Answers, in_words
from scratchqa.utils.errors import ContractError


def work(file: str, kind: str, **job: Any) -> Answers:
    if kind == "tests":
        return _tested(file, job["tests"])
    if kind == "calls":
        function = _defined(file, job["function"])
        return {str(n): _result(function, arguments) for n, arguments in enumerate(job["calls"])}
    if kind == "design":
        from scratchqa.course.capstone import trained_and_checked

        return trained_and_checked(_defined(file, "MyModel"), job["pairs"])
    name = job["layer"]
    if kind == "trap":
        _spare_hypothesis(file)
        classes = [class_in(source, name) for source in job["versions"]]
        return verdicts(_defined(file, "trap"), classes, code_of(name))
    if kind == "diagnosis":
        report = checked(_defined(file, name), job["trial"], job["find_line"])
        return {"text": np.array("" if report.ok else report.explanation)}
    return attempt(_defined(file, name), job["trials"], code_of(name))


def _defined(file: str, name: str) -> Any:
    names = runpy.run_path(file, run_name=Path(file).stem)
    if name not in names:
        missing = f"{Path(file).name} does not define {name}."
        raise ContractError(f"{missing} Keep the name that it came with.")
    return names[name]


def _result(function: Any, arguments: Any) -> Any:
    try:
        return np.array(plain_data.dumps(function(*arguments)))
    except Exception as error:
        return np.array(in_words(error))


def _spare_hypothesis(file: str) -> None:
    """Only the verdict counts, so a failure is not shrunk; and a mark must not hang on luck."""
    if b"hypothesis" in Path(file).read_bytes():
        with suppress(ImportError):
            from hypothesis import HealthCheck, Phase, settings

            settings.register_profile(
                "marking",
                phases=[Phase.explicit, Phase.generate],
                derandomize=True,
                deadline=None,
                report_multiple_bugs=False,
                suppress_health_check=list(HealthCheck),
            )
            settings.load_profile("marking")


def _tested(file: str, source: str) -> Answers:
    import pytest

    outcomes: dict[str, bool] = {}

    class Collector:
        def pytest_runtest_logreport(self, report: Any) -> None:
            name = report.nodeid.partition("::")[2]
            outcomes[name] = outcomes.get(name, True) and report.passed

    compile(Path(file).read_bytes(), file, "exec")
    Path("test_hidden.py").write_text(source, "utf-8")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest.main(["-q", "-p", "no:cacheprovider", "--rootdir=.", "test_hidden.py"], [Collector()])
    passed = [name for name in outcomes if outcomes[name]]
    return {"every": np.array(list(outcomes), str), "passed": np.array(passed, str)}


def main() -> None:
    folder, (places, job) = Path.cwd(), pickle.load(sys.stdin.buffer)
    sys.path += places  # last, so that a learner's random.py hides nothing
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  (for learners who use it, so that marks repeat)
    try:
        answers = work(**job)
    except SyntaxError as error:
        place = f"{Path(error.filename or job['file']).name}, line {error.lineno}"
        answers = {"error": np.array(f"{place}: {error.msg}.")}
    except Exception as error:
        answers = {"error": np.array(in_words(error))}
    (folder / "answers.json").write_text(plain_data.dumps(answers), "utf-8")
    os._exit(0)  # at once, whatever threads the learner's code has left
