"""What each lesson's text says of the sample, as tests of the variables that its cells leave."""

import numpy as np
from pytest import approx  # noqa: PT013


def kinds(report):
    return [finding.kind for finding in report.findings]


def chain_rule(found, y, d_z, report, errors, guessing, last_losses, **_):
    assert (found.source, found.headings) == ("catalogue.md", ("Heron",))
    assert ("350 pounds" in found.text, "cost" in found.text) == (True, False)
    assert last_losses[0.1] < 1 < 1000 < last_losses[1.0]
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
    assert "1.01" in str(v["slightly_off"])
    assert v["large"].ok
    assert v["large"].sampled
    assert v["convolution"].weight.value.size > 10_000


def words_and_batches(from_file, typed, embedding, no_repeat, repeat, sentence, mine, **_):
    assert len(mine) == 1
    assert from_file == typed
    assert embedding.table.grad.ravel().tolist() == [10, 0, 101]
    assert no_repeat.ok
    assert not repeat.ok
    assert abs(np.corrcoef(sentence[1]) - np.eye(8)).max() < 0.5


def training(paths, one_batch, train_loss, dev_losses, runs, trained, moved, **_):
    assert paths["gradient descent"][-1] > 0.3
    assert max(min(paths[method][:25]) for method in ("momentum", "Adam")) < 0
    assert max(one_batch[-1], train_loss[-1]) < 0.05
    plain = dev_losses.pop("neither")
    assert plain.argmin() < 8
    assert max(losses[-1] for losses in dev_losses.values()) < 0.7 * plain[-1]
    healthy, a, b, c = runs.values()
    assert 1e-4 < np.median(healthy["update / weight"]) < 1e-2 < 0.3 < min(a["update / weight"])
    assert b["activations"][-1] < 1e-3 < 0.9 < min(c["activations"])
    assert trained["no dropout"].history[-1].loss < trained["dropout"].history[-1].loss
    assert moved == ["steps.2.bias"]


def falls(trained, share=1.0):
    return trained.history[-1].loss < share * trained.history[0].loss


def heaviest_two(sentence, other):
    """Its words with the largest sums of cosines, and so the largest weights."""
    own, others = (x / np.linalg.norm(x, axis=1, keepdims=True) for _, x in (sentence, other))
    return {sentence[0][place] for place in np.argsort(own @ others.sum(axis=0))[-2:]}


def attention_weights(question, answer, shared, others, heaviest, **_):
    assert heaviest_two(question, answer) == heaviest_two(answer, question) == {"travel", "boxes"}
    assert shared > 1.5 * others
    assert heaviest.most_common(1)[0][0] == "the"


def cosine_attention(report, trained, sharp_report, y_sharp, **v):
    attention_weights(**v)
    assert falls(trained)
    assert sharp_report.ok
    assert y_sharp.values[0, 2] == approx(0.99, abs=0.005)
    assert not report.ok


def convolution(words, match, alone, in_company, report, before, after, **v):
    assert v["average_report"].ok
    assert v["diluted"].tolist() == [0.5, 0.1]
    best, second = np.argsort(-match)[:2]
    assert (words[best : best + 2], words[second : second + 2]) == (
        ["how", "much"],
        ["not", "much"],
    )
    assert (alone[0], in_company[0], report.ok) == (-0.5, 0, True)
    assert 1e-3 < abs(after - before).max() < 0.3


def wiring(whole, report, trained, result, apart, **_):
    assert (whole.ok, report.ok, apart.ok) == (True, False, True)
    assert falls(trained, 0.3)
    assert np.ptp(result.intervals["MAP"]) > 0.15


def could_be_luck(comparison):
    low, high = comparison.intervals["MAP"]
    return low < 0 < high


