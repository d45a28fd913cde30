"""A saved model gives the scores that it gave, or says why it cannot."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError, InputWarning, Layer
from scratchqa.storage import saved_model
from scratchqa.training.loop import train_step
from tests.small import SMALL, train_small
from tests.storage.store_interrupted import resume
from tests.three_classes import coloured

STORED = Path(__file__).parent / "stored"


class Tanh(Layer):
    """A learner's own, which is right while `gain` is 1."""

    gain = 1

    def forward(self, x):
        y = np.tanh(self.gain * x)
        return y, y

    def backward(self, y, d_y):
        return d_y * self.gain * (1 - y * y)


def test_a_layer_that_computes_the_same_is_needed_neither_way(tmp_path):
    trained = train_small(out=tmp_path, layers=[Tanh])
    loaded = scratchqa.load(tmp_path)
    assert loaded.score("a bike", ["a wash"]) == pytest.approx(trained.score("a bike", ["a wash"]))


def test_a_layer_that_is_missing_or_has_changed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(Tanh, "gain", 2)
    train_small(out=tmp_path, layers=[Tanh])
    scratchqa.load(tmp_path, layers=[Tanh])
    with pytest.raises(InputError, match=r"trained with your Tanh.*--layers"):
        scratchqa.load(tmp_path)
    monkeypatch.setattr(Tanh, "gain", 3)
    with pytest.raises(InputError, match="code of your Tanh"):
        scratchqa.load(tmp_path, layers=[Tanh])
    with pytest.raises(InputError, match="your code has changed"):
        scratchqa.train(
            "ap-mpcnn",
            "sample",
            out=tmp_path,
            layers=[Tanh],
            resume=True,
            settings=SMALL["ap-mpcnn"],
        )


def test_a_layer_that_is_added_and_changes_the_scores_is_named(tmp_path, monkeypatch):
    train_small(out=tmp_path)
    monkeypatch.setattr(Tanh, "gain", 2)
    with pytest.warns(InputWarning, match="With your Tanh"):
        scratchqa.load(tmp_path, layers=[Tanh])


def test_a_setting_that_was_edited_is_found(tmp_path):
    train_small(out=tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    manifest["settings"]["feature_gain"] = 1.0
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"other scores.*model\.json"):
        scratchqa.load(tmp_path)


@pytest.mark.parametrize("step", ["verify", "read_arrays"])
def test_a_model_that_is_replaced_while_it_loads_is_not_damaged(step, tmp_path, monkeypatch):
    def after_a_save(*arguments):
        monkeypatch.undo()
        scratchqa.train("xnet", "sample", out=tmp_path, overwrite=True, settings=SMALL["xnet"])
        return getattr(saved_model, step)(*arguments)

    train_small(out=tmp_path)
    monkeypatch.setattr(saved_model, step, after_a_save)
    assert scratchqa.load(tmp_path).model.name == "xnet"


def test_a_run_that_had_features_twice_goes_on_from_the_same_loss(tmp_path, monkeypatch):
    """Later steps differ a little, since those features' weights now move once and not twice."""

    def recorded(*arguments):
        losses.append(train_step(*arguments))
        return losses[-1]

    path, losses = STORED / "unfinished-2-with-wording" / "ap-mpcnn", []
    monkeypatch.setattr("scratchqa.training.loop.train_step", recorded)
    now = resume(path.name, shutil.copytree(path, tmp_path / "run"))
    assert losses[0] == pytest.approx(2.752948, abs=1e-5)  # as the release that began the run gave
    assert now[:4] == pytest.approx(json.loads((path / "scores.json").read_text())[:4], abs=0.05)


def test_a_head_that_an_earlier_release_saved_untrained_is_pointed_out():
    with pytest.warns(InputWarning, match="never trained"):
        scratchqa.load(STORED / "format-2-untrained" / "transformer")


def test_other_classes_cannot_be_scored_without_training(tmp_path):
    train_small("transformer", out=tmp_path)
    with pytest.raises(InputError, match=r"other classes.*untrained"):
        scratchqa.train("transformer", coloured(30), start_from=tmp_path, settings={"epochs": 0})


def test_only_layers_that_compute_what_berts_do_are_exported(tmp_path, monkeypatch):
    trained = train_small("transformer", layers=[Tanh])
    scratchqa.export(trained, tmp_path / "same")
    monkeypatch.setattr(Tanh, "gain", 2)
    with pytest.raises(InputError, match="other scores than the library's"):
        scratchqa.export(trained, tmp_path / "other")
