"""The code for a GPU: on the stand-in anywhere, and with `pytest -m gpu` on a real one."""

import sys
from unittest.mock import Mock

import numpy as np
import pytest

import scratchqa
from benchmarks.workloads import SAMPLE, Workload
from scratchqa import InputError, Parameter, Ragged
from scratchqa.backend import to_device
from scratchqa.data.named.bundled import NOTES
from scratchqa.functions import scatter_sum
from scratchqa.gradcheck import check_class
from scratchqa.layers import Dropout
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS
from scratchqa.models.probe import probe_of
from scratchqa.optim import Adam
from scratchqa.training.loop import train_step
from scratchqa.utils.nests import arrays, moved
from tests import stand_in as imitation
from tests.small import DATA, SMALL

CLASSES = library_layers() | MODELS


@pytest.mark.parametrize(
    "name", [*library_layers(), *(pytest.param(name, marks=pytest.mark.slow) for name in MODELS)]
)
def test_gradients_check_on_the_device(name, device):
    report = check_class(CLASSES[name], examples=1, device=device)
    assert report.ok, report


@pytest.mark.parametrize("name", MODELS)
def test_a_training_step_reads_back_only_its_loss(name, stand_in):
    for seed in range(6):
        model, (batch,) = MODELS[name].example(np.random.default_rng(seed))
        optimizer = model.to("cuda").optimizer()
        imitation.transfers.clear()
        train_step(model, optimizer, moved(batch, "cuda"))
        assert imitation.transfers["reads"] == 1


@pytest.mark.parametrize("name", SAMPLE)
def test_a_training_step_makes_few_uploads_and_stays_in_float32(name, stand_in):
    most = 1 + 4 * 7 if name == "mt-hcnn" else 5  # it runs a matcher four times, on seven each
    workload = Workload.load(name, sample=True)
    model = workload.model(**SMALL[name])
    batches, optimizer = workload.steps(model.to("cuda"), 2), model.optimizer()
    for batch in batches:
        imitation.transfers.clear()
        train_step(model, optimizer, moved(batch, "cuda"))
        assert 1 <= imitation.transfers["uploads"] <= most
        assert not imitation.transfers["float64"]


def some_scores(trained, data):
    if trained.model.name in DATA:  # softmax ignores a shift, so rounding alone trains that
        logits = np.array(probe_of(trained.model).scores)
        return logits - logits.mean(axis=0 if trained.model.name == "reader" else 1)
    return np.concatenate(list(trained.predict(scratchqa.load_data(data, "test").examples[:5])))


@pytest.mark.parametrize("name", MODELS)
def test_without_dropout_both_devices_give_one_model_which_loads_on_each(name, device, tmp_path):
    pytest.importorskip("safetensors", reason="needs safetensors to save a model")
    data, source = ("sample-hire", "sample-repairs") if name == "mt-hcnn" else ("sample", None)
    data, scores = DATA.get(name, data), []
    for here, there in (("cpu", device), (device, "cpu")):
        still = {key: 0 for key in vars(MODELS[name].settings_from({})) if "dropout" in key}
        options = {"settings": SMALL[name] | still, "source": source, "out": tmp_path / here}
        trained = scratchqa.train(name, data, device=here, **options)
        loaded = scratchqa.load(tmp_path / here, device=there)
        assert (trained.model.device, loaded.model.device) == (here, there)
        scores += [some_scores(model, data) for model in (trained, loaded)]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 3, atol=5e-3)


def test_a_repeated_row_is_clipped_and_moved_once(device):
    tables = [Parameter(to_device(np.ones((4, 2)), d), sparse=True) for d in ("cpu", device)]
    for table, place in zip(tables, ("cpu", device)):
        optimizer = Adam([table], clip=0.1, weight_decay=0.05)
        table.add_rows(*moved((np.array([1, 3, 1]), -np.ones((3, 2))), place))
        optimizer.step()
    np.testing.assert_allclose(to_device(tables[1].value, "cpu"), tables[0].value, atol=1e-12)


