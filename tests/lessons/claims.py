"""What each lesson's text says of its results, as tests of the variables that its cells leave."""

import numpy as np
from pytest import approx  # noqa: PT013


def kinds(report):
    return [finding.kind for finding in report.findings]


def chain_rule(y, d_z, report, errors, guessing, **_):
    assert (y[0], d_z[0], 2 * d_z[0]) == approx((0.762, -0.200, -0.401), abs=6e-4)
    assert kinds(report) == ["overwritten"]
    assert 0.5 * guessing[0] < errors[-1] < 0.97 * guessing[0]


def checking_gradients(steps, errors, with_ones, with_random, false_alarm, at_kink, **v):
    assert 1e-7 < steps[errors["central"].argmin()] < 1e-4
    assert errors["central"][abs(np.log10(steps) + 5).argmin()] < 1e-10
    assert errors["central, float32"].min() > 1e-8
    assert with_ones < 1e-9 < 1e-3 < with_random
    assert false_alarm == approx(0.5)
    assert at_kink.ok
    assert at_kink.skipped == {"x": [(1,)]}
    assert kinds(v["report"]) == ["transpose"]
    assert v["large"].ok
    assert v["large"].sampled
    assert v["convolution"].weight.value.size > 10_000


def words_and_batches(from_file, typed, embedding, no_repeat, repeat, sentence, **_):
    assert from_file == typed
    assert embedding.table.grad.ravel().tolist() == [10, 0, 101]
    assert no_repeat.ok
    assert not repeat.ok
    assert abs(np.corrcoef(sentence[1]) - np.eye(8)).max() < 0.5


def cosine_attention(report, shared, others, **_):
    assert not report.ok
    assert shared > 1.5 * others


def convolution(words, match, alone, in_company, report, before, after, **_):
    best, second = np.argsort(-match)[:2]
    assert (words[best : best + 2], words[second : second + 2]) == (
        ["how", "much"],
        ["not", "much"],
    )
    assert (alone[0], in_company[0], report.ok) == (-0.5, 0, True)
    assert 1e-3 < abs(after - before).max() < 0.3


def ap_mpcnn(leaked, chance, results, **_):
    maps = [result.metrics["model"]["MAP"] for result in results]
    low, high = results[0].intervals["MAP"]
    assert leaked == 1
    assert 0.4 < chance < min(maps) - 0.1
    assert len(set(maps)) > 1
    assert high - low > 0.12


def lstm(norms, report, moves, fitted, **_):
    held_open, _, shut = norms.values()
    assert shut[0] < 1e-7 * shut[-1]
    assert held_open[0] > 0.05 * held_open[-1]
    assert report.ok
    assert moves[1] == 0 < moves[0]
    assert fitted > 0.95


def batch_norm_and_maxout(sizes, report, alone, in_company, **_):
    assert sizes["plain"][-1] < 0.01 < 0.5 < min(sizes["with batch norm"])
    assert [finding.tensor for finding in report.findings] == ["x"]
    assert alone == approx(in_company, abs=1e-5)


def paraphrase(report, there, back_again, result, replies, **_):
    assert [reply.answer for reply in replies] == ["Use the link in your booking.", None]
    assert [finding.tensor for finding in report.findings] == ["other"]
    assert there == approx(back_again, abs=1e-5)
    assert result.metrics["model"]["AUC"] > 0.6


def external_attention(attended, p_at_1, **_):
    assert attended.values.tolist() == [[1, 2]] * 3
    assert p_at_1["interact"][0] > 0.95
    assert [*p_at_1["linear"], p_at_1["interact"][1]] == approx([1 / 3] * 3, abs=0.09)


def matching_as_an_image(found, unseen, result, **_):
    assert found.tolist() == [[2, 0], [0, 1]]
    assert list(unseen.values()) == [15, 0]
    assert result.metrics["model"]["R@1"] > result.metrics["BM25"]["R@1"] + 0.1


def transfer(loss, accuracy, first, **_):
    assert loss == approx(-0.693, abs=5e-4)
    assert accuracy > 0.95
    assert first[1] > first[0] + 0.03


def fast_code(agree, careless, careful, distinct, report, **_):
    assert agree
    assert (careless.dtype, careful.dtype) == (np.float64, np.float32)
    assert distinct < 0.4
    assert report.ok
