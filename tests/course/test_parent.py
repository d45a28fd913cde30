"""Whatever a submission does to its process, it costs that exercise alone."""

import pytest

from scratchqa.course.catalogue import EXERCISES
from scratchqa.course.parent import Limits
from scratchqa.course.plan import Plan
from scratchqa.course.submissions import Submission

TANH, LINEAR = EXERCISES["tanh"], EXERCISES["linear"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("while True: pass", "does a loop never end"),
        ("import os; os._exit(3)", "crashed or called exit, with status 3"),
        ("import sys; sys.exit()", "called exit"),
        ("def f(:", "tanh.py, line 1"),
        ("while True: print('x' * 999)", "printed over"),
        ("import time; x = b'x' * 400_000_000; time.sleep(60)", "MB of memory"),
        ("input()", "EOFError"),
        ("Tahn = 1", "does not define Tanh"),
        (None, "tanh.py is missing"),
    ],
)
def test_a_bad_file_earns_nothing_with_the_reason(source, reason):
    files = {"linear.py": LINEAR.source.encode()} | ({"tanh.py": source.encode()} if source else {})
    limits = Limits(seconds=2 if "never" in reason else 30, megabytes=300)
    result = Plan({TANH: 2}, limits=limits).result(TANH, Submission(files))
    assert result.points == 0
    assert reason in result.marks[0].feedback
    assert Plan({LINEAR: 2}).result(LINEAR, Submission(files)).points == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_file_saved_on_windows_beside_a_helper_is_right(encoding):
    text = f"import helper  # café\n{TANH.source}".replace("\n", "\r\n")
    files = {"tanh.py": text.encode(encoding), "helper.py": b"", "random.py": b"1 / 0"}
    assert Plan({TANH: 2}).result(TANH, Submission(files)).points == 2


def test_feedback_repeats_for_a_seed_and_differs_between_seeds():
    wrong = Submission({"linear.py": LINEAR.source.replace("d_y.sum(", "d_y.mean(").encode()})
    first, again, other = (Plan({LINEAR: 2}, seed).result(LINEAR, wrong) for seed in "aab")
    assert first == again != other
    assert first.points == other.points == 1
