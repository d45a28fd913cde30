"""A model's faster form is the same model, and never keeps a learner's code from running."""

from contextlib import nullcontext
from copy import deepcopy
from functools import cache

import numpy as np
import pytest

from benchmarks.workloads import SAMPLE, Workload
from scratchqa import Example
from scratchqa.layers import Chain, Linear
from scratchqa.models import MODELS, speeding
from scratchqa.training.loop import optimizer_for, step
from scratchqa.utils.hooks import watching
from scratchqa.utils.nests import flattened, mapped, promoted
from tests.small import SMALL

workload = cache(lambda name: Workload.load(name, sample=True))
every_model = pytest.mark.parametrize("name", SAMPLE)


@pytest.fixture(autouse=True)
def every_batch_is_large(monkeypatch):
    monkeypatch.setattr(speeding, "LARGE", 0)


def case(name, **changes):
    model = workload(name).model(**SMALL[name] | {"batch_size": 5} | changes)
    return model, workload(name).batches(model, 1)[0]


def assert_both_forms_agree(model, batch):
    """In float64, and with dropout, whose masks must be the same too."""
    for parameter in model.parameters().values():
        parameter.value = parameter.value.astype(float)
    batch, plain, results = mapped(promoted, batch), deepcopy(model), []
    for one, form in (model, speeding.sped_up(model, batch)), (plain, nullcontext(plain)):
        with form as running:
            assert (running is not one) == (one is model and model.threaded)
            terms, back = running(batch)
            back(one.loss_weights)
        parts = [p.grad if p.trainable else p.value for p in one.weights().values()]
        results.append(flattened((terms, parts)))
    np.testing.assert_allclose(*results, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        pytest.param(name, {key: value}, id=f"{name} {key}={value}")
        for name in SAMPLE
        for key, value in [("batch_size", 1), *MODELS[name].settings_from({}).alternatives()]
        if key != "freeze_vectors"
    ],
)
def test_the_loss_gradients_and_running_statistics_are_the_plain_forms(name, changes):
    assert_both_forms_agree(*case(name, **changes))


@every_model
def test_texts_may_be_empty_repeated_or_very_unequal(name, rng):
    model, _ = case(name)
    long = " ".join(["where is the bike shop"] * 40)
    examples = [
        Example(context=(context,), candidates=candidates, labels=(1, 0))
        for context, candidates in [("", ("", "")), ("a a a", ("a", long)), (long, ("", "zzz"))]
    ]
    for some in examples, examples[:1]:
        assert_both_forms_agree(model, model.training_batches(model.prepare(some), rng, 1)[0])


@every_model
def test_scores_are_the_plain_forms(name):
    model = case(name)[0].eval()
    (batch,) = workload(name).scoring_batches(model, 1)
    plain, _ = model.network(batch._replace(targets=None))
    np.testing.assert_allclose(model.batch_scores(batch), plain, atol=1e-4)


@every_model
def test_one_seed_gives_the_same_bits_on_one_thread_and_on_two(name):
    limits, weights = pytest.importorskip("threadpoolctl").threadpool_limits, []
    for threads in 1, 2, 2:
        model, batch = case(name, batch_size=16)
        optimizer = optimizer_for(model)
        with limits(threads, "blas"):
            for _ in range(3):
                step(model, optimizer, batch)
        weights.append(flattened([p.value for p in model.weights().values()]).tobytes())
    assert len(set(weights)) == 1


@pytest.mark.parametrize("how", ["a subclass", "a patched class", "a patched layer", "watching"])
def test_a_learners_code_runs_however_it_got_into_a_built_model(how, monkeypatch):
    model, batch = case("dual-entailment")
    calls, block, backward = [], nullcontext(), Linear.backward
    last = model.head.steps[-1]

    def mine(*arguments):
        calls.append(1)
        return backward(*arguments)

    if how == "a subclass":
        last.__class__ = type("Linear", (Linear,), {"backward": mine})
    elif how == "a patched class":
        monkeypatch.setattr(Linear, "backward", mine)
    elif how == "a patched layer":
        last.backward = lambda *arguments: mine(last, *arguments)
    else:
        block = watching(
            model, lambda call: calls.append(1) if call.path.endswith("merge") else None
        )
    with block:
        step(model, optimizer_for(model), batch)
    assert calls


def test_a_model_that_has_been_rewired_stays_as_it_is():
    model, batch = case("dual-entailment")
    model.network.aggregate = Chain(*model.aggregate.steps[1:])
    with speeding.sped_up(model, batch) as running:
        assert running is model
