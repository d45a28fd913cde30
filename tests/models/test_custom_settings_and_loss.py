"""A model of one's own has its own settings, and any model may have a loss of one's own."""

import numpy as np
import pytest

import scratchqa
from examples.three_classes import Entailment, SmoothedCrossEntropy
from scratchqa import ContractError, InputError, Layer, Parameter
from scratchqa.losses import BinaryCrossEntropy, ListwiseCrossEntropy
from scratchqa.models import SCORERS
from tests.small import SMALL
from tests.three_classes import coloured


class Configurable(Entailment):
    def __init__(self, width, rng, classes=1, hidden=4, windows=(1, 2), note=None, margin=9.0):
        super().__init__(width, rng, classes, hidden)
        self.given = windows, note, margin


class Scaled(Layer):
    """Cross-entropy, with a temperature that is learned."""

    def __init__(self):
        self.scale, self.inner = Parameter(np.float32([1])), BinaryCrossEntropy()

    def forward(self, scores, labels):
        loss, back = self.inner(scores * self.scale.value, labels)
        return loss, (scores, back)

    def backward(self, saved, d_loss):
        scores, back = saved
        d_scaled, _ = back(d_loss)
        self.scale.grad += d_scaled @ scores
        return d_scaled * self.scale.value, None


@pytest.mark.filterwarnings("error::UserWarning")  # both pass their gradient checks
def test_the_example_learns_three_classes_with_its_own_loss(tmp_path):
    settings = {"hidden": 16, "batch_size": 2, "learning_rate": 0.01, "epochs": 4}
    loss = SmoothedCrossEntropy(0.6)
    scratchqa.train(Entailment, coloured(150), settings=settings, loss=loss, out=tmp_path)
    loaded = scratchqa.load(tmp_path, layers=[Entailment])
    assert scratchqa.evaluate(loaded, coloured(30, 1)).metrics["model"]["accuracy"] > 0.9
    assert np.max(list(loaded.predict(coloured(30, 1).examples))) < 0.8  # the targets reach 0.6


@pytest.mark.slow
def test_its_arguments_are_settings_that_are_checked_saved_and_resumed(tmp_path):
    settings = {"hidden": "3", "windows": "(2, 5)", "note": "plain", "margin": 2, "epochs": 1}
    for resume in (False, True):
        scratchqa.train(Configurable, "sample", settings=settings, out=tmp_path, resume=resume)
    model = scratchqa.load(tmp_path, layers=[Configurable]).model
    assert model.network.scorer.given == ((2, 5), "plain", 9.0)  # the margin is training's
    assert model.network.scorer.head.steps[-1].weight.value.shape == (3, 1)
    for wrong, message in (
        ({"hiden": 3}, "Did you mean 'hidden'"),
        ({"hidden": 0.5}, "whole number"),
    ):
        with pytest.raises(InputError, match=message):
            scratchqa.train(Configurable, "sample", settings=wrong)


def test_a_model_that_takes_no_classes_is_told_what_to_write():
    class One(Entailment):
        def __init__(self, width, rng):
            super().__init__(width, rng)

    with pytest.raises(ContractError, match="classes=1"):
        scratchqa.train(One, coloured(30))


@pytest.mark.parametrize("name", SCORERS)
@pytest.mark.parametrize("kind", [Scaled, ListwiseCrossEntropy])
def test_any_model_trains_on_a_given_loss_and_loads_without_it(name, kind, tmp_path):
    loss = kind()
    trained = scratchqa.train(name, "sample", settings=SMALL[name], loss=loss, out=tmp_path)
    assert loss in trained.model.sublayers().values()
    assert all(p.value != 1 for p in loss.parameters().values())
    loaded = scratchqa.load(tmp_path)
    assert loaded.model.gives_probabilities == (kind is Scaled)
    assert loaded.score("When?", ["Now.", "Blue."]) == trained.score("When?", ["Now.", "Blue."])


def test_a_wrong_loss_is_named_before_training():
    class Halved(BinaryCrossEntropy):
        def backward(self, saved, d_loss):
            return super().backward(saved, d_loss / 2)

    class Bare(BinaryCrossEntropy):
        def backward(self, saved, d_loss):
            return super().backward(saved, d_loss)[0]

    def train(loss):
        scratchqa.train("ap-mpcnn", "sample", settings=SMALL["ap-mpcnn"], loss=loss)

    with pytest.warns(UserWarning, match="Your Halved fails its gradient check"):
        train(Halved())
    with pytest.raises(ContractError, match=r"must return \(d_scores, None\)"):
        train(Bare())
    with pytest.raises(InputError, match=r"loss=MyLoss\(\)"):
        train(Halved)
