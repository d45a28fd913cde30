import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from scratchqa.layers import Linear
from scratchqa.training.weight_average import WeightAverage
from tests.small import train_small


def weights(trained):
    return np.concatenate([p.value.ravel() for p in trained.model.parameters().values()])


def test_a_seed_fixes_the_model():
    first, again, other = (train_small(seed=s, epochs=2, sampling="mixed") for s in (1, 1, 2))
    assert np.array_equal(weights(first), weights(again))
    assert not np.array_equal(weights(first), weights(other))


def test_training_stops_when_patience_runs_out_and_keeps_the_best_epoch(tmp_path):
    trained = train_small(out=tmp_path, seed=1, epochs=50, patience=2, learning_rate=0.05)
    best = max(trained.history, key=lambda epoch: epoch.dev)
    assert len(trained.history) == best.number + 2
    assert trained.history[-1].dev < best.dev
    for model in (trained, scratchqa.load(tmp_path)):
        found = scratchqa.evaluate(model, "sample", "dev").metrics["model"]["MAP"]
        assert found == pytest.approx(best.dev)


@pytest.mark.parametrize("method", ["forward", "backward"])
def test_a_nan_stops_training_names_its_layer_and_keeps_the_best_weights(method, tmp_path):
    class Tanh(scratchqa.layers.Tanh):
        def poison(self, here):
            return np.nan if here == method and (tmp_path / "model.json").exists() else 1

        def forward(self, x):
            return super().forward(x * self.poison("forward"))

        def backward(self, y, d_y):
            return super().backward(y, d_y * self.poison("backward"))

    first_epoch = train_small(layers=[Tanh], epochs=1)
    with pytest.raises(
        InputError, match=f"step 1 of epoch 2, first in your Tanh.{method}, at head"
    ):
        train_small(layers=[Tanh], out=tmp_path, epochs=3)
    assert np.array_equal(weights(scratchqa.load(tmp_path)), weights(first_epoch))


def test_the_average_smooths_the_weights_and_gives_them_back(rng):
    layer = Linear(1, 1, rng)
    average = WeightAverage(layer.parameters())
    for step in range(3000):
        layer.bias.value[:] = 10 + [-1, 0, 1][step % 3]
        average.update(span=200)
    with average.applied():
        assert layer.bias.value == pytest.approx(10, abs=0.05)
    assert layer.bias.value == 11
