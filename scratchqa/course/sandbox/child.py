"""The process in which a learner's code runs. It is given a job, and leaves arrays.

It never learns the seed or the right answers, and gives no marks. It finds its job beside the
learner's files, and writes `answers.json` into its working folder.
"""

import os
import pickle
import random
import runpy
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course.marking import plain_data
from scratchqa.course.marking.attempts import attempt, checked, verdicts
from scratchqa.course.marking.imports import imports_of
from scratchqa.course.marking.marks import Answers, failure, in_words
from scratchqa.course.marking.test_cases import TestCase
from scratchqa.gradcheck import check_gradients
from scratchqa.utils.errors import ContractError

JOB = "work/.job"  # from the folder above the working one


def main() -> None:
    folder = Path.cwd()
    places, job = pickle.loads((folder.parent / JOB).read_bytes())
    sys.path += places  # last, so that a learner's random.py hides nothing
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  (for learners who use it, so that marks repeat)
    try:
        answers = work(**job)
    except SyntaxError as error:
        place = f"{Path(error.filename or job['file']).name}, line {error.lineno}"
        answers = failure(f"{place}: {error.msg}.")
    except Exception as error:
        answers = failure(in_words(error))
    (folder / "answers.json").write_text(plain_data.dumps(answers), "utf-8")
    os._exit(0)  # at once, whatever threads the learner's code has left


def work(file: str, kind: str, **job: Any) -> Answers:
    return _JOBS[kind](file, **job)


def _run_layer(file: str, layer: str, cases: list[TestCase]) -> Answers:
    return attempt(_defined(file, layer), cases, layer)


def _diagnose_layer(file: str, layer: str, case: TestCase, find_line: bool) -> Answers:
    report = checked(_defined(file, layer), case, find_line)
    return {"text": np.array("" if report.ok else report.explanation)}


def _run_trap(file: str, layer: str, versions: list[str]) -> Answers:
    if "hypothesis" in imports_of(Path(file).read_bytes()):
        _configure_hypothesis()
    classes = [class_in(source, layer) for source in versions]
    return verdicts(_defined(file, "trap"), classes, layer)


def _call_function(file: str, function: str, calls: list[Any]) -> Answers:
    own, answers = _defined(file, function), {}
    for number, arguments in enumerate(calls):
        try:
            result = plain_data.dumps(own(*arguments))
        except Exception as error:
            result = in_words(error)
        answers[str(number)] = np.array(result)
    return answers


def _serve_function(file: str, function: str) -> Answers:
    """Answer the calls of hidden tests, which come on standard input, a line for each."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the learner's code may print
    own = _defined(file, function)
    for request in requests:
        arguments, keywords = plain_data.loads(request)
        given = [*arguments, *keywords.values()]
        try:
            reply = plain_data.dumps((own(*arguments, **keywords), None, given))
        except Exception as error:
            class_names = [cls.__name__ for cls in type(error).__mro__]
            reply = plain_data.dumps((None, (class_names, str(error)), given))
        replies.write(reply.encode() + b"\n")
        replies.flush()
    return {}


def _train_model(file: str, model: str, training: dict[str, Any], unlabelled: Any) -> Answers:
    """`training` has the arguments of `train`."""
    from scratchqa.models.custom.model import CustomModel
    from scratchqa.training.run import train

    cls = _defined(file, model)
    kind = CustomModel.of(cls)
    layer, inputs = kind.scorer_example(kind.settings_from({}), 8, 1, np.random.default_rng(0))
    report = check_gradients(layer, *inputs)
    scores = list(train(cls, **training).predict(unlabelled))
    return {"scores": np.array(scores), "fault": np.array("" if report.ok else report.explanation)}


_JOBS: dict[str, Callable[..., Answers]] = {
    "cases": _run_layer,
    "diagnosis": _diagnose_layer,
    "trap": _run_trap,
    "calls": _call_function,
    "service": _serve_function,
    "training": _train_model,
}


def class_in(source: str, name: str) -> Any:
    names = {"__name__": "hunted"}
    exec(compile(source, f"<{name}>", "exec"), names)
    return names[name]


def _defined(file: str, name: str) -> Any:
    names = runpy.run_path(file, run_name=Path(file).stem)
    if name not in names:
        missing = f"{Path(file).name} does not define {name}."
        raise ContractError(f"{missing} Keep the name that it came with.")
    return names[name]


def _configure_hypothesis() -> None:
    """Only the verdict counts, so a failure is not shrunk; and a mark must not hang on luck."""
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
