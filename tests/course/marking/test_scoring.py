"""What each mistake in a layer costs, and what its feedback says."""

import re

import numpy as np
import pytest

from scratchqa import Layer
from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.sandbox.child import class_in
from tests.course.corpus import CORPUS
from tests.course.solutions import ROOT, filled, shares


def changed(name, *edits):
    source = EXERCISES[name].source
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return EXERCISES[name], {f"{name}.py": source}


def test_a_slow_loop_that_saves_other_things_is_right(marked):
    loops = (ROOT / "examples" / "loop_convolution.py").read_text("utf-8")
    assert shares(marked(EXERCISES["holistic_conv"], {"holistic_conv.py": loops})) == [1, 1]


@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 20), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", sorted({name for name, *_ in CORPUS}))
def test_each_submission_of_the_corpus_gets_its_mark_whatever_the_seed(name, seeds):
    assert len(CORPUS) >= 100
    exercise, wrong = EXERCISES[name], {}
    for _, forward, backward, expected in (entry for entry in CORPUS if entry[0] == name):
        cls = class_in(filled(exercise, forward, backward)[f"{name}.py"], exercise.right.__name__)
        for seed in seeds:
            marks = exercise.answer_key(seed).marks_here(cls)[-len(expected) :]
            if shares(marks) != pytest.approx(expected) or marks[-1].flag:
                wrong[forward, backward] = expected, [m._replace(feedback="") for m in marks]
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_a_wrong_gradient_costs_its_share_and_the_feedback_names_it(marked):
    forward, backward = marked(*changed("linear", ("d_rows.sum(", "d_rows.mean(")))
    assert (forward.share, backward.share) == pytest.approx((1, 2 / 3))
    assert backward.findings == ("self.bias.grad is wrong",)
    assert "constant factor" in backward.feedback
    assert "The smallest input that fails" in backward.feedback


def test_a_near_miss_is_shown_with_the_digits_that_differ(marked):
    forward, _ = marked(
        *changed("tanh", ("tanh(x)\n        return y, y", "tanh(x) + 4e-5\n        return y, y"))
    )
    found, wanted = re.search(r"has (\S+) where it should have (\S+)\. ", forward.feedback).groups()
    assert float(found) - float(wanted) == pytest.approx(4e-5, rel=0.01)


def test_answers_that_were_learned_by_heart_fail_on_the_private_cases():
    tanh, seen = EXERCISES["tanh"], set()

    class Tanh(Layer):
        def forward(self, x):
            return np.tanh(x) * (x.tobytes() in seen), x

        def backward(self, x, d_y):
            return d_y

    seen |= {call["x"].tobytes() for case in tanh.answer_key(0).cases for call in case.calls}
    assert [tanh.answer_key(seed).marks_here(Tanh)[0].share for seed in (0, 1)] == [1, 0]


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


def test_the_librarys_own_layer_earns_nothing_and_is_flagged(marked):
    marks = marked(EXERCISES["tanh"], {"tanh.py": BORROWED})
    assert [(mark.share, "library's own" in mark.flag) for mark in marks] == [(0, True)] * 2


@pytest.mark.parametrize("h", ["1e-4", "1e-5", "1e-6"])
def test_finite_differences_are_flagged_with_the_evidence(h, marked):
    inline = f"return d_y * (np.tanh(saved + {h}) - np.tanh(saved - {h})) / (2 * {h})"
    tanh = EXERCISES["tanh"]
    assert "ran forward" in marked(tanh, {"tanh.py": MEASURED})[1].flag
    assert (
        "moved the gradients" in marked(tanh, filled(tanh, "return np.tanh(x), x", inline))[1].flag
    )


@pytest.mark.parametrize(
    ("name", "stable", "naive"),
    [
        ("softmax", "x.values - x.spread(x.maxima())", "x.values"),
        ("soft_alignment", "scores - scores.max(axis=2, keepdims=True)", "scores"),
        ("negative_entropy", "logits - logits.max(axis=-1, keepdims=True)", "logits"),
        ("binary_cross_entropy", "logaddexp(0, logits)", "log(1 + np.exp(logits))"),
    ],
)
def test_a_form_that_overflows_loses_a_mark_where_the_starter_asks(marked, name, stable, naive):
    exercise = EXERCISES[name]
    assert "must not overflow" in " ".join(exercise.starters(0)[f"{name}.py"].split())
    forward, backward = marked(exercise, {f"{name}.py": exercise.source.replace(stable, naive)})
    assert (forward.share, backward.share) == (0.8, 1)
    assert "overflows" in forward.feedback
