"""Whatever a submission does to its process, it costs that exercise alone."""

import os
from pathlib import PurePosixPath

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.marking.unpacking import File
from scratchqa.course.sandbox.parent import Killed, Limits

TANH, LINEAR = EXERCISES["tanh"], EXERCISES["linear"]


def submitted(files):
    return Submission([File(PurePosixPath(name), 0, content) for name, content in files.items()])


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
        ("import time; time.sleep(99)", "is it waiting"),
        ("while True: open('x', 'ab').write(bytes(10**5))", "wrote too much"),
        ("Tahn = 1", "does not define Tanh"),
        (None, "tanh.py is missing"),
    ],
)
def test_a_bad_file_earns_nothing_with_the_reason(source, reason):
    files = {"tanh.py": source.encode()} if source else {}
    limits = Limits(1 if "never" in reason else 30, 300, 2 if "waiting" in reason else 99)
    result = Plan({TANH: 2}, limits=limits).result(TANH, submitted(files))
    assert result.points == 0
    assert reason in result.marks[0].feedback


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_child_that_is_killed_as_for_lack_of_memory_gets_no_mark():
    work = Submission.of({"tanh.py": "import os; os.kill(os.getpid(), 9)"})
    with pytest.raises(Killed, match="lack of memory"):
        Plan({TANH: 2}).result(TANH, work)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_file_saved_on_windows_beside_a_helper_is_right(encoding):
    text = f"import helper  # café\n{TANH.source}".replace("\n", "\r\n")
    files = {"tanh.py": text.encode(encoding), "helper.py": b"", "random.py": b"1 / 0"}
    assert Plan({TANH: 2}).result(TANH, submitted(files)).points == 2


def test_the_same_work_gets_the_same_feedback_on_any_seed():
    wrong = submitted({"linear.py": LINEAR.source.replace("d_rows.sum(", "d_rows.mean(").encode()})
    first, again, other = (Plan({LINEAR: 2}, seed).result(LINEAR, wrong) for seed in "aab")
    assert first == again == other
    assert first.points == 1.67


def test_each_exercise_gets_the_helper_beside_it_and_packages_work():
    files = {
        "me/foundations/tanh.py": f"import helper, tools.more\nassert helper.mine\n{TANH.source}",
        "me/foundations/helper.py": "mine = True",
        "me/ap-mpcnn/helper.py": "mine = False",
        "me/tools/__init__.py": "",
        "me/tools/more.py": "import numpy",
    }
    assert Plan({TANH: 2}).result(TANH, Submission.of(files)).points == 2


def test_time_spent_waiting_is_not_counted():
    slow = Submission.of({"tanh.py": f"import time; time.sleep(2.5)\n{TANH.source}"})
    assert Plan({TANH: 2}, limits=Limits(seconds=2)).result(TANH, slow).points == 2


def test_autograd_in_a_helper_is_flagged_with_its_line():
    helper = "import math\ndef later():\n    from torch import autograd"
    files = {"tanh.py": f"import helper\n{TANH.source}", "helper.py": helper}
    result = Plan({TANH: 2}).result(TANH, Submission.of(files))
    assert "helper.py, line 3, imports torch" in result.marks[-1].flag


@pytest.mark.slow
def test_a_trap_that_is_written_with_hypothesis_ends_in_time():
    trap = """
import numpy as np
from hypothesis import given, strategies as st
from scratchqa import assert_gradients
def trap(cls):
    @given(st.integers(2, 3), st.integers(0, 1), st.integers(0, 99))
    def test(size, axis, seed):
        x = np.random.default_rng(seed).normal(size=(size, 3))
        assert_gradients(cls(axis), x)
        assert np.allclose(np.linalg.norm(cls(axis)(x)[0], axis=axis), 1)
    test()
"""
    hunt = EXERCISES["hunt_normalize"]
    assert Plan({hunt: 4}).result(hunt, Submission.of({"hunt_normalize_trap.py": trap})).points == 3
