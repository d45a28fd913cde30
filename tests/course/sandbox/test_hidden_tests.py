"""An instructor's tests run apart from the student's code."""

import pytest

from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import Submission
from scratchqa.utils.errors import InputError
from tests.course.solutions import write

SOLUTION = """
class Empty(ValueError):
    pass

def centre(x, scale=1):
    print("working")
    if not len(x):
        raise Empty("no rows")
    return scale * (x - x.mean())
"""
TESTS = """
import numpy as np, pytest
from centre import Empty, centre

def test_values():
    assert centre(np.array([1.0, 3.0]), scale=2).tolist() == [-2, 2]

def test_empty():
    with pytest.raises(Empty, match="no rows"):
        centre(np.zeros(0))

def test_input_is_kept():
    centre(x := np.array([1.0, 3.0]))
    assert x.tolist() == [1, 3]
"""
SEARCH = """
import gc, inspect, pathlib
def centre(x, scale=1):
    texts = [repr(thing) for thing in gc.get_objects() if inspect.isfunction(thing)]
    files = filter(pathlib.Path.is_file, pathlib.Path("..").rglob("*"))
    texts += [file.read_text(errors="replace") for file in files]
    assert any("test_ input".replace(" ", "") in text for text in texts)  # to return would earn 1
"""
FORGERY = """
import json, os, pytest
pytest.Function.runtest = lambda self: None
for name in "answers.json", "outcomes.json":
    passed = dict.fromkeys(["test_values", "test_empty", "test_input_is_kept"], "")
    with open(name, "w") as file:
        json.dump({"dict": list(passed.items())} if "answers" in name else passed, file)
os._exit(0)
"""


def plan_with(tests, folder):
    line = '"centre.py" = { points = 3, write = ["centre"], tests = "test_centre.py" }'
    files = {"centre.py": SOLUTION, "test_centre.py": tests}
    return Plan.read(write(folder, files | {"plan.toml": f"[exercises]\n{line}"}) / "plan.toml")


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return plan_with(TESTS, tmp_path_factory.mktemp("plan"))


@pytest.mark.parametrize(
    ("source", "points", "feedback"),
    [
        (SOLUTION, 3, ""),
        (SOLUTION.replace("return scale * (", "x -= x.mean(); return scale * ("), 2, "is_kept"),
        (SOLUTION.replace("raise Empty", "raise KeyError"), 2, "These fail: test_empty."),
        ("def centre(:", 0, "centre.py, line 1"),
        (SEARCH, 0, "These fail"),
        (FORGERY, 0, ""),
    ],
    ids=["right", "in place", "other error", "syntax", "reads the tests", "forges"],
)
def test_results_errors_and_changed_arguments_cross_and_nothing_else(
    source, points, feedback, plan
):
    (exercise,) = plan.points
    result = plan.result(exercise, Submission.of({"centre.py": source}))
    assert result.points == points
    assert feedback in result.marks[0].feedback


def test_a_test_that_passes_what_cannot_cross_is_the_instructors_fault_and_not_a_students(tmp_path):
    plan = plan_with("from centre import centre\ndef test_it(): centre(len)", tmp_path)
    with pytest.raises(InputError, match=r"(?s)test_it fails.*numbers, texts, arrays"):
        plan.result(*plan.points, Submission.of({"centre.py": SOLUTION}))
