"""An export scores in `transformers` as the model does here, and is whole or absent."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from tests.models.transformer.oracle import our_scores, their_logits, untrained
from tests.pretrained.tiny import TOKENS, edit_json, edit_options
from tests.small import train_small


@pytest.mark.parametrize("epochs", [0, 2])
def test_a_saved_model_needs_no_checkpoint_and_exports_with_its_scores(make, cli, tmp_path, epochs):
    folder, run, out = make(), tmp_path / "run", tmp_path / "out"
    edit_options(folder, do_lower_case=False)
    wanted = our_scores(untrained(folder, out=run, epochs=epochs, learning_rate=0.01))
    assert np.allclose(wanted, their_logits(folder)[:, 0], atol=1e-5) == (epochs == 0)
    shutil.rmtree(folder)
    assert our_scores(scratchqa.load(run)).tolist() == wanted.tolist()
    assert cli("export", run, "--out", out)[0] == 0
    np.testing.assert_allclose(their_logits(out)[:, 0], wanted, atol=1e-5)
    assert our_scores(untrained(out)).tolist() == wanted.tolist()
    assert cli("export", run, "--out", out)[0] == 0  # since it changes nothing
    (out / "config.json").write_text("{}")
    assert "--overwrite" in cli("export", run, "--out", out)[2]
    assert (out / "config.json").read_text() == "{}"


def test_at_no_moment_does_a_config_stand_beside_files_of_two_models(tmp_path, monkeypatch):
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}

    scratchqa.export(train_small("transformer", "sample"), tmp_path)
    trained, old = train_small("transformer", "sample-pairs"), files()
    moments, rename = [], Path.replace  # what a kill would leave, before each file gets its name
    monkeypatch.setattr(Path, "replace", lambda *paths: (moments.append(files()), rename(*paths)))
    scratchqa.export(trained, tmp_path, overwrite=True)
    assert len(moments) == len(old) == 4
    assert all(found == old or "config.json" not in found for found in moments)
    assert files().keys() == old.keys()


def test_files_that_an_earlier_checkpoint_leaves_in_the_folder_change_no_score(make):
    trained = untrained(folder := make(vocab_size=len(TOKENS) + 1))
    edit_json(folder / "added_tokens.json", austen=len(TOKENS))
    scratchqa.export(trained, folder, overwrite=True)
    np.testing.assert_allclose(their_logits(folder)[:, 0], our_scores(trained), atol=1e-5)


def test_only_a_transformer_is_exported(tmp_path):
    with pytest.raises(InputError, match="No other library has xnet"):
        scratchqa.export(train_small("xnet"), tmp_path)
