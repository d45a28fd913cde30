"""Each model against its twin in PyTorch, whose gradients come from autograd."""

from copy import deepcopy

import numpy as np
import pytest

from benchmarks.workloads import Workload
from scratchqa.models import MODELS
from scratchqa.training.loop import optimizer_for, step
from scratchqa.utils.nests import mapped, promoted
from tests.small import SMALL

TWINNED = [name for name in MODELS if name != "transformer"]  # which `transformers` stands beside


def case(name, preset):
    """A small model in float64 with no dropout, and a batch of the sample."""
    workload, settings = Workload.load(name, sample=True), MODELS[name].settings_from({})
    still = {key: 0 for key in vars(settings) if "dropout" in key}
    model = workload.model(preset=preset, batch_size=5, **SMALL[name], **still)
    rng = np.random.default_rng(0)
    for parameter in model.parameters().values():
        shift = rng.uniform(0, 0.1, parameter.value.shape) if parameter.trainable else 0.0
        parameter.value = parameter.value.astype(float) + shift
    return model, mapped(promoted, workload.batches(model, 1)[0])


def twins_of(model):
    from benchmarks.twins import PLAIN, TUNED

    return [twin(model).double() for kind in (PLAIN, TUNED) for twin in kind[model.name].values()]


@pytest.mark.parametrize("preset", ["default", "large"])
@pytest.mark.parametrize("name", TWINNED)
def test_the_loss_and_every_gradient_agree_with_every_twin(torch, name, preset):
    model, batch = case(name, preset)
    twins = twins_of(model)
    terms, back = model(batch)
    back(model.loss_weights)

    # A twin only rearranges weights, so one made from our gradients has them in its own layout.
    learned = [p for p in model.parameters().values() if p.trainable]
    for parameter in learned:
        parameter.value = parameter.grad
    for twin, our_gradients in zip(twins, twins_of(model)):
        twin_loss = twin(twin.collate(batch))
        twin_loss.backward()
        assert np.dot(terms, model.loss_weights) == pytest.approx(twin_loss.item(), abs=1e-8)
        assert sum(p.value.size for p in learned) == sum(p.numel() for p in twin.learned)
        for ours, theirs in zip(our_gradients.learned, twin.learned, strict=True):
            torch.testing.assert_close(ours.data, theirs.grad.to_dense(), rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", TWINNED)
def test_the_timed_steps_and_predictions_do_the_same_work(torch, name):
    model, batch = case(name, "default")
    twins, optimizer, before = twins_of(model), optimizer_for(model), deepcopy(model)
    for _ in range(3):
        losses = [twin.step(twin.collate(batch)) for twin in twins]
        np.testing.assert_allclose(losses, step(model, optimizer, batch), rtol=1e-3)
    batch = batch.batches[0] if name == "mt-hcnn" else batch
    scores = before.eval().batch_scores(batch)
    for twin in twins_of(before):
        np.testing.assert_allclose(scores, twin.eval().predict(twin.collate(batch)), atol=1e-8)
