from copy import deepcopy
from functools import partial

import numpy as np
import pytest

from scratchqa import InputError, Parameter
from scratchqa.optim import SGD, Adam, AdamW, warm_up_and_decay


@pytest.mark.parametrize("clip", [None, 0.5])
@pytest.mark.parametrize("weight_decay", [0, 0.1])
@pytest.mark.parametrize(
    ("kind", "options"), [(SGD, {}), (SGD, {"momentum": 0.9}), (Adam, {}), (AdamW, {})]
)
def test_ten_steps_match_pytorch(torch, rng, kind, options, weight_decay, clip):
    ours = [Parameter(rng.normal(size=shape)) for shape in [(3, 2), (4,), ()]]
    theirs = [torch.tensor(parameter.value) for parameter in ours]
    optimizer = kind(ours, 0.1, weight_decay=weight_decay, clip=clip, **options)
    oracle = getattr(torch.optim, kind.__name__)(theirs, 0.1, weight_decay=weight_decay, **options)
    for _ in range(10):
        for parameter, tensor in zip(ours, theirs):
            parameter.grad += rng.normal(size=parameter.value.shape)
            tensor.grad = torch.tensor(parameter.grad)
        torch.nn.utils.clip_grad_norm_(theirs, clip or np.inf)
        optimizer.step()
        oracle.step()
    for parameter, tensor in zip(ours, theirs):
        np.testing.assert_allclose(parameter.value, tensor.numpy(), atol=1e-6)


def test_momentum_carries_on_after_the_gradient_is_used_up():
    weight = Parameter([0.0])
    optimizer = SGD([weight], 1.0, momentum=0.5)
    weight.grad += 4
    optimizer.step()
    optimizer.step()
    assert weight.value == -6


def test_clipping_scales_all_gradients_by_one_factor():
    a, b = Parameter([0.0]), Parameter([0.0])
    a.grad += 30
    b.grad += 40
    SGD({"a": a, "b": b}, 1.0, clip=5).step()
    assert (a.value, b.value) == (-3, -4)


@pytest.mark.parametrize(("kind", "options"), [(SGD, {"momentum": 0.9}), (Adam, {})])
def test_sparse_rows_move_as_dense_ones_and_the_others_not_at_all(rng, kind, options):
    start, ids = rng.normal(size=(4, 2)), np.array([2, 0, 2])
    sparse, dense = Parameter(start.copy(), sparse=True), Parameter(start.copy())
    frozen = Parameter(start.copy(), trainable=False)
    optimizer = kind([sparse, dense, frozen], 0.1, weight_decay=0.1, **options)
    for d_rows in rng.normal(size=(3, 3, 2)):
        sparse.add_rows(ids, d_rows)
        dense.add_rows(ids, d_rows)
        optimizer.step()
    np.testing.assert_allclose(sparse.value[ids], dense.value[ids])
    assert (sparse.value[[1, 3]] == start[[1, 3]]).all()
    assert (dense.value != start).all()
    assert (frozen.value == start).all()


def test_the_rate_rises_to_its_peak_and_then_falls_to_zero():
    shares = [warm_up_and_decay(progress, 0.2) for progress in (0, 0.1, 0.2, 0.6, 1)]
    assert shares == pytest.approx([0, 0.5, 1, 0.5, 0])
    assert warm_up_and_decay(0, warm_up=0) == 1


@pytest.mark.parametrize("kind", [partial(SGD, momentum=0.9), Adam, AdamW])
def test_an_optimiser_that_loads_a_saved_state_goes_on_as_the_first_does(kind, rng, tmp_path):
    def stepped(optimizer, seed):
        dense, table = optimizer.parameters.values()
        dense.grad += np.random.default_rng(seed).normal(size=3)
        table.add_rows(np.array([seed, 4]), np.ones((2, 2)))
        optimizer.step()
        return np.concatenate([dense.value, table.value.ravel()])

    parameters = [Parameter(rng.normal(size=3)), Parameter(rng.normal(size=(5, 2)), sparse=True)]
    first = kind(parameters, 0.1)
    stepped(first, 0)
    first.learning_rate = 0.03
    first.save(tmp_path / "state")
    loaded, fresh = kind(deepcopy(parameters), 0.1), kind(deepcopy(parameters), 0.03)
    wanted = stepped(first, 1)
    np.testing.assert_array_equal(stepped(loaded.load(tmp_path / "state"), 1), wanted)
    assert not np.allclose(stepped(fresh, 1), wanted)


def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(tmp_path):
    saved = Adam({"w": Parameter(np.ones(2))})
    saved.step()
    saved.save(tmp_path / "state")
    for other in Adam({"w": Parameter(np.ones(3))}), SGD({"w": Parameter(np.ones(2))}, 0.1):
        with pytest.raises(InputError, match=r"does not fit.*m\.w"):
            other.load(tmp_path / "state")
        assert other.steps == 0
