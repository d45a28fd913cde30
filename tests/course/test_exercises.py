"""Starters earn nothing, right answers everything, and mistakes get feedback that names them."""

import inspect
import re

import numpy as np
import pytest

from scratchqa import Layer, Ragged
from scratchqa.course.capstone import timetable
from scratchqa.course.catalogue import EXERCISES
from scratchqa.course.exercises import Derive, Hunt
from scratchqa.course.hunts import class_in, versions
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.gradcheck import check_class
from tests.course.corpus import CORPUS
from tests.course.solutions import DESIGN, ROOT, filled, solution

LAYERS = [name for name, exercise in EXERCISES.items() if hasattr(exercise, "right")]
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


@pytest.mark.filterwarnings("ignore:Your MyModel")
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
    marks = marked(EXERCISES[name], solution(EXERCISES[name]))
    assert {(mark.share, mark.flag) for mark in marks} == {(1, "")}, "\n".join(map(str, marks))


@pytest.mark.parametrize("name", DERIVED)
def test_a_layer_to_derive_has_no_backward_here_but_autograd_finds_one(name, torch):
    from tests.course.autograd import solved

    with pytest.raises(NotImplementedError):
        EXERCISES[name].right.backward(None, None, None)
    assert check_class(solved(EXERCISES[name].right)).ok


@pytest.mark.parametrize("name", HUNTS)
def test_no_planted_mistake_passes_for_mended(name, marked):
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
    mend, test = marked(hunt, solution(hunt) | trap)
    assert mend.share == 1
    assert least <= test.share <= most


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
            marks = exercise.judge(seed).marks_here(cls)[-len(expected) :]
            if shares(marks) != pytest.approx(expected) or marks[-1].flag:
                wrong[forward, backward] = expected, [m._replace(feedback="") for m in marks]
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_a_wrong_gradient_costs_its_share_and_the_feedback_names_it(marked):
    forward, backward = marked(*changed("linear", ("d_y.sum(", "d_y.mean(")))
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


def test_answers_that_were_learned_by_heart_fail_on_the_private_trials():
    tanh, seen = EXERCISES["tanh"], set()

    class Tanh(Layer):
        def forward(self, x):
            return np.tanh(x) * (x.tobytes() in seen), x

        def backward(self, x, d_y):
            return d_y

    seen |= {call["x"].tobytes() for trial in tanh.judge(0).trials for call in trial.calls}
    assert [tanh.judge(seed).marks_here(Tanh)[0].share for seed in (0, 1)] == [1, 0]


@pytest.mark.parametrize("name", LAYERS)
def test_every_setting_and_stated_edge_is_among_the_trials(name):
    right = EXERCISES[name].right
    trials = EXERCISES[name].judge(0).trials
    rules = {trial.rule for trial in trials}
    assert {"", "one row", "many rows"} <= rules
    if any(isinstance(x, Ragged) for x in trials[0].inputs):
        assert "an empty sequence" in rules
        assert "long sequences" in rules or name == "position_embedding"  # whose table is short
    for key, parameter in inspect.signature(right).parameters.items():
        if parameter.default is not parameter.empty:
            assert len({str(t.arguments.get(key, parameter.default)) for t in trials}) > 1


@pytest.mark.parametrize("name", LAYERS)
def test_a_starter_holds_no_other_layer_and_no_line_of_what_is_to_be_written(name):
    exercise = EXERCISES[name]
    text = exercise.starters(0)[f"{name}.py"]
    assert text.count("def forward") == 1
    for method in exercise.parts.keys() & {"forward", "backward"}:
        lines = inspect.getsource(getattr(exercise.right, method)).splitlines()
        assert not [x for x in lines if " = " in x and x in text]


def test_a_design_earns_by_its_gradients_and_its_score(marked):
    design = EXERCISES["my_model"]
    right = "return back_q(d_scores[:, None] * a), back_a(d_scores[:, None] * q)"
    bag_of_words = filled(design, f"q, a, back_q, back_a = saved; {right}")
    assert shares(marked(design, bag_of_words)) == [1, 0]
    with pytest.warns(UserWarning, match="gradient check"):
        doubled = marked(
            design, {"my_model.py": DESIGN.replace("return back_q(", "return back_q(2 * ")}
        )
    assert shares(doubled) == [0, 1]
    bm25 = EvaluationSet(timetable(400, 2)).baselines()["BM25"](np.arange(400))["MAP"]
    assert 0.68 < bm25 < 0.78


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


def test_feedback_names_the_wrong_line_but_never_mends_it_nor_solves_a_hunt(marked):
    tanh, hunt = EXERCISES["tanh"], EXERCISES["hunt_distance"]
    _, backward = marked(tanh, {"tanh.py": tanh.source.replace("1 - y * y", "1 + y * y")})
    assert "return d_y * (1 + y * y)" in backward.feedback
    assert "1 - y * y" not in backward.feedback
    assert "goes wrong at" not in marked(hunt, hunt.starters(0))[0].feedback


@pytest.mark.parametrize(
    ("name", "stable", "naive"),
    [
        ("softmax", "x.values - x.spread(x.maxima())", "x.values"),
        ("soft_alignment", "scores - scores.max(axis=2, keepdims=True)", "scores"),
        ("negative_entropy", "logits - logits.max(axis=1, keepdims=True)", "logits"),
        ("binary_cross_entropy", "logaddexp(0, logits)", "log(1 + np.exp(logits))"),
    ],
)
def test_a_form_that_overflows_loses_a_mark_where_the_starter_asks(marked, name, stable, naive):
    exercise = EXERCISES[name]
    assert "must not overflow" in " ".join(exercise.starters(0)[f"{name}.py"].split())
    forward, backward = marked(exercise, {f"{name}.py": exercise.source.replace(stable, naive)})
    assert (forward.share, backward.share) == (0.8, 1)
    assert "overflows" in forward.feedback
