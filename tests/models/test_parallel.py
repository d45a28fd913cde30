"""One network on several threads: the same model, whoever wrote its layers."""

import threading
import tracemalloc
from collections import namedtuple
from copy import deepcopy

import numpy as np
import pytest

import scratchqa
from benchmarks.workloads import in_one_part
from scratchqa import ContractError, Layer, Parameter, assert_gradients
from scratchqa.layers import BatchNorm, Chain, Dropout, Linear, MeanPool
from scratchqa.models import SCORERS
from scratchqa.models.parallel import in_parts, predicted
from scratchqa.parameter import COPIES
from scratchqa.utils.nests import mapped, promoted
from tests.small import SMALL, train_small

every_model = pytest.mark.parametrize("name", SCORERS)


class Mine(Layer):
    """It has all that parts must not share: gradients, statistics, and a generator of its own."""

    def __init__(self, width, rng):
        self.noise = np.random.default_rng(7)
        self.head = Chain(MeanPool(), BatchNorm(width), Dropout(0.2, rng), Linear(width, 1, rng))

    def forward(self, context, candidate):
        scores, back = self.head(candidate)
        noise = self.noise.standard_normal(len(scores), np.float32) if self.training else 0
        return scores[:, 0] + noise, (back, context)

    def backward(self, saved, d_scores):
        back, context = saved
        return 0 * context, back(d_scores[:, None])


def in_small_parts(name):
    settings = {"part_words": 60, "epochs": 2}
    if name == "mine":
        return scratchqa.train(Mine, "sample", settings=settings)
    if name == "dual-entailment":  # a part has at least 40 pairs
        return train_small(name, "sample-repairs", batch_size=256, **settings)
    source = "sample-repairs" if name == "mt-hcnn" else None
    return train_small(
        name, "sample" if name == "xnet" else "sample-hire", source=source, **settings
    )


@pytest.mark.parametrize("name", [*SCORERS, "mine"])
@pytest.mark.slow
def test_a_seed_gives_the_same_model_on_any_number_of_threads(name, cores, monkeypatch):
    def counted(network, parts):
        most.append(len(parts))
        return in_parts(network, parts)

    most, found = [], []
    monkeypatch.setattr("scratchqa.models.parallel.in_parts", counted)
    for count in (1, 3):
        cores(count)
        found.append(in_small_parts(name))
    assert max(most) >= 4
    assert found[0].history == found[1].history
    for one, other in zip(*(trained.model.parameters().values() for trained in found)):
        np.testing.assert_array_equal(one.value, other.value)


@every_model
@pytest.mark.slow
def test_parts_give_the_loss_and_the_gradients_of_the_whole_batch(name, rng):
    model = in_small_parts(name).model  # in prediction mode, so that batch norm has no part in it
    for parameter in model.parameters().values():
        parameter.value = promoted(parameter.value)
    data, results = model.prepare(scratchqa.load_data("sample-hire").examples), []
    for one in (model, in_one_part(model)):
        step = mapped(promoted, one.steps(data, deepcopy(rng), 1)[0])
        loss, back = one(step)
        back(1.0)
        results.append(
            [len(step.parts), loss, *(p.grad for p in one.parameters().values() if p.trainable)]
        )
        one.zero_grad()
    (parts, *split), (fewer, *whole) = results
    assert parts > fewer
    for found, wanted in zip(split, whole, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-10)


class Parted(Layer):
    def __init__(self, network):
        self.network = network

    def forward(self, parts):
        return in_parts(self.network, parts.each)

    def backward(self, back, d_y):
        back(d_y)


def test_gradients_are_right_through_each_parts_own_statistics_and_masks(rng):
    network = Chain(Linear(3, 4, rng), Dropout(0.3, rng), BatchNorm(4), Linear(4, 2, rng))
    parts = namedtuple("Parts", "each")([rng.normal(size=(n, 3)) for n in (5, 4, 6)])
    assert_gradients(Parted(network), parts)


def test_batch_norm_sees_each_part_alone_and_remembers_the_mean_of_the_parts(rng):
    layer, parts = BatchNorm(2), [rng.normal(mean, size=(6, 2)) for mean in (0, 10)]
    alone = [deepcopy(layer) for _ in parts]
    wanted = np.concatenate([own(x)[0] for own, x in zip(alone, parts)])
    np.testing.assert_allclose(in_parts(layer, parts)[0], wanted)
    for name in ("mean", "variance"):
        mean = np.mean([getattr(own, name).value for own in alone], axis=0)
        np.testing.assert_allclose(getattr(layer, name).value, mean, rtol=1e-6)


def test_a_frozen_parameter_stays_exactly_as_it_is(rng):
    layer = Linear(2, 2, rng)
    layer.mask = Parameter(np.array([0.1, -np.inf], np.float32), trainable=False)
    layer.forward = lambda x: (x + layer.mask.value, x)
    in_parts(layer, [np.ones((1, 2))] * 3)
    np.testing.assert_array_equal(layer.mask.value, np.float32([0.1, -np.inf]))


def test_parts_draw_different_masks_and_the_layer_gets_its_generator_back(rng):
    layer = Dropout(0.5, rng)
    first, second = np.split(in_parts(layer, [np.ones((1, 99))] * 2)[0], 2)
    assert (first != second).any()
    assert layer.rng is rng


def test_a_learners_layer_is_itself_run_by_every_thread(cores):
    class Tanh(scratchqa.layers.Tanh):
        def forward(self, x):
            if COPIES.get() is not None:  # which is so in a part of a training batch
                both.wait()
                seen.add(self)
            return super().forward(x)

    seen, both = set(), threading.Barrier(2, timeout=60)
    cores(2)
    trained = train_small(layers=[Tanh], part_words=200)
    assert seen == {trained.model.network.head.steps[1]}


def test_prediction_keeps_nothing_for_backward(rng):
    [(_, back)] = predicted(Linear(2, 2, rng), [np.ones((1, 2))])
    with pytest.raises(ContractError, match="in prediction"):
        back(np.ones((1, 2)))


def test_the_arrays_of_a_prediction_do_not_grow_with_the_number_of_blocks():
    def peak(blocks):
        sizes = SMALL["transformer"] | {"blocks": blocks, "hidden": 256, "epochs": 1}
        few = scratchqa.Dataset("few", scratchqa.load_data("sample").examples[:8])
        model = scratchqa.train("transformer", few, dev=few, settings=sizes).model
        data = model.prepare(few.examples)
        tracemalloc.start()
        model.scores(data)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(12) < 1.2 * peak(2)
