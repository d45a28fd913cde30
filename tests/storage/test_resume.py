"""Interrupted runs. `benchmarks/faults.py` does the same with real kills, at random moments."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from scratchqa.models import MODELS
from scratchqa.storage.model_folder import ModelFolder
from tests.small import DATA, SMALL
from tests.storage.store_interrupted import STORED, resume


def train(name, out, data="sample-hire", seed=0, resume=False, **changes):
    settings = (
        SMALL[name] | {"epochs": 4, "patience": 4, "batch_size": 4, "part_words": 150} | changes
    )
    source = "sample-hire" if name == "mt-hcnn" else None
    data, dev = DATA.get(name, data), DATA.get(name, "sample-hire")
    options = {"dev": dev, "source": source, "seed": seed, "resume": resume}
    return scratchqa.train(name, data, out=out, settings=settings, **options)


def interrupted(monkeypatch, kind, whole, error, *arguments):
    """Train until the fault strikes, while a file of this kind is written after so many others."""

    def failing(folder, role, arrays):
        if role == kind and len(written) == whole:
            with folder._new_file(role, "safetensors") as draft:
                draft.write_bytes(b"half")
                raise error
        write(folder, role, arrays)
        written.extend([role] if role == kind else [])

    written, write = [], ModelFolder._write_arrays
    with monkeypatch.context() as patch:
        patch.setattr(ModelFolder, "_write_arrays", failing)
        with pytest.raises((KeyboardInterrupt, InputError)):
            train(*arguments)


def assert_same_model(found, wanted):
    assert (found.history, found.threshold) == (wanted.history, wanted.threshold)
    for name, parameter in wanted.model.parameters().items():
        np.testing.assert_array_equal(found.model.parameters()[name].value, parameter.value)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_a_resumed_run_equals_one_that_was_never_interrupted(name, tmp_path, monkeypatch):
    interrupted(monkeypatch, "state", 2, KeyboardInterrupt(), name, tmp_path)
    assert len(scratchqa.load(tmp_path).history) == 2
    train(name, tmp_path, resume=True)
    assert_same_model(scratchqa.load(tmp_path), train(name, None))
    assert not list(tmp_path.glob("state-*"))


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("interrupted-*/*/")), ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_a_run_that_an_earlier_release_began_ends_as_it_did_there(path, tmp_path, monkeypatch):
    folder = shutil.copytree(path, tmp_path / "run")
    assert len(scratchqa.load(folder).history) == 2
    then = json.loads((path / "scores.json").read_text())
    # Formats 1 and 2 drew these two models' dropout masks in another order. So the last release of
    # format 2 resumed each once more, with a dropout that scales every unit and drops none.
    undropped = json.loads((STORED / "resumed-with-every-unit-kept.json").read_text())
    if (name := f"{path.parent.name}/{path.name}") in undropped:
        then = undropped[name]
        monkeypatch.setattr("scratchqa.layers.basic.dropout.uniform", lambda *a: np.ones(a[-1]))
    now = resume(path.name, folder)
    assert now[:4] == pytest.approx(then[:4], abs=2e-4)  # the losses
    # A bias before batch norm has only rounding error for a gradient, which Adam scales up to whole
    # steps. That cannot change a loss, but it moves the scores from one BLAS kernel to another.
    assert now == pytest.approx(then, abs=0.03 if path.name == "dual-entailment" else 2e-4)


@pytest.mark.parametrize(
    ("kind", "whole"), [("table", 0), ("frozen", 0), ("weights", 0), ("state", 0), ("state", 3)]
)
def test_a_full_disk_at_any_write_loses_nothing(kind, whole, tmp_path, monkeypatch):
    interrupted(monkeypatch, kind, whole, OSError("No space left on device"), "xnet", tmp_path)
    assert_same_model(train("xnet", tmp_path, resume=True), train("xnet", None))


def test_resuming_a_finished_run_changes_nothing(tmp_path):
    first = train("xnet", tmp_path)
    assert_same_model(train("xnet", tmp_path, resume=True), first)
    assert_same_model(scratchqa.load(tmp_path), first)


def test_resuming_refuses_other_data_settings_or_seed(tmp_path, monkeypatch):
    interrupted(monkeypatch, "state", 1, KeyboardInterrupt(), "xnet", tmp_path)
    data = scratchqa.load_data("sample-hire")
    fewer = replace(data, examples=data.examples[1:])
    changes = {"training data": {"data": fewer}, "dropout": {"dropout": 0}, "seed": {"seed": 1}}
    for cause, change in changes.items():
        with pytest.raises(InputError, match=f"cannot be resumed with other {cause}"):
            train("xnet", tmp_path, resume=True, **change)
    assert len(scratchqa.load(tmp_path).history) == 1


def test_two_runs_do_not_share_a_folder(tmp_path):
    with ModelFolder(tmp_path).claimed({}), pytest.raises(InputError, match="Another run"):
        train("xnet", tmp_path, resume=True)
    assert train("xnet", tmp_path).history
