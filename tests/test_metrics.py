from collections import defaultdict
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchqa import metrics

RANKING = {
    "map": metrics.average_precision,
    "recip_rank": metrics.reciprocal_rank,
    "P_1": metrics.precision_at_1,
}
tied_lists = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=1, max_size=6)


def test_a_ranking_worked_by_hand():
    scores, labels = [0.1, 0.9, 0.5, 0.3], [1, 0, 1, 0]
    assert metrics.average_precision(scores, labels) == (1 / 2 + 2 / 4) / 2
    assert metrics.reciprocal_rank(scores, labels) == 1 / 2
    assert metrics.precision_at_1(scores, labels) == 0
    assert metrics.auc(scores, labels) == 1 / 4
    assert [metrics.recall_at(scores, labels, k) for k in (1, 2, 5)] == [0, 1 / 2, 1]


@pytest.mark.parametrize(
    "metric", [*RANKING.values(), metrics.auc, partial(metrics.recall_at, k=2)]
)
@given(candidates=tied_lists)
def test_ties_earn_the_mean_over_all_their_orders(metric, candidates):
    scores, labels = np.array(candidates).T
    orders = [scores + np.array(order) / 10 for order in permutations(range(len(scores)))]
    assert metric(scores, labels) == pytest.approx(np.mean([metric(o, labels) for o in orders]))


@given(candidates=tied_lists)
def test_the_threshold_is_the_most_accurate_of_those_that_give_both_answers(candidates):
    scores, labels = np.array(candidates, float).T

    def merit(cut):
        yes = scores >= cut
        lower_f1 = min(metrics.f1(yes, labels), metrics.f1(~yes, 1 - labels))
        return min(lower_f1, 0.5), metrics.accuracy(yes, labels)

    assert merit(metrics.best_threshold(scores, labels)) == max(map(merit, range(4)))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_threshold_finds_a_rare_class_whichever_it_is(sign):
    is_rare, looks_rare = np.arange(100) < 5, np.arange(100) < 20
    scores, labels = sign * looks_rare, is_rare if sign == 1 else ~is_rare
    assert metrics.best_threshold(scores, labels) == sign / 2


def test_f1_balances_precision_and_recall():
    assert metrics.f1(np.array([1, 1, 1, 0, 0]) > 0, np.array([1, 0, 0, 1, 0])) == 2 / 5


@pytest.mark.parametrize(
    ("run", "published"), [("CNN.test", (0.6190, 0.6281)), ("CNN-Cnt.test", (0.6591, 0.6738))]
)
def test_the_specimen_runs_agree_with_trec_eval(real_data, run, published):
    pytrec_eval = pytest.importorskip("pytrec_eval", reason="needs pytrec_eval as the oracle")
    judged, scored = defaultdict(dict), defaultdict(dict)
    for line in (real_data / "specimens/WikiQA-test-filtered.ref").read_text().splitlines():
        question, _, answer, label = line.split()
        judged[question][answer] = int(label)
    for line in (real_data / f"specimens/WikiQA.{run}.rank").read_text().splitlines():
        question, _, answer, _, score, _ = line.split()
        scored[question][answer] = float(score)
    oracle = pytrec_eval.RelevanceEvaluator(judged, set(RANKING)).evaluate(scored)

    ours = defaultdict(list)
    for question, labels in judged.items():
        # trec_eval breaks ties by name, where we take their mean: hand over its order.
        order = sorted(labels, key=lambda answer: (scored[question][answer], answer))
        for name, metric in RANKING.items():
            ours[name].append(metric(range(len(order)), [labels[answer] for answer in order]))
            assert ours[name][-1] == pytest.approx(oracle[question][name])
    assert len(judged) == 237
    assert (np.mean(ours["map"]), np.mean(ours["recip_rank"])) == pytest.approx(published, abs=1e-4)
