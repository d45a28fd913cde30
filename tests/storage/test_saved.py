import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scratchqa
from examples.three_classes import Entailment
from scratchqa import InputError, Parameter
from scratchqa.layers import BatchNorm, Chain
from scratchqa.storage.model_folder import ModelFolder
from tests.small import SMALL, train_small
from tests.three_classes import coloured

STORED = sorted((Path(__file__).parent / "stored").glob("format-*/*/"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    train_small(out=path, epochs=3)
    return path


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_model_stored_by_an_earlier_release_scores_as_it_did(path):
    then = json.loads((path / "scores.json").read_text())
    if span := then.pop("span", None):  # loading has checked its probe's logits
        assert list(scratchqa.load(path).read(**then)) == pytest.approx(span, abs=1e-5)
        return
    scores = then.pop("scores")
    np.testing.assert_allclose(scratchqa.load(path).score(**then), scores, rtol=0, atol=1e-5)


def test_every_model_has_a_stored_specimen():
    assert {path.name for path in STORED} == set(scratchqa.models.MODELS)


def test_a_folder_holds_one_file_of_each_kind(folder):
    kinds = sorted(name.split("-")[0] for name in contents(folder))
    assert kinds == ["model.json", "table", "weights", "words"]


def test_a_model_is_not_overwritten_unasked(folder):
    before = contents(folder)
    with pytest.raises(InputError, match="--overwrite"):
        train_small(out=folder)
    assert contents(folder) == before


def test_overwriting_spares_files_that_are_not_the_models(folder):
    (folder / "notes.txt").write_text("mine")
    ModelFolder(folder, overwrite=True).save(train_small(filters=2))
    assert scratchqa.load(folder).model.settings.filters == 2
    assert len(contents(folder)) == 5
    assert contents(folder)["notes.txt"] == b"mine"


def test_a_users_files_are_spared_though_their_names_look_like_ours(folder):
    names = [f"{role}-20240101.json" for role in ("table", "words", "manifest", "state")]
    names += ["weights-0123456789abcdef.safetensors", ".lock"]
    for name in names:
        (folder / name).write_text("mine")
    settings = SMALL["ap-mpcnn"] | {"epochs": 2}
    scratchqa.train("ap-mpcnn", "sample", out=folder, settings=settings, overwrite=True)
    assert [(folder / name).read_text() for name in names] == ["mine"] * len(names)
    assert len(contents(folder)) == 4 + 5


@pytest.mark.parametrize("text", ['{"format": "layers-model", "files": {"a": "b"}}', "[]", "{", ""])
@pytest.mark.parametrize("flag", [{}, {"overwrite": True}, {"resume": True}])
def test_another_programs_model_json_is_never_replaced(tmp_path, text, flag):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match="not a model that scratchqa saved"):
        scratchqa.train("ap-mpcnn", "sample", out=tmp_path, **flag)
    assert contents(tmp_path) == {"model.json": text.encode()}


def test_the_files_of_a_save_that_failed_are_removed_by_the_next(folder, monkeypatch):
    trained, rename = train_small(seed=1), Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(
            Path, "replace", lambda a, b: 1 / 0 if b.name == "model.json" else rename(a, b)
        )
        with pytest.raises(ZeroDivisionError):
            ModelFolder(folder, overwrite=True).save(trained)
    assert len(contents(folder)) == 8
    ModelFolder(folder, overwrite=True).save(trained)
    assert len(contents(folder)) == 4


def test_a_save_that_fails_leaves_the_last_model_whole(folder, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = scratchqa.load(folder).score("a", ["b"])
    monkeypatch.setattr("safetensors.numpy.save_file", full_disk)
    with pytest.raises(InputError, match="No space left"):
        ModelFolder(folder, overwrite=True).save(train_small(seed=1))
    assert scratchqa.load(folder).score("a", ["b"]) == before


@pytest.mark.parametrize("kind", ["model", "table", "weights", "words"])
def test_a_file_cut_short_is_reported_as_damage(folder, kind):
    [path] = folder.glob(f"{kind}*")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="is damaged"):
        scratchqa.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        scratchqa.load(folder)


def test_a_folder_without_a_model_says_so(tmp_path):
    with pytest.raises(InputError, match="holds no saved model"):
        scratchqa.load(tmp_path)


@pytest.mark.parametrize("role", ["weights", "table", "words"])
def test_one_changed_bit_in_any_file_is_found(role, tmp_path):
    train_small(out=tmp_path)
    (path,) = tmp_path.glob(f"{role}-*")
    content = bytearray(path.read_bytes())
    content[-9] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"damaged.*{role}"):
        scratchqa.load(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"threshold": float("nan")},
        {"threshold": "high"},
        {"task": "rank"},
        {"history": []},
        {"format": 0},
    ],
)
def test_a_manifest_with_an_impossible_value_is_refused(change, tmp_path):
    train_small(out=tmp_path)
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="damaged"):
        scratchqa.load(tmp_path)


def test_nan_in_a_released_model_which_has_no_checksums_is_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/format-1/xnet", tmp_path / "model")
    (path,) = folder.glob("weights-*")
    path.write_bytes(path.read_bytes()[:-8] + b"\xff" * 8)
    with pytest.raises(InputError, match="NaN"):
        scratchqa.load(folder)


class WithFrozenWeights(Entailment):
    def __init__(self, width, rng, classes):
        super().__init__(width, rng, classes, hidden=4)
        self.base = Parameter(rng.standard_normal(250_000, np.float32), trainable=False)
        self.head = Chain(BatchNorm(8), self.head)  # not trainable either, but it changes


@pytest.mark.slow
def test_what_is_frozen_is_written_once_and_running_statistics_are_kept(tmp_path, monkeypatch):
    def counted(folder, role, arrays):
        written.append(sum(x.nbytes for x in arrays.values()) if role != "table" else 0)
        write(folder, role, arrays)

    written, write = [], ModelFolder._write_arrays
    monkeypatch.setattr(ModelFolder, "_write_arrays", counted)
    settings = {"epochs": 4, "patience": 4, "averaging": 2, "batch_size": 1}
    trained = scratchqa.train(WithFrozenWeights, coloured(90), out=tmp_path, settings=settings)
    assert trained.best.number > 1
    assert 1e6 < sum(written) < 2e6
    loaded = scratchqa.load(tmp_path, layers=[WithFrozenWeights]).model.weights()
    for name, parameter in trained.model.weights().items():
        np.testing.assert_array_equal(loaded[name].value, parameter.value)
