"""An instructor's own exercises."""

from pathlib import Path

import pytest

from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import Submission
from tests.course.solutions import SQUARE, table, write

OWN = {
    "tools.py": "def half(x): return x / 2",
    "reverse.py": SQUARE.format(0, 0)
    .replace("0 * x * x", "half(x)")
    .replace("2 * 0 * x", "-1")
    .replace("class", "from tools import half\nclass", 1),
    "cube.py": SQUARE.format("x", "1.5 * x"),
    "count.py": "def count(words):\n    return {w: words.count(w) for w in words}\n"
    "def example(rng):\n    return (rng.choice(list('abc'), 5).tolist(),)",
    "double.py": "def double(x):\n    return 2 * x",
    "test_double.py": "from double import double\ndef test_zero(): assert double(0) == 0\n"
    "def test_two(): assert double(2) == 4",
    "plan.toml": """seed = "private"
[exercises]
"reverse.py" = 4
"cube.py" = { points = 2, write = ["forward"] }
"count.py" = { points = 2, write = ["count"] }
"double.py" = { points = 2, write = ["double"], tests = "test_double.py" }
""",
}


@pytest.mark.slow
def test_every_kind_of_own_exercise_is_handed_out_without_its_answer_and_marked(course, tmp_path):
    write(tmp_path, OWN)
    assert "reverse is not the derivative" in course("start", "in/ann", "--config", "plan.toml")
    handed = "".join(path.read_text() for path in Path("in/ann").rglob("*.py"))
    assert not any(answer in handed for answer in ("-1 * d_y", "x * x * x", ".count(", "test_two"))
    write(Path("in/ann/extra"), {name: OWN[name] for name in ("reverse.py", "cube.py", "count.py")})
    write(Path("in/ann/extra"), {"double.py": "def double(x): return 3 * x"})
    assert "Total: 8 of 8" in course("check", inside="in/ann")
    write(Path("in/bob"), {"reverse.py": OWN["reverse.py"].replace("-1", "0.5")})
    course("grade", "in", "--out", "out", "--config", "plan.toml", "--no-sandbox")
    marks = table("out/marks.csv")
    assert [*marks["ann"].values(), marks["bob"]["total"]] == [
        "ann",
        "4",
        "2",
        "2",
        "1",
        "9",
        "10",
        "0",
    ]
    assert "These fail: test_two." in Path("out/feedback/ann.html").read_text()


def test_a_solution_that_fails_its_own_tests_stops_the_release(course, tmp_path):
    plan = OWN["plan.toml"].split("\n")
    write(
        tmp_path,
        OWN
        | {
            "double.py": "def double(x):\n    return 3 * x",
            "plan.toml": "\n".join([plan[1], plan[5]]),
        },
    )
    for command in ["start", "handout"], ["gradescope"]:
        assert "does not earn its points" in course(*command, "--config", "plan.toml", status=2)
    assert not Path("handout").exists()


SOFTPLUS = """
import numpy as np
from scratchqa import Layer
class Softplus(Layer):
    'y = log(1 + exp(x)), which must not overflow.'
    def forward(self, x):
        return np.logaddexp(0, x), x
    def backward(self, x, d_y):
        return d_y * np.exp(-np.logaddexp(0, -x))
    @classmethod
    def example(cls, rng):
        return cls(), (rng.normal(size=(4, 3)),)
"""


@pytest.mark.parametrize(
    ("plan_format", "edges", "points"),
    [(3, "[]", 5), (3, '["large inputs"]', 4), (2, "[]", 4)],
)
def test_the_plan_lists_a_layers_edges_and_an_older_plan_keeps_those_of_the_docstring(
    plan_format, edges, points, tmp_path
):
    line = f'"softplus.py" = {{ points = 5, write = ["forward"], edges = {edges} }}'
    files = {"plan.toml": f"format = {plan_format}\n[exercises]\n{line}", "softplus.py": SOFTPLUS}
    plan = Plan.read(write(tmp_path, files) / "plan.toml")
    naive = SOFTPLUS.replace("np.logaddexp(0, x)", "np.log(1 + np.exp(x))")
    handed_on = Plan.read(write(tmp_path / "given", plan.files(private=True)) / "course.toml")
    for each in (plan, handed_on):
        (exercise,) = each.points
        assert each.result(exercise, Submission.of({"softplus.py": naive})).points == points
