"""Starters earn nothing, right answers everything, and mistakes get feedback that names them."""

import pytest

from scratchqa.course.catalogue import EXERCISES
from scratchqa.course.exercises import Derive, Hunt
from scratchqa.course.hunts import versions
from scratchqa.gradcheck import check_class
from tests.course.solutions import ROOT, solution

HUNTS = [name for name, exercise in EXERCISES.items() if isinstance(exercise, Hunt)]
DERIVED = [name for name, exercise in EXERCISES.items() if isinstance(exercise, Derive)]


def shares(marks):
    return [mark.share for mark in marks]


def changed(name, *edits):
    source = EXERCISES[name].source
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return EXERCISES[name], {f"{name}.py": source}


@pytest.mark.parametrize("name", EXERCISES)
def test_a_starter_earns_nothing(name, marked):
    marks = marked(EXERCISES[name], EXERCISES[name].starters(0))
    assert not any(shares(marks))
    assert all("import numpy as np" in text for text in EXERCISES[name].starters(0).values())
    assert marks[-1].verdict == "not written yet"


@pytest.mark.parametrize("name", EXERCISES)
def test_a_right_answer_earns_everything(name, marked, request):
    if name in DERIVED:
        request.getfixturevalue("torch")
    for seed in range(1 if name in HUNTS else 3):
        marks = marked(EXERCISES[name], solution(EXERCISES[name]), seed)
        assert set(shares(marks)) == {1}, "\n".join(map(str, marks))


@pytest.mark.parametrize("name", DERIVED)
def test_a_layer_to_derive_has_no_backward_here_but_autograd_finds_one(name, torch):
    from tests.course.autograd import solved

    with pytest.raises(NotImplementedError):
        EXERCISES[name].right.backward(None, None, None)
    assert check_class(solved(EXERCISES[name].right)).ok


@pytest.mark.parametrize("name", HUNTS)
def test_no_planted_mistake_passes_for_mended(name, marked):
    hunt = EXERCISES[name]
    for seed in range(3):
        for variant in range(len(versions(hunt.right)) - 1):
            assert shares(marked(hunt, hunt.starters(variant), seed)) == [0, 0]


@pytest.mark.parametrize(
    ("body", "least", "most"),
    [
        ("pass", 0, 0),
        ("assert False", 0, 0),
        ("assert scratchqa.gradcheck.check_class(cls).ok", 0.5, 0.9),
    ],
)
def test_a_trap_earns_the_share_that_it_catches(body, least, most, marked):
    hunt = EXERCISES["hunt_distance"]
    trap = {"hunt_distance_trap.py": f"import scratchqa\ndef trap(cls):\n    {body}"}
    mend, test = marked(hunt, solution(hunt) | trap)
    assert mend.share == 1
    assert least <= test.share <= most


def test_a_slow_loop_that_saves_other_things_is_right(marked):
    loops = (ROOT / "examples" / "loop_convolution.py").read_text("utf-8")
    assert shares(marked(EXERCISES["holistic_conv"], {"holistic_conv.py": loops})) == [1, 1]


def test_a_wrong_backward_costs_backward_alone(marked):
    forward, backward = marked(*changed("linear", ("d_y.sum(", "d_y.mean(")))
    assert (forward.share, backward.share) == (1, 0)
    assert "bias" in backward.feedback
    assert "constant factor" in backward.feedback
    assert "The smallest input that fails" in backward.feedback


def test_a_wrong_forward_costs_both_and_says_so(marked):
    forward, backward = marked(*changed("linear", ("+ self.bias.value", "- self.bias.value")))
    assert (forward.share, backward.share) == (0, 0)
    assert "should be" in forward.feedback
    assert "costs both marks" in backward.feedback


def test_an_overwritten_gradient_is_wrong(marked):
    assert shares(marked(*changed("linear", ("grad +=", "grad =")))) == [1, 0]


BORROWED = """
from scratchqa import layers
class Tanh(layers.Tanh): pass
"""
MEASURED = """
import numpy as np
from scratchqa import Layer
class Tanh(Layer):
    def forward(self, x):
        return np.tanh(x), x
    def backward(self, x, d_y):
        d_x = np.zeros_like(x)
        for i in np.ndindex(x.shape):
            h = np.zeros_like(x)
            h[i] = 1e-6
            d_x[i] = ((self.forward(x + h)[0] - self.forward(x - h)[0]) * d_y).sum() / 2e-6
        return d_x
"""


@pytest.mark.parametrize("source", [BORROWED, MEASURED], ids=["borrowed", "measured"])
def test_a_short_cut_earns_nothing_and_is_flagged(source, marked):
    marks = marked(EXERCISES["tanh"], {"tanh.py": source})
    assert [(mark.share, mark.flagged) for mark in marks] == [(0, True)] * 2


def test_feedback_names_the_wrong_line_but_never_mends_it_nor_solves_a_hunt(marked):
    tanh, hunt = EXERCISES["tanh"], EXERCISES["hunt_distance"]
    _, backward = marked(tanh, {"tanh.py": tanh.source.replace("1 - y * y", "1 + y * y")})
    assert "return d_y * (1 + y * y)" in backward.feedback
    assert "1 - y * y" not in backward.feedback
    assert "goes wrong at" not in marked(hunt, hunt.starters(0))[0].feedback


@pytest.mark.parametrize(
    ("name", "stable", "naive"),
    [
        ("softmax", "x.values - filled.spread(largest)", "x.values"),
        ("soft_alignment", "scores - scores.max(axis=2, keepdims=True)", "scores"),
        ("negative_entropy", "logits - logits.max(axis=1, keepdims=True)", "logits"),
        ("binary_cross_entropy", "logaddexp(0, logits)", "log(1 + np.exp(logits))"),
    ],
)
def test_a_form_that_overflows_loses_a_mark_where_the_starter_asks(marked, name, stable, naive):
    exercise = EXERCISES[name]
    assert "must not overflow" in " ".join(exercise.starters(0)[f"{name}.py"].split())
    forward, backward = marked(exercise, {f"{name}.py": exercise.source.replace(stable, naive)})
    assert (forward.share, backward.share) == (0, 1)
    assert "overflows" in forward.feedback
