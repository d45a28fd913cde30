"""A model of the learner's own design."""

import numpy as np
import pytest

from scratchqa.course.exercises.capstone import timetable
from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.evaluation.evaluation_set import EvaluationSet
from tests.course.solutions import DESIGN, filled, shares


@pytest.mark.slow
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
