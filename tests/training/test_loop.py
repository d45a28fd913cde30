import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from scratchqa.layers import Linear
from scratchqa.training.averaging import WeightAverage
from tests.small import train_small


def weights(trained):
    return np.concatenate([p.value.ravel() for p in trained.model.parameters().values()])


def test_a_seed_fixes_the_model():
    first, again, other = (train_small(seed=s, epochs=2, sampling="mixed") for s in (1, 1, 2))
    assert np.array_equal(weights(first), weights(again))
    assert not np.array_equal(weights(first), weights(other))


def test_training_stops_when_patience_runs_out_and_keeps_the_best_epoch(tmp_path):
    trained = train_small(out=tmp_path, epochs=50, patience=2, learning_rate=0.05)
    best = max(trained.history, key=lambda epoch: epoch.dev)
    assert len(trained.history) == best.number + 2
    assert trained.history[-1].dev < best.dev
    for model in (trained, scratchqa.load(tmp_path)):
        found = scratchqa.evaluate(model, "sample", "dev").metrics["model"]["MAP"]
        assert found == pytest.approx(best.dev)


def test_a_loss_that_is_not_a_number_stops_training():
    class Hinge(scratchqa.losses.Hinge):
        def forward(self, right, wrong):
            return np.float32("nan"), super().forward(right, wrong)[1]

    with pytest.raises(InputError, match="nan at step 1 of epoch 1"):
        train_small(layers=[Hinge])


def test_the_average_smooths_the_weights_and_gives_them_back(rng):
    layer = Linear(1, 1, rng)
    average = WeightAverage(layer)
    for step in range(3000):
        layer.bias.value[:] = 10 + [-1, 0, 1][step % 3]
        average.update(span=200)
    with average.applied():
        assert layer.bias.value == pytest.approx(10, abs=0.05)
    assert layer.bias.value == 11
