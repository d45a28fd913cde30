"""Each exercise is marked on what its starter says, and its starter gives nothing away."""

import inspect
import re

import pytest

from scratchqa import Ragged
from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.marking.test_cases import Edge

LAYERS = [name for name, exercise in EXERCISES.items() if hasattr(exercise, "right")]


@pytest.mark.parametrize("name", LAYERS)
def test_every_setting_and_stated_edge_is_among_the_cases(name):
    right = EXERCISES[name].right
    cases = EXERCISES[name].answer_key(0).cases
    rules = {case.rule for case in cases}
    assert {"", "one row", "many rows"} <= rules
    if any(isinstance(x, Ragged) for key, x in cases[0].calls[0].items() if key != "labels"):
        assert "an empty sequence" in rules
        assert "long sequences" in rules or name == "position_embedding"  # whose table is short
    for key, parameter in inspect.signature(right).parameters.items():
        if parameter.default is not parameter.empty:
            assert len({str(c.arguments.get(key, parameter.default)) for c in cases}) > 1


@pytest.mark.parametrize("name", LAYERS)
def test_a_starter_holds_no_other_layer_and_no_line_of_what_is_to_be_written(name):
    exercise = EXERCISES[name]
    text = exercise.starters(0)[f"{name}.py"]
    assert text.count("def forward") == 1
    for method in exercise.parts.keys() & {"forward", "backward"}:
        lines = inspect.getsource(getattr(exercise.right, method)).splitlines()
        assert not [x for x in lines if " = " in x and x in text]


@pytest.mark.parametrize("name", LAYERS)
def test_a_starter_tells_of_just_the_edges_that_are_marked(name):
    words = {
        Edge.LARGE: "must not overflow",
        Edge.ZERO: "zero vector|vector is zero",
        Edge.EQUAL: "equal entries",
        Edge.SOFT_LABELS: "a probability between",
    }
    exercise = EXERCISES[name]
    told = " ".join(exercise.right.__doc__.split())
    marked = {case.rule for case in exercise.answer_key(0).cases} & set(Edge)
    assert marked == set(exercise.edges) == {edge for edge in Edge if re.search(words[edge], told)}
    assert "leading axes" not in exercise.starters(0)[f"{name}.py"]
