import re

import numpy as np
import pytest

import scratchqa
from scratchqa import Example, InputError, assert_gradients
from scratchqa.data.corpus import Corpus
from scratchqa.models import MODELS
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET, drawn
from tests.small import train_small

MODES = ["full", "shared", "pooled", "source-only", "target-only"]
TURNS = ["Can I rent a tandem?", "Shall I book it?", "Yes, please.", "Which day?", "Monday."]
REPLIES = ["You are booked for Monday.", "It costs 35 pounds."]
TERMS = ["matching", "confusion", "discriminator", "domain"]


def small(**settings):
    return train_small("mt-hcnn", "sample-hire", **{"source": "sample-repairs", **settings})


def tiny(**settings):
    """A tiny model that ranks, and a batch for each domain."""
    sizes = {"filters": 1, "pyramid_filters": 1, "turn_filters": 2, "hidden": 2, "turns": 2}
    sizes |= {"dropout": 0, "private_dropout": 0}
    for seed in range(20):
        model, (step,) = MODELS["mt-hcnn"].example_from(
            np.random.default_rng(seed), **sizes, **settings
        )
        if model.spec.task.name == "ranking":
            return model, step


def keep_only(model, term, domain):
    """Give this one term of the loss the weight 1, and all others 0."""
    model.loss.weights = lambda own: [float((name, own) == (term, domain)) for name in TERMS]


def parts_reached(model, step):
    model(step)[1](1.0)
    names = [name for name, p in model.weights().items() if p.trainable and p.grad.any()]
    return {
        "shared" if n.startswith("shared") else re.match(r"\w+\.\d|.*(?=\.)", n)[0] for n in names
    }


@pytest.mark.parametrize("domain", [TARGET, SOURCE])
@pytest.mark.parametrize("term", TERMS)
@pytest.mark.slow
def test_each_term_has_the_right_gradient_for_its_own_parameters_and_no_other(term, domain):
    meant = {
        "matching": {"shared", f"private.{domain}", f"outputs.{domain}"},
        "confusion": {"shared"},
        "discriminator": {"loss.domain_losses.discriminator"},
        "domain": {f"private.{domain}", "loss.domain_losses.classifier"},
    }[term]
    model, step = tiny(transfer="full")
    keep_only(model, term, domain)
    paths = [name if name.startswith("loss") else f"network.{name}" for name in meant]
    assert_gradients(model, step, parameters=paths)
    assert parts_reached(model, step) == meant


def test_the_literal_adversary_is_trained_by_the_confusion_loss_and_by_nothing_else():
    model, step = tiny(transfer="full", adversary="literal")
    assert [model.loss.weights(d)[TERMS.index("discriminator")] for d in (TARGET, SOURCE)] == [0, 0]
    keep_only(model, "confusion", TARGET)
    assert parts_reached(model, step) == {"shared", "loss.domain_losses.discriminator"}


@pytest.mark.parametrize(
    ("transfer", "matchers", "outputs", "domains"),
    [
        ("full", 3, 2, [TARGET, SOURCE]),
        ("shared", 1, 2, [TARGET, SOURCE]),
        ("pooled", 1, 1, [TARGET, SOURCE]),
        ("source-only", 1, 1, [SOURCE]),
        ("target-only", 1, 1, [TARGET]),
    ],
)
def test_each_mode_has_its_own_wiring_and_survives_saving(
    transfer, matchers, outputs, domains, tmp_path
):
    trained = small(transfer=transfer, out=tmp_path)
    model = trained.model
    assert (1 + len(model.network.private), len(set(model.network.outputs))) == (matchers, outputs)
    assert scratchqa.load(tmp_path).score(TURNS, REPLIES) == trained.score(TURNS, REPLIES)

    target, source = (model.prepare([Example("a", ["b"] * n, [1] * n)]) for n in (2, 3))
    [step] = model.steps(target._replace(source=source), np.random.default_rng(0), 1)
    assert [(b.domain, len(b.pairs.features)) for b in step.parts] == [(d, 2 + d) for d in domains]
    assert [(t.domain, len(t.targets.values)) for t in step.targets] == [
        (d, 2 + d) for d in domains
    ]


def test_the_mode_follows_from_whether_there_is_a_source():
    assert small().model.settings.transfer == "full"
    assert small(source=None).model.settings.transfer == "target-only"
    with pytest.raises(InputError, match="Add --source"):
        small(source=None, transfer="shared")
    with pytest.raises(InputError, match="Only mt-hcnn"):
        train_small("xnet", source="sample")
    with pytest.raises(InputError, match="is a classification task"):
        small(source="sample-pairs")


def test_the_loss_that_training_reports_is_positive_however_heavy_the_confusion_loss():
    assert small(lambda_adversary=1000).history[0].loss > 0


def test_only_the_last_turns_are_read_and_their_order_matters():
    trained = small(source=None)
    scores = trained.score(TURNS, REPLIES)
    assert trained.score(TURNS[-3:], REPLIES) == pytest.approx(scores, abs=1e-6)
    for other in (TURNS[-2:], TURNS[-1:], TURNS[-3:][::-1]):
        assert trained.score(other, REPLIES) != pytest.approx(scores, abs=1e-6)


def test_an_epoch_draws_every_right_candidate_and_a_few_wrong_ones(rng):
    examples = scratchqa.load_data("sample-repairs").examples
    corpus = Corpus(examples)
    groups = [
        g
        for pairs in drawn(corpus.labels, 7, len(examples), 2, rng)
        for g in corpus.by_example(pairs)
    ]
    assert [corpus.labels.values[pairs].tolist() for pairs in groups] == [[1, 0, 0]] * len(examples)


def test_a_users_two_files_train_and_are_judged_by_recall(cli, tmp_path):
    for name in ("hire", "repairs"):
        (tmp_path / f"{name}.jsonl").write_text(cli("data", f"sample-{name}", "--jsonl")[1])
    files = ["--data", tmp_path / "hire.jsonl", "--source", tmp_path / "repairs.jsonl"]
    quick = ["--vectors", "random", "--epochs", 1, "--set", "filters=4"]
    assert cli("train", "mt-hcnn", *files, *quick, "--out", tmp_path)[0] == 0
    header = cli("evaluate", tmp_path, "--data", "sample-hire")[1].splitlines()[1]
    assert header.split()[:3] == ["R@1", "R@2", "R@5"]