def test_every_command_that_computes_takes_the_device(cli, answering_models, stand_in, tmp_path):
    small = [f"--set={key}={value}" for key, value in SMALL["xnet"].items()]
    for command in (
        ["train", "xnet", "--data", "sample", "--out", tmp_path, *small],
        ["evaluate", tmp_path, "--data", "sample"],
        ["predict", tmp_path, "--data", "sample"],
        ["check", "Linear"],
        ["ask", NOTES, "When?", *(f"--{stage}={path}" for stage, path in answering_models.items())],
    ):
        imitation.transfers.clear()
        assert cli(*command, "--device", "cuda")[0] == 0
        assert imitation.transfers["uploads"]


@pytest.mark.parametrize(
    ("status", "driver", "remedy"),
    [
        (35, 0, "no NVIDIA driver.*install its driver"),
        (35, 11080, "CUDA 11, which is too old.*Update the driver"),
        (100, 12090, "finds no GPU.*CUDA_VISIBLE_DEVICES"),
        (803, 12090, "cannot start .error 803"),
    ],
)
def test_each_reason_for_having_no_gpu_has_its_own_remedy(status, driver, remedy, stand_in):
    stand_in.cuda.runtime.getDeviceCount = Mock(side_effect=imitation.CUDARuntimeError(status))
    stand_in.cuda.runtime.driverGetVersion = lambda: driver
    with pytest.raises(InputError, match=remedy):
        to_device(np.ones(1), "cuda")


def test_a_missing_toolkit_a_missing_cupy_and_a_broken_one_are_told_apart(
    stand_in, monkeypatch, tmp_path
):
    stand_in.tanh = Mock(side_effect=RuntimeError("CuPy failed to load libnvrtc.so.12"))
    with pytest.raises(InputError, match=r"CUDA toolkit.*libnvrtc.*\[ctk\]"):
        scratchqa.train("xnet", "sample", device="cuda")
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(InputError, match=r"needs CuPy.*cupy-cuda12x\[ctk\]"):
        scratchqa.train("xnet", "sample", device="cuda")
    (tmp_path / "cupy.py").write_text("import a_part_of_cupy")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy")
    with pytest.raises(InputError, match=r"is installed, but.*a_part_of_cupy"):
        to_device(np.ones(1), "cuda")


def test_the_maxima_of_float64_are_exact_on_the_device(device, rng):
    x = Ragged(1e12 * rng.normal(size=(5, 3)), [2, 0, 3])
    np.testing.assert_array_equal(moved(x, device).maxima().get(), x.maxima(), strict=True)


def test_all_dropout_masks_come_from_one_device_generator(stand_in, rng):
    imitation.transfers.clear()
    masks = [Dropout(0.5, rng)(to_device(np.ones(99), "cuda"))[0].get() for _ in range(3)]
    assert len(np.unique(masks, axis=0)) == 3
    assert imitation.transfers["generators"] == 1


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
    stand_in.lib.stride_tricks.sliding_window_view(x, 1)
    assert imitation.transfers["reads"] == 6


def test_the_stand_in_adds_in_no_fixed_order(stand_in):
    rows = stand_in.asarray(np.random.default_rng(0).normal(size=(99, 1)))
    assert len({scatter_sum(rows, np.zeros(99, int), 1).item() for _ in range(9)}) > 1


def test_a_batch_goes_up_in_one_transfer_and_dropout_needs_none(stand_in):
    batch = np.array([True]), Ragged(np.eye(3, dtype=np.float32)[::-1], [1, 2]), np.arange(0), 2.0
    imitation.transfers.clear()
    there = moved(batch, "cuda")
    masks = [Dropout(0.5, np.random.default_rng(s))(stand_in.ones(99))[0] for s in (0, 0, 1)]
    assert imitation.transfers["uploads"] == 1
    for (_, sent), (_, arrived) in zip(arrays(batch), arrays(there), strict=True):
        np.testing.assert_array_equal(arrived.get(), sent, strict=True)
    assert [np.array_equal(mask.get(), masks[0].get()) for mask in masks] == [True, True, False]


@pytest.mark.gpu
def test_the_stand_in_offers_nothing_that_cupy_lacks():
    cupy = pytest.importorskip("cupy", reason="needs CuPy")
    assert all(hasattr(cupy, name) for name in vars(imitation.imitation()))
    assert all(hasattr(cupy.ndarray, name) for name in imitation.METHODS.split())
