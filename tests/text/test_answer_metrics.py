import json

import numpy as np
import pytest

import scratchqa
from scratchqa.text import answer_f1, exact_match


@pytest.mark.parametrize(
    ("answer", "right", "em", "f1"),
    [
        ("The Eiffel Tower!", ["eiffel tower"], 1, 1),
        ("tall tower", ["tower", "a tall iron tower"], 0, 0.8),
        ("", [], 1, 1),
        ("tower", [], 0, 0),
        ("", ["tower"], 0, 0),
        ("北京大学。", ["北京"], 0, 2 / 3),
        ("308 分", ["308分"], 1, 1),
    ],
)
def test_an_answer_is_judged_by_its_words(answer, right, em, f1):
    assert (exact_match(answer, right), answer_f1(answer, right)) == pytest.approx((em, f1))


@pytest.mark.parametrize(
    ("name", "scores"),
    [("bert-ensemble", [86.206, 92.196]), ("logistic-regression", [40.142, 50.982])],
)
def test_published_predictions_get_their_official_scores(name, scores, real_data):
    answers = json.loads((real_data / f"specimens/squad-dev-{name}.json").read_bytes())
    examples = scratchqa.load_data("squad", "test").examples
    each = [
        [f(answers[e.id], e.answers) if e.id in answers else 0 for f in (exact_match, answer_f1)]
        for e in examples
    ]
    assert (100 * np.mean(each, axis=0)).round(3).tolist() == scores
