import sys
from copy import deepcopy

import numpy as np
import pytest

from scratchqa import ContractError, InputError, Layer, Parameter
from scratchqa.layers import Dropout, Linear
from scratchqa.optim import Adam


class Nest(Layer):
    def __init__(self, rng):
        self.scale = Parameter(np.ones(2))
        self.steps = [Linear(2, 2, rng), {"noise": Dropout(0.5, rng)}]
        self.again = self.steps[0]


def test_parameters_are_found_in_attributes_and_shared_ones_once(rng):
    assert list(Nest(rng).parameters()) == ["scale", "steps.0.weight", "steps.0.bias"]


def test_train_and_eval_reach_every_sublayer(rng):
    nest = Nest(rng)
    dropout = nest.steps[1]["noise"]
    assert dropout.training
    assert not nest.eval().training
    assert not dropout.training
    nest.train()
    assert dropout.training


def test_an_output_of_two_rows_is_not_taken_for_a_pair():
    class Forgetful(Layer):
        def forward(self, x):
            return x

    with pytest.raises(ContractError, match=r"Forgetful\.forward must return a pair"):
        Forgetful()(np.ones((2, 3)))


def test_a_frozen_parameter_has_no_gradient():
    frozen = Parameter(np.ones(2), trainable=False)
    frozen.grad += 1
    frozen.add_rows(np.array([0]), np.ones(1))
    assert frozen.grad.tolist() == [0, 0]


def test_a_weight_that_is_frozen_during_training_stops_moving(rng):
    layer = Linear(2, 2, rng)
    optimizer, moved = Adam(layer, weight_decay=0.1, clip=1), []
    for trainable in (True, False):
        layer.weight.trainable = trainable
        before = deepcopy(layer)
        y, back = layer(np.ones((1, 2)))
        back(y)
        optimizer.step()
        moved.append((layer.weight.value != before.weight.value).any())
        assert (layer.bias.value != before.bias.value).all()
    assert moved == [True, False]


def test_whole_numbers_cannot_be_trained():
    with pytest.raises(ContractError, match="holds floats"):
        Parameter([1, 2])


def test_a_sparse_gradient_has_its_rows_however_they_were_added():
    table = Parameter(np.zeros((5, 1)), sparse=True)
    table.add_rows(np.array([3, 1, 3]), np.ones((3, 1)))
    assert [part.tolist() for part in table.take_grad()] == [[1, 3], [[1], [2]]]

    table.add_rows(np.array([0]), np.ones((1, 1)))
    table.grad[4] += 7
    assert [part.tolist() for part in table.take_grad()] == [[0, 4], [[1], [7]]]
    assert not table.grad.any()


def test_a_missing_gpu_says_what_to_install(rng, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(InputError, match=r'pip install "cupy-cuda12x\[ctk\]"'):
        Linear(1, 1, rng).to("cuda")


def test_a_layer_saves_to_one_file_and_another_loads_it(rng, tmp_path):
    first, second = Nest(rng), Nest(rng)
    first.count = Parameter(np.float32(3), trainable=False)
    second.count = Parameter(np.float32(0), trainable=False)
    first.save(tmp_path / "nest.safetensors")
    assert second.load(tmp_path / "nest.safetensors") is second
    assert len(list(tmp_path.iterdir())) == 1
    for name, parameter in first.parameters().items():
        np.testing.assert_array_equal(second.parameters()[name].value, parameter.value, strict=True)


def test_a_file_that_does_not_fit_changes_nothing(rng, tmp_path):
    Linear(2, 3, rng).save(tmp_path / "file")
    layer = Linear(2, 4, rng)
    with pytest.raises(InputError, match=r"weight is \(2, 3\) in the file, but \(2, 4\)"):
        layer.load(tmp_path / "file")
    with pytest.raises(InputError, match="Cannot read"):
        layer.load(tmp_path / "missing")
    assert layer.weight.value.shape == (2, 4)
