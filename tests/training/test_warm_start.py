"""`train --from`: a run that starts from a saved model's weights."""

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from scratchqa.models import SCORERS
from tests.small import train_small
from tests.three_classes import coloured

STILL = {"learning_rate": 0, "epochs": 1, "averaging": 0}


def trainable(trained):
    return {name: p.value for name, p in trained.model.weights().items() if p.trainable}


@pytest.mark.parametrize("name", SCORERS)
def test_it_starts_with_the_saved_weights_settings_and_vocabulary(name, tmp_path):
    first = train_small(name, out=tmp_path, seed=1)
    second = scratchqa.train(name, "sample-hire", start_from=tmp_path, settings=STILL)
    np.testing.assert_equal(trainable(second), trainable(first))
    assert second.model.settings == first.model.settings.changed(STILL)
    assert second.model.spec.vocabulary == first.model.spec.vocabulary


@pytest.mark.parametrize("before", ["sample-pairs", coloured(30, classes=("a", "b", "c"))])
def test_for_other_classes_only_the_last_layer_starts_afresh(before, tmp_path, capsys):
    first = trainable(train_small(data=before, out=tmp_path, seed=1))
    settings = STILL | {"learning_rate": 1e-30}  # which moves no weight that has been trained
    options = {"start_from": tmp_path, "settings": settings, "progress": True}
    second = trainable(scratchqa.train("ap-mpcnn", coloured(30), **options))
    fresh = [name for name in second if not np.array_equal(first[name], second[name])]
    assert fresh == ["head.steps.3.weight", "head.steps.3.bias"]
    assert f"random weights: {', '.join(fresh)}." in capsys.readouterr().err


def test_what_would_not_fit_the_saved_weights_is_refused(tmp_path):
    train_small(out=tmp_path)
    refusals = {
        "holds the model ap-mpcnn": ("xnet", {}),
        "settings that change the network": ("ap-mpcnn", {"settings": {"filters": 5}}),
        "leave out the preset": ("ap-mpcnn", {"settings": {"preset": "large"}}),
        "Leave out --vectors": ("ap-mpcnn", {"vectors": "random"}),
    }
    for message, (name, options) in refusals.items():
        with pytest.raises(InputError, match=message):
            scratchqa.train(name, "sample", start_from=tmp_path, **options)


def test_the_command_trains_on_and_is_resumed_only_from_the_same_start(cli, tmp_path):
    for seed in (0, 1):
        scratchqa.export(train_small("transformer", seed=seed), tmp_path / "hf", overwrite=True)
        as_it_came = {"pretrained": tmp_path / "hf", "epochs": 0}
        scratchqa.train("transformer", "sample", out=tmp_path / str(seed), settings=as_it_came)
    command = "train", "transformer", "--data", "sample", "--out", tmp_path / "next", "--from"
    assert cli(*command, tmp_path / "0")[0] == 0
    assert scratchqa.load(tmp_path / "next").history[0].loss is not None  # epochs=0 is not kept
    assert "other starting weights" in cli(*command, tmp_path / "1", "--resume")[2]
