"""The code for a GPU: on the stand-in anywhere, and with `pytest -m gpu` on a real one."""

import sys

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError, Parameter
from scratchqa.backend import to_device
from scratchqa.gradcheck import check_class
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS
from scratchqa.nests import moved
from scratchqa.optim import Adam
from scratchqa.training.loop import optimizer_for, step
from tests import stand_in as imitation
from tests.small import SMALL

CLASSES = library_layers() | MODELS


@pytest.mark.parametrize("name", CLASSES)
def test_gradients_check_on_the_device(name, device):
    report = check_class(CLASSES[name], examples=1, device=device)
    assert report.ok, report


@pytest.mark.parametrize("name", MODELS)
def test_a_training_step_reads_back_only_its_loss(name, stand_in):
    for seed in range(6):
        model, (batch,) = MODELS[name].example(np.random.default_rng(seed))
        optimizer = optimizer_for(model.to("cuda"))
        imitation.transfers.clear()
        step(model, optimizer, moved(batch, "cuda"))
        assert imitation.transfers["reads"] == 1


@pytest.mark.parametrize("name", MODELS)
def test_one_seed_gives_one_model_on_both_devices_and_it_loads_on_the_other(name, device, tmp_path):
    pytest.importorskip("safetensors", reason="needs safetensors to save a model")
    data, source = ("sample-hire", "sample-repairs") if name == "mt-hcnn" else ("sample", None)
    test, scores = scratchqa.load_data(data, "test").examples[:5], []
    for here, there in (("cpu", device), (device, "cpu")):
        options = {"settings": SMALL[name], "source": source, "out": tmp_path / here}
        trained = scratchqa.train(name, data, device=here, **options)
        loaded = scratchqa.load(tmp_path / here, device=there)
        assert (trained.model.device, loaded.model.device) == (here, there)
        scores += [np.concatenate(list(model.predict(test))) for model in (trained, loaded)]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 3, atol=5e-3)


def test_a_repeated_row_is_clipped_and_moved_once(device):
    tables = [Parameter(to_device(np.ones((4, 2)), d), sparse=True) for d in ("cpu", device)]
    for table, place in zip(tables, ("cpu", device)):
        optimizer = Adam([table], clip=0.1, weight_decay=0.05)
        table.add_rows(*moved((np.array([1, 3, 1]), -np.ones((3, 2))), place))
        optimizer.step()
    np.testing.assert_allclose(to_device(tables[1].value, "cpu"), tables[0].value, atol=1e-12)


def test_every_command_that_computes_takes_the_device(cli, stand_in, tmp_path):
    small = [f"--set={key}={value}" for key, value in SMALL["xnet"].items()]
    for command in (
        ["train", "xnet", "--data", "sample", "--out", tmp_path, *small],
        ["evaluate", tmp_path, "--data", "sample"],
        ["predict", tmp_path, "--data", "sample"],
        ["check", "Linear"],
    ):
        imitation.transfers.clear()
        assert cli(*command, "--device", "cuda")[0] == 0
        assert imitation.transfers["uploads"]


def test_a_missing_cupy_or_gpu_is_an_error_that_says_what_to_do(stand_in, monkeypatch):
    stand_in.cuda.is_available = lambda: False
    with pytest.raises(InputError, match="finds no GPU"):
        scratchqa.train("xnet", "sample", device="cuda")
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(InputError, match="pip install cupy-cuda12x"):
        scratchqa.train("xnet", "sample", device="cuda")


@pytest.mark.parametrize(
    "mixing", [np.asarray, np.tanh, lambda x: np.ones(2) + x, lambda x: x[np.arange(2)]]
)
def test_the_stand_in_refuses_numpy(stand_in, mixing):
    with pytest.raises(TypeError):
        mixing(stand_in.ones(2))


def test_the_stand_in_counts_each_wait(stand_in):
    x = stand_in.ones(2)
    imitation.transfers.clear()
    _ = x[x > 0], float(x.sum()), bool(x.any()), x.get(), stand_in.unique(x), x * 2
    assert imitation.transfers["reads"] == 5


@pytest.mark.gpu
def test_the_stand_in_offers_nothing_that_cupy_lacks():
    cupy = pytest.importorskip("cupy", reason="needs CuPy")
    assert all(hasattr(cupy, name) for name in vars(imitation.imitation()))
    assert all(hasattr(cupy.ndarray, name) for name in imitation.METHODS.split())
