"""What each lesson's text says of its results with REAL = True. `record.py` tests these."""

import numpy as np
from pytest import approx  # noqa: PT013

from tests.lessons import claims
from tests.lessons.claims import could_be_luck, falls, lead_over

# Of these lessons, the text says the same for the sample and for real data.
checking_gradients = claims.checking_gradients
cosine_attention = claims.attention_weights
convolution = claims.convolution
batch_norm_and_maxout = claims.batch_norm_and_maxout
autograd = claims.autograd
fast_code = claims.fast_code
reading = claims.reading
language_model = claims.language_model


def chain_rule(found, errors, guessing, last_losses, **_):
    assert (found.answer, found.passages[0].source) == ("350 pounds", "catalogue.md")
    assert 0.5 * guessing[0] < errors[-1] < guessing[0]
    assert last_losses[0.1] < 1 < 1000 < last_losses[1.0]


def words_and_batches(units, **_):
    nearest = (units @ units.T - np.eye(8)).argmax(axis=1)
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4, 7, 6]


def training(trained, **v):
    claims.training(trained=trained, **v)
    assert trained["no dropout"].best.number == 1
    assert trained["no dropout"].best.dev < trained["dropout"].best.dev


def wiring(trained, result, **_):
    assert falls(trained, 0.3)
    assert trained.history[-1].dev < trained.history[0].dev
    low, high = result.intervals["MAP"]
    assert result.metrics["BM25"]["MAP"] < low < result.metrics["position"]["MAP"] < high
    assert high - low > 0.1


def ap_mpcnn(chance, results, comparison, attention_lead, **_):
    maps = [result.metrics["model"]["MAP"] for result in results]
    assert 0.3 < chance < min(maps) - 0.1
    assert len(set(maps)) > 1
    assert lead_over("BM25", results[0], "MAP") > 0.05
    assert -0.04 < comparison.lead["MAP"] < 0
    assert could_be_luck(comparison)
    assert could_be_luck(attention_lead)


def lstm(fitted, held_out, **_):
    assert 0.65 < held_out < fitted
    assert fitted > 0.95


def paraphrase(there, back_again, result, replies, faq, cautious, **_):
    assert [reply.answer for reply in replies] == [None] * 3
    assert there == approx(back_again, abs=1e-5)
    assert there < faq.threshold < cautious.threshold
    assert result.metrics["model"]["AUC"] > 0.85


def external_attention(result, rouge, **_):
    assert lead_over("title overlap", result, "ROUGE-1") > 0.015
    assert 0.5 * rouge[0] < rouge[1] < rouge[0]


def matching_as_an_image(result, **v):
    claims.second_turn(**v)
    assert 0 < lead_over("BM25", result, "R@1") < 0.1


def transfer(lead, against_shared, **_):
    assert lead.lead["R@1"] > 0.1
    assert not could_be_luck(lead)
    assert against_shared.intervals["MAP"][0] < 0


def self_attention(trained, result, **_):
    assert falls(trained, 0.8)
    assert lead_over("position", result, "MAP") < 0 < lead_over("BM25", result, "MAP")


def pretrained_transformer(on_ours, on_yours, models, forgetful, drift, example, **v):
    tokens = claims.tokens_drawn(models["fine-tuned"], example)
    assert ("[UNK]" in tokens, "##" in tokens) == (False, True)
    assert on_yours == approx(on_ours, abs=1e-4)
    as_it_came, fine_tuned, from_random = (model.best.dev for model in models.values())
    assert fine_tuned > as_it_came > max(from_random, forgetful.best.dev) + 0.1
    assert fine_tuned == max(rival.best.dev for rival in v["rivals"].values())
    assert drift > 1e-2
    transformer, *others = v["seconds"].values()
    assert transformer > 3 * max(others)


def retrieval(ndcg, first, **v):
    claims.search_basics(**v)
    assert ndcg["BM25"] + 0.02 < ndcg["bi-encoder"] <= ndcg["fused"]
    assert first["by_vectors"] > 0.7


def lora(f1, **v):
    claims.low_rank(**v)
    assert f1["with LoRA"] > 1.5 * f1["as it came"]


def answering(first, verdicts, **v):
    claims.whole_system(**v)
    by_words, fused, in_the_end = first.values()
    assert by_words <= fused <= in_the_end
    assert verdicts.count("search") < 0.05 * len(verdicts)