def ap_mpcnn(leaked, chance, results, comparison, attention_lead, **_):
    assert np.ptp(comparison.intervals["MAP"]) > 0.1
    assert could_be_luck(attention_lead)
    maps = [result.metrics["model"]["MAP"] for result in results]
    low, high = results[0].intervals["MAP"]
    assert leaked == 1
    assert 0.4 < chance < min(maps) - 0.1
    assert len(set(maps)) > 1
    assert high - low > 0.12


def lstm(norms, report, moves, fitted, held_out, trained, **_):
    assert 0.65 < held_out < fitted
    assert falls(trained)
    held_open, _, shut = norms.values()
    assert shut[0] < 1e-7 * shut[-1]
    assert held_open[0] > 0.05 * held_open[-1]
    assert report.ok
    assert moves[1] == 0 < moves[0]
    assert fitted > 0.95


def batch_norm_and_maxout(sizes, report, alone, in_company, z, d_lone, whole, in_parts, **_):
    assert in_parts == approx([-1, 1, -1, 1], abs=1e-3)
    assert (np.diff(whole) > 0).all()
    assert not np.any([z, d_lone])
    assert sizes["plain"][-1] < 0.01 < 0.5 < min(sizes["with batch norm"])
    assert [finding.tensor for finding in report.findings] == ["x"]
    assert alone == approx(in_company, abs=1e-5)


def paraphrase(report, there, back_again, result, replies, faq, cautious, **_):
    assert [reply.answer for reply in replies[:2]] == ["Use the link in your booking.", None]
    assert min(there, replies[2].nearest[0].probability) > max(faq.threshold, 0.7)
    assert cautious.threshold > faq.threshold
    assert [finding.tensor for finding in report.findings] == ["other"]
    assert there == approx(back_again, abs=1e-5)
    assert result.metrics["model"]["AUC"] > 0.6


def lead_over(baseline, result, metric):
    return result.metrics["model"][metric] - result.metrics[baseline][metric]


def external_attention(attended, p_at_1, rouge, result, **_):
    assert abs(lead_over("title overlap", result, "ROUGE-1")) < 0.01
    assert rouge[1] > 0.5 * rouge[0]
    assert attended.values.tolist() == [[1, 2]] * 3
    assert p_at_1["interact"][0] > 0.95
    assert [*p_at_1["linear"], p_at_1["interact"][1]] == approx([1 / 3] * 3, abs=0.09)


def second_turn(trained, one_turn, gained, lead, **_):
    assert trained.best.dev == approx(one_turn.best.dev, abs=0.1)
    assert [lead(trained, example) > lead(one_turn, example) for example in gained] == [True] * 3


def matching_as_an_image(found, unseen, result, **v):
    second_turn(**v)
    assert found.tolist() == [[2, 0], [0, 1]]
    assert list(unseen.values()) == [15, 0]
    assert lead_over("BM25", result, "R@1") > 0.1


def transfer(loss, accuracy, lead, against_shared, **_):
    assert loss == approx(-0.693, abs=5e-4)
    assert accuracy > 0.95
    assert np.ptp(lead.intervals["MAP"]) > 0.1
    assert against_shared.intervals["MAP"][0] < 0


def self_attention(influence, blind_to_order, trained, result, **_):
    assert influence["no mask"].all()
    assert np.array_equal(influence["causal mask"] > 1e-9, np.tri(6))
    assert blind_to_order
    assert falls(trained, 0.8)
    assert lead_over("BM25", result, "MAP") < 0


def tokens_drawn(trained, example):
    """Those of the context, and of the best candidate."""
    best = example.candidates[np.argmax(trained.score(example.context, example.candidates))]
    tokenizer = trained.model.tokenizer
    return " ".join(tokenizer.tokens(tokenizer.encode(" ".join(example.context), best).ids))


