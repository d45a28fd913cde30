"""Every layer, four ways: its gradient, its meaning, its invariants, and a planted mistake."""

import copy
import importlib
import pkgutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scratchqa
from scratchqa import InputError, Ragged, assert_gradients
from scratchqa.backend import device_of
from scratchqa.gradcheck import check_class
from scratchqa.gradcheck.strategies import examples
from scratchqa.layers import Dropout
from scratchqa.layers.library import layers_defined_in, library_layers
from scratchqa.models import MODELS
from scratchqa.utils import nests
from scratchqa.utils.nests import flattened, is_data, is_float, mapped, moved
from tests.layers.equations import EQUATIONS
from tests.layers.mistakes import with_mistake

LAYERS = library_layers()
LOSSES = {"Hinge", "TripletLoss", "CrossEntropy", "BinaryCrossEntropy", "ListwiseCrossEntropy"}
LOSSES |= {"SquaredError", "NegativeEntropy", "ContrastiveLoss", "SpanLoss"}
# The first input of these serves a whole batch.
SHARE_FIRST_INPUT = {"Gather", "SentenceEncoder", "FusedSentenceEncoder"}
SHARE_FIRST_INPUT |= {"FusedPairEncoder", "FusedWordGrid"}
WHOLE_BLOCKS = {
    "TransformerBlock",
    "DecoderBlock",
    "GroupedQueryAttention",
}  # slow to check, and made of checked parts

every_layer = pytest.mark.parametrize("name", LAYERS)
seeds = st.integers(0, 2**32)


def arrays(nest):
    return [x for _, x in nests.arrays(nest)]


def case(name, seed, dtype=np.float64):
    """An example of the layer in one float type, with no parameter left at zero."""
    rng = np.random.default_rng(seed)
    layer, inputs = LAYERS[name].example(rng)
    for parameter in layer.parameters().values():
        parameter.value = (parameter.value + rng.uniform(0, 0.3, parameter.value.shape)).astype(
            dtype
        )
    return layer, mapped(lambda x: x.astype(dtype) if x.dtype.kind == "f" else x, inputs)


def noise_like(output):
    rng = np.random.default_rng(0)
    return mapped(lambda y: rng.normal(size=y.shape).astype(y.dtype), output)


def gradients(layer):
    return [p.grad.copy() for p in layer.parameters().values() if p.trainable]


def assert_same(found, wanted):
    if isinstance(found, tuple | Ragged):
        assert len(found) == len(wanted)
        for part, wanted_part in zip(found, wanted):
            assert_same(part, wanted_part)
    else:
        assert found.shape == np.shape(wanted)
        np.testing.assert_allclose(found, wanted, atol=1e-10)


def test_no_layer_in_the_package_escapes_the_gradient_property_tests():
    modules = pkgutil.walk_packages(scratchqa.__path__, "scratchqa.")
    names = [module.name for module in modules if module.name != "scratchqa.__main__"]
    defined = {cls for name in names for cls in layers_defined_in(importlib.import_module(name))}
    tools = ("scratchqa.gradcheck", "scratchqa.course")  # exercises are checked in tests/course
    aside = {cls for cls in defined if cls.__module__.startswith(tools)}
    models = [
        MODELS[name].example(np.random.default_rng(n))[0] for name in MODELS for n in range(20)
    ]
    inside = {type(layer) for model in models for layer in model.sublayers().values()}
    bases = {base for model in MODELS.values() for base in model.__mro__}
    own = {cls for cls in defined if ".custom." in cls.__module__}  # in test_custom.py
    assert defined - aside - bases - own - inside <= set(LAYERS.values())


@every_layer
def test_backward_is_the_derivative_of_forward(name):
    @settings(max_examples=5 if name in WHOLE_BLOCKS else 20)
    @given(examples(LAYERS[name]))
    def holds(example):
        layer, inputs = example
        assert_gradients(layer, *inputs)

    holds()


@every_layer
@given(seed=seeds)
def test_forward_equals_a_loop_over_the_equation(name, seed):
    layer, inputs = case(name, seed)
    assert_same(layer.eval()(*inputs)[0], EQUATIONS[name](layer, *inputs))


@pytest.mark.parametrize("name", [n for n in LAYERS if n not in LOSSES])
@given(seed=seeds)
def test_a_result_does_not_depend_on_its_batch_mates(name, seed):
    def only(data, index):
        if hasattr(data, "scales"):
            scales = data.ids.like(data.scales)[index]
            return data._replace(ids=only(data.ids, index), scales=scales)
        if isinstance(data, tuple):
            return tuple(only(item, index) for item in data)
        return data.take(np.array([index])) if isinstance(data, Ragged) else data[index : index + 1]

    layer, inputs = case(name, seed)
    shared = int(name in SHARE_FIRST_INPUT)
    together, _ = layer.eval()(*inputs)
    for index in range(len(together[0] if isinstance(together, tuple) else together)):
        alone, _ = layer(*inputs[:shared], *only(inputs[shared:], index))
        assert_same(alone, only(together, index))


