"""An instructor's tests, run in a process that holds none of the student's code.

The tests import the instructor's own module, in which one function has been replaced. It sends its
arguments to the student's process, and returns what comes back. Only plain data crosses, so the
student's code can neither read the tests nor change their outcome.

    tests ── arguments ──> the student's function, in the sandbox
          <── its result or its exception, and the arguments as it left them
"""

import builtins
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np

from scratchqa.course.marking import plain_data
from scratchqa.course.marking.marks import Answers
from scratchqa.course.sandbox.confinement import trusted_python
from scratchqa.course.sandbox.parent import MOST_WRITTEN
from scratchqa.ragged import Ragged

_TESTS, _OUTCOMES = "test_hidden.py", "outcomes.json"
_SECONDS = 30  # for the tests to end, once the student's process has


def run_tests(
    ask: Callable[..., Answers], module: str, function: str, solution: Mapping[str, str], tests: str
) -> tuple[dict[str, str], str]:
    """Each test's fault, which is none if it passes; and the reason, if the work did not run."""
    if "error" in (answers := ask(f"{module}.py", kind="service", function=function)):
        return {}, str(answers["error"])
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for file, text in {**solution, _TESTS: tests}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text, "utf-8")
        options = trusted_python(__name__)
        options["args"] += [module, function]
        options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": folder}
        with subprocess.Popen(**options, stderr=subprocess.DEVNULL) as tester:
            try:
                pipes = {"stdin": tester.stdout, "stdout": tester.stdin}
                answers = ask(f"{module}.py", pipes=pipes, kind="service", function=function)
                if "error" in answers:  # its text could now quote the tests' arguments
                    return {}, "It crashed, or went over a limit, during the tests."
                tester.communicate(timeout=_SECONDS)
                return json.loads((folder / _OUTCOMES).read_bytes()), ""
            except (subprocess.TimeoutExpired, FileNotFoundError):
                return {}, "The tests did not come to an end."
            finally:
                tester.kill()


def main() -> None:
    """The tests' process."""
    import pytest

    module_name, function = sys.argv[-2:]
    requests, replies = os.dup(1), os.dup(0)
    os.dup2(2, 1)  # so that nothing that is printed is taken for a request
    sys.path.insert(0, "")
    module = importlib.import_module(module_name)
    setattr(module, function, _Remote(module, requests, replies))
    outcomes: dict[str, str] = {}

    class Collector:
        def pytest_runtest_logreport(self, report: Any) -> None:
            name = report.nodeid.partition("::")[2]
            fault = "" if report.passed else report.longreprtext or report.outcome
            outcomes[name] = outcomes.get(name) or fault

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest.main(["--tb=line", "-p", "no:cacheprovider", "--rootdir=.", _TESTS], [Collector()])
    Path(_OUTCOMES).write_text(json.dumps(outcomes), "utf-8")


class _Remote:
    """Stands in for the student's function."""

    def __init__(self, module: ModuleType, requests: int, replies: int) -> None:
        self.module = module
        self.requests, self.replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self.requests.write(plain_data.dumps((arguments, keywords)).encode() + b"\n")
        self.requests.flush()
        result, error, after = plain_data.loads(self.replies.readline(MOST_WRITTEN))
        for argument, changed in zip([*arguments, *keywords.values()], after):
            if plain_data.dumps(argument) != plain_data.dumps(changed):
                _change(argument, changed)
        if error:
            raise self._exception(*error)
        return result

    def _exception(self, class_names: list[str], message: str) -> Exception:
        """Of the nearest class that the instructor's module has, or else Python."""
        known = vars(builtins) | vars(self.module)
        for cls in map(known.get, class_names):
            if isinstance(cls, type) and issubclass(cls, Exception):
                with suppress(TypeError):  # it takes other arguments than a message
                    return cls(message)
        return Exception(message)


def _change(argument: Any, changed: Any) -> None:
    """Do to the tests' own argument what the function did to its copy."""
    match argument:
        case np.ndarray():
            argument[...] = changed
        case list():
            argument[:] = changed
        case dict() | set():
            argument.clear()
            argument.update(changed)
        case Ragged():
            _change(argument.values, changed.values)
        case np.random.Generator():
            argument.bit_generator.state = changed.bit_generator.state
        case tuple():
            for item, changed_item in zip(argument, changed):
                _change(item, changed_item)