def pretrained_transformer(on_ours, on_yours, models, forgetful, drift, example, **_):
    tokens = tokens_drawn(models["fine-tuned"], example)
    assert ("[UNK]" in tokens, "##" in tokens) == (True, False)
    assert on_yours == approx(on_ours, abs=1e-5)
    as_it_came, fine_tuned, from_random = (model.best.dev for model in models.values())
    assert fine_tuned == approx(as_it_came, abs=0.07)
    assert fine_tuned > from_random + 0.05
    assert forgetful.best.dev < as_it_came - 0.05
    assert drift > 1e-4


def autograd(slope, cut_slope, report, trained, gap, by_tape, **_):
    assert (slope, cut_slope, by_tape) == approx((7, 1, 2 * np.e))
    assert report.ok
    assert falls(trained, 0.3)
    assert gap < 1e-6


def fast_code(agree, careless, careful, distinct, report, parts_agree, by_order, **_):
    assert agree
    assert parts_agree
    assert by_order == (0, 1)
    assert (careless.dtype, careful.dtype) == (np.float64, np.float32)
    assert distinct < 0.4
    assert report.ok


def search_basics(on_paper, naive, careful, report, cosines, **_):
    assert on_paper[0] == approx([1.29, 0.81, 0.60], abs=0.005)
    assert (naive, careful) == approx((2 / 3 * np.log(2), 0), abs=1e-6)
    assert report.ok
    assert (cosines.argmax(axis=1) == np.arange(6)).mean() > 0.8


def retrieval(ndcg, first, **v):
    search_basics(**v)
    assert 0.85 < ndcg["bi-encoder"] <= ndcg["BM25"] == 1
    assert first["by_vectors"] < 0.35 < 0.95 < first["by_words"]


def reading(joined, cut_out, f1s, apart, result, lost, f1, fooled, **v):
    assert (joined, cut_out, apart) == ("£ 1 , 250", "£1,250", [])
    assert f1s == approx([1, 2 / 3, 0])
    assert v["best_span"](v["starts"], v["ends"], 3) == (4, 5)
    assert min(lead_over(name, result, "F1") for name in ("best sentence", "no answer")) > 0.3
    assert lost[-1] < 0.3 * lost[0]
    assert f1["with none"][0] == f1["with an answer"][-1] == 0
    assert max(f1["all"][0], f1["all"][-1]) < min(f1["all"][4:-4])
    assert np.ptp(f1["all"][4:-4]) < 0.07
    assert "800" in fooled.answer


def language_model(by_distance, shaped, result, report, too_good, cache_gap, by_window, **_):
    assert by_distance[1:, 1:] == approx(by_distance[:-1, :-1], abs=1e-5)
    assert shaped[1] == approx([0, 0.625, 0.375, 0])
    assert result["model"]["perplexity"] < 0.8 * result["bigrams"]["perplexity"]
    assert report.ok
    assert too_good < 0.5 * result["model"]["perplexity"]
    assert cache_gap < 1e-12
    assert by_window[400] > 1.1 * by_window[64]


def low_rank(by_rank, errors, report, answers, merge_gap, is_frozen, **_):
    one, two, three, eight = (curve[-1] for curve in by_rank.values())
    assert max(three, eight) < 0.01 < 0.1 < two < one
    assert errors[0] == errors[-1]
    assert report.ok
    as_it_came, tuned = (np.mean([len(answer) for answer in own]) for own in answers.values())
    assert 0 < tuned < 0.6 * as_it_came
    assert is_frozen
    assert merge_gap < 1e-5


def lora(f1, **v):
    low_rank(**v)
    assert max(f1.values()) < 0.4


def whole_system(curves, temperature, before, after, unsupported, reply, **_):
    assert (np.diff(curves["answerable questions"]) <= 0).all()
    assert curves["all"].max() > curves["all"][0] + 0.1
    assert temperature > 1.5
    assert after < before
    assert unsupported
    assert (reply.answer, reply.passages[0].source) == ("350 pounds", "catalogue.md")


def answering(first, **v):
    whole_system(**v)
    by_words, fused, in_the_end = first.values()
    assert fused < by_words
    assert min(by_words, in_the_end) > 0.9