@every_layer
@given(seed=seeds)
def test_two_calls_add_their_gradients_and_change_neither_inputs_nor_upstream(name, seed):
    layer, inputs = case(name, seed)
    layer.eval()
    (output, back_first), (_, back_second) = layer(*inputs), layer(*inputs)
    upstream = noise_like(output)
    back_second(upstream)
    once = gradients(layer)
    back_first(upstream)
    for twice, single in zip(gradients(layer), once):
        assert_same(twice, 2 * single)
    untouched = (case(name, seed)[1], noise_like(output))
    for found, wanted in zip(arrays((inputs, upstream)), arrays(untouched)):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("name", [name for name in LAYERS if gradients(case(name, 0)[0])])
def test_a_frozen_weight_gets_no_gradient_and_changes_no_other(name):
    def results(frozen):
        layer, inputs = case(name, 0)
        for path in frozen:
            layer.parameters()[path].trainable = False
        output, back = layer(*inputs)
        d_inputs = flattened(back(noise_like(output)))
        return {"inputs": d_inputs} | {path: p.grad for path, p in layer.parameters().items()}

    wanted = results(frozen=[])
    paths = list(wanted)[1:]
    for frozen in (paths, *([path] for path in paths)):
        np.testing.assert_equal(results(frozen), wanted | {p: 0 * wanted[p] for p in frozen})


@every_layer
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_float_type_is_kept(name, dtype):
    for seed in range(5):
        layer, inputs = case(name, seed, dtype)
        output, back = layer(*inputs)
        results = [*arrays((output, back(noise_like(output)))), *gradients(layer)]
        assert {result.dtype for result in results} == {np.dtype(dtype)}


@every_layer
def test_the_device_is_kept_and_changes_no_result(name, device):
    for seed in range(5):
        layer, inputs = case(name, seed)
        if any(isinstance(x, Dropout) for x in (layer, *layer.sublayers().values())):
            layer.eval()  # each device draws masks of its own
        twin = copy.deepcopy(layer).to(device)
        (output, back), (twin_output, twin_back) = layer(*inputs), twin(*moved(inputs, device))
        upstream = noise_like(output)
        wanted = (output, back(upstream), *gradients(layer))
        found = (twin_output, twin_back(moved(upstream, device)), *gradients(twin))
        assert {device_of(array) for array in arrays(found)} == {device}
        for result, wanted_result in zip(arrays(moved(found, "cpu")), arrays(wanted)):
            assert_same(result, wanted_result)


@every_layer
def test_a_planted_mistake_is_caught(name):
    report = check_class(with_mistake(LAYERS[name]))
    assert report.findings
    assert "Error" not in str(report).replace(
        name, ""
    )  # found by comparing gradients, and not by a crash


@pytest.mark.parametrize("name", [name for name in LAYERS if not name.startswith("Fused")])
@pytest.mark.parametrize("whole_upstream", [False, True])
def test_whole_numbers_give_what_the_same_floats_give(name, whole_upstream):
    def whole(x):
        return np.rint(3 * x).astype(int)

    def results(layer, inputs, upstream_type):
        output, back = (layer := copy.deepcopy(layer))(*inputs)
        upstream = noise_like(mapped(lambda y: 1.0 * y, output))
        if whole_upstream:
            upstream = mapped(lambda d: whole(d).astype(upstream_type), upstream)
        return arrays(output), arrays((back(upstream), *gradients(layer)))

    for seed in range(3):
        layer, inputs = case(name, seed)
        floats = [n for n, x in enumerate(inputs) if flattened(x).size]
        for chosen in [floats, *([n] for n in floats)]:
            integers = [mapped(whole, x) if n in chosen else x for n, x in enumerate(inputs)]
            same = [1.0 * x if n in chosen else x for n, x in enumerate(integers)]
            (y, d), (wanted_y, wanted_d) = (
                results(layer, integers, int),
                results(layer, same, float),
            )
            assert name in ("Gather", "ZeroPad") or all(map(is_float, y))  # those only move rows
            for found, wanted in zip(y + d, wanted_y + wanted_d, strict=True):
                np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


@every_layer
def test_an_empty_batch_gives_an_empty_result_or_a_loss_refuses_it(name):
    layer, inputs = case(name, 0)
    rows = 0 if is_data(inputs[-1]) else len(inputs[-1])

    def emptied(x):
        if is_data(x):
            return x._replace(ids=emptied(x.ids), scales=x.scales[:0])
        return x.take(np.arange(0)) if isinstance(x, Ragged) else x[:0]

    empty = [
        emptied(x) if is_data(x) or len(x) == rows or "losses" in layer.__module__ else x
        for x in inputs
    ]
    if "losses" in layer.__module__:
        with pytest.raises(InputError, match="empty"):
            layer(*empty)
        return
    output, back = layer(*empty)
    back(output)
    assert not flattened(output).size
    assert not flattened(gradients(layer)).any()
    assert np.isfinite(flattened([p.value for p in layer.parameters().values()])).all()
