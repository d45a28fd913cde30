"""Starters earn nothing, right answers everything, and mistakes get feedback that names them."""

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.exercises.hunts import versions
from scratchqa.course.exercises.kinds import Derive, Hunt
from scratchqa.gradcheck import check_class
from tests.course.solutions import shares, solution

HUNTS = [name for name, exercise in EXERCISES.items() if isinstance(exercise, Hunt)]
DERIVED = [name for name, exercise in EXERCISES.items() if isinstance(exercise, Derive)]


@pytest.mark.filterwarnings("ignore:Your MyModel")
@pytest.mark.parametrize("name", EXERCISES)
def test_a_starter_earns_nothing(name, marked):
    marks = marked(EXERCISES[name], EXERCISES[name].starters(0))
    assert not any(shares(marks))
    assert all("import numpy as np" in text for text in EXERCISES[name].starters(0).values())
    assert marks[-1].verdict == "not written yet"


@pytest.mark.slow
@pytest.mark.parametrize("name", EXERCISES)
def test_a_right_answer_earns_everything(name, marked, request):
    if name in DERIVED:
        request.getfixturevalue("torch")
    marks = marked(EXERCISES[name], solution(EXERCISES[name]))
    assert {(mark.share, mark.flag) for mark in marks} == {(1, "")}, "\n".join(map(str, marks))


@pytest.mark.parametrize("name", DERIVED)
def test_a_layer_to_derive_has_no_backward_here_but_autograd_finds_one(name, torch):
    from tests.course.autograd import solved

    with pytest.raises(NotImplementedError):
        EXERCISES[name].right.backward(None, None, None)
    assert check_class(solved(EXERCISES[name].right)).ok


@pytest.mark.slow
@pytest.mark.parametrize("name", HUNTS)
def test_no_planted_mistake_passes_for_fixed(name, marked):
    hunt = EXERCISES[name]
    for variant in range(len(versions(hunt.right)) - 1):
        assert shares(marked(hunt, hunt.starters(variant))) == [0, 0]


@pytest.mark.parametrize(
    ("body", "least", "most"),
    [
        ("pass", 0, 0),
        ("assert False", 0, 0),
        ("assert scratchqa.gradcheck.check_class(cls).ok", 0.5, 0.9),
        ("assert 2 not in cls.backward.__code__.co_consts", 0, 0),
    ],
)
def test_a_trap_earns_the_share_that_it_catches(body, least, most, marked):
    hunt = EXERCISES["hunt_distance"]
    trap = {"hunt_distance_trap.py": f"import scratchqa\ndef trap(cls):\n    {body}"}
    fix, test = marked(hunt, solution(hunt) | trap)
    assert fix.share == 1
    assert least <= test.share <= most


def test_feedback_names_the_wrong_line_but_never_fixes_it_nor_solves_a_hunt(marked):
    tanh, hunt = EXERCISES["tanh"], EXERCISES["hunt_distance"]
    _, backward = marked(tanh, {"tanh.py": tanh.source.replace("1 - y * y", "1 + y * y")})
    assert "return d_y * (1 + y * y)" in backward.feedback
    assert "1 - y * y" not in backward.feedback
    assert "goes wrong at" not in marked(hunt, hunt.starters(0))[0].feedback
