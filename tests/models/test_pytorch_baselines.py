"""Each model against its baseline in PyTorch, whose gradients come from autograd."""

from copy import deepcopy

import numpy as np
import pytest

from benchmarks.workloads import Workload
from scratchqa.models import SCORERS
from scratchqa.training.loop import train_step
from scratchqa.utils.nests import mapped, promoted
from tests.small import SMALL

PUBLISHED = [
    name for name in SCORERS if name != "transformer"
]  # which `transformers` stands beside


def case(name, preset):
    """A small model in float64 with no dropout, and a batch of the sample."""
    workload, settings = Workload.load(name, sample=True), SCORERS[name].settings_from({})
    still = {key: 0 for key in vars(settings) if "dropout" in key}
    model = workload.model(preset=preset, batch_size=5, **SMALL[name], **still)
    rng = np.random.default_rng(0)
    for parameter in model.parameters().values():
        shift = rng.uniform(0, 0.1, parameter.value.shape) if parameter.trainable else 0.0
        parameter.value = parameter.value.astype(float) + shift
    return model, mapped(promoted, workload.whole_steps(model, 1)[0])


def baselines_of(model):
    from benchmarks.baselines import PLAIN, TUNED

    return [
        baseline(model).double()
        for kind in (PLAIN, TUNED)
        for baseline in kind[model.name].values()
    ]


@pytest.mark.parametrize("preset", ["default", "large"])
@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.slow
def test_the_loss_and_every_gradient_agree_with_every_baseline(torch, name, preset):
    model, batch = case(name, preset)
    baselines = baselines_of(model)
    loss, back = model(batch)
    back(1.0)

    # A baseline only rearranges weights, so one made from our gradients has them in its own layout.
    learned = [p for p in model.parameters().values() if p.trainable]
    for parameter in learned:
        parameter.value = parameter.grad
    for baseline, our_gradients in zip(baselines, baselines_of(model)):
        baseline_loss = baseline(baseline.collate_step(batch))
        baseline_loss.backward()
        assert loss == pytest.approx(baseline_loss.item(), abs=1e-8)
        assert sum(p.value.size for p in learned) == sum(p.numel() for p in baseline.learned)
        for ours, theirs in zip(our_gradients.learned, baseline.learned, strict=True):
            torch.testing.assert_close(ours.data, theirs.grad.to_dense(), rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.slow
def test_the_timed_steps_and_predictions_do_the_same_work(torch, name):
    model, batch = case(name, "default")
    baselines, optimizer, before = baselines_of(model), model.optimizer(), deepcopy(model)
    for _ in range(3):
        losses = [baseline.step(baseline.collate_step(batch)) for baseline in baselines]
        np.testing.assert_allclose(losses, train_step(model, optimizer, batch), rtol=1e-3)
    batch = batch.parts[0]
    output, _ = before.eval().network(batch)
    scores = (output[0] if name == "mt-hcnn" else output)[:, 0]
    for baseline in baselines_of(before):
        np.testing.assert_allclose(
            scores, baseline.eval().predict(baseline.collate(batch)), atol=1e-8
        )
