"""What holds for every model that scores candidates, on every task."""

import copy
import inspect
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scratchqa
from scratchqa import Dataset, Example, assert_gradients
from scratchqa.gradcheck.strategies import examples
from scratchqa.layers import Dropout
from scratchqa.models import MODELS, SCORERS
from scratchqa.utils.nests import moved
from tests.small import SAMPLES, SMALL, train_small

every_model = pytest.mark.parametrize("name", SCORERS)
WORDS = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]


@pytest.mark.parametrize("name", MODELS)
def test_backward_is_the_derivative_of_the_loss(name):
    assert scratchqa.gradcheck.check_class(MODELS[name], examples=1, seed=1).ok


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_it_is_so_for_any_sizes_and_task(name, data):
    model, (batch,) = data.draw(examples(MODELS[name]))
    assert_gradients(model, batch)


@every_model
@pytest.mark.parametrize("sample", SAMPLES)
def test_every_model_trains_on_every_task_and_is_the_same_once_saved(name, sample, tmp_path):
    trained = train_small(name, sample, out=tmp_path, epochs=6, patience=6)
    assert trained.history[-1].loss < trained.history[0].loss
    test = scratchqa.load_data(sample, "test").examples
    scores = list(trained.predict(test))
    assert [len(row) for row in scores] == [len(example.candidates) for example in test]
    assert list(scratchqa.load(tmp_path).predict(test)) == scores


def cued(rng, count, candidates):
    """A candidate is right if it has the word "yes" among its others."""
    examples = []
    for _ in range(count):
        labels = rng.permutation(max(candidates, 2))[:candidates] == 0
        texts = [rng.permutation([*rng.choice(WORDS, 2), "yes" if y else "no"]) for y in labels]
        examples.append(Example(" ".join(rng.choice(WORDS, 3)), list(map(" ".join, texts)), labels))
    return Dataset("cued", examples, vectors="random")


@every_model
@pytest.mark.parametrize(("candidates", "metric"), [(4, "P@1"), (1, "AUC")])
def test_every_model_learns_a_rule_that_holds_on_new_examples(name, candidates, metric, rng):
    train, dev, test = (cued(rng, count, candidates) for count in (200, 40, 100))
    trained = train_small(name, train, dev=dev, epochs=5, batch_size=8, learning_rate=0.01)
    figures = scratchqa.evaluate(trained, test).metrics
    assert figures.pop("model")[metric] > 0.9
    assert all(baseline[metric] < 0.65 for baseline in figures.values())


@every_model
def test_an_example_scores_the_same_alone_as_among_others(name):
    trained = train_small(name)
    test = scratchqa.load_data("sample", "test").examples[:5]
    for example, scores in zip(test, trained.predict(test)):
        assert trained.score(example.context, example.candidates) == pytest.approx(scores, abs=1e-5)


@every_model
def test_empty_texts_get_finite_scores(name):
    odd = [Example("", ["a", ""]), Example("a", []), Example([], [""]), Example("a", ["a"])]
    trained = train_small(name)
    for examples_at_once in (odd, *([example] for example in odd)):
        for example, scores in zip(examples_at_once, trained.predict(examples_at_once)):
            assert len(scores) == len(example.candidates)
            assert np.isfinite(scores).all()


@every_model
def test_the_plain_layers_train_to_the_same_model_as_the_fused_ones(name):
    fused, plain = train_small(name), train_small(name, fused=False)
    assert not any(hasattr(layer, "replaces") for layer in plain.model.sublayers().values())
    assert plain.history[0].loss == pytest.approx(fused.history[0].loss, rel=1e-3)
    assert plain.model.parameters().keys() == fused.model.parameters().keys()


@pytest.mark.parametrize("name", MODELS)
def test_a_network_is_one_short_file_on_plain_layers(name):
    source = inspect.getsource(
        inspect.getmodule(MODELS[name].example(np.random.default_rng(0))[0].network)
    )
    assert len(source.splitlines()) <= 210
    assert not re.search(r"Fused|replacement|Corpus|targets|models\.features", source)


@pytest.mark.parametrize("name", MODELS)
def test_training_keeps_float32(name):
    parameters = train_small(name).model.parameters().values()
    assert {parameter.value.dtype for parameter in parameters} == {np.dtype(np.float32)}


@every_model
def test_every_preset_is_valid_and_can_be_changed(name):
    for preset, own in SCORERS[name].presets.items():
        assert (own == SCORERS[name].settings_from({})) == (preset == "default")
        wanted = own.changed(SMALL[name]).given_source(False)
        assert preset == "default" or train_small(name, preset=preset).model.settings == wanted


def test_a_run_says_which_layers_are_fused_and_how_to_turn_them_off(capsys):
    for fused in (True, False):
        scratchqa.train("xnet", "sample", settings=SMALL["xnet"] | {"fused": fused}, progress=True)
        assert ("FusedSentenceEncoder; --set fused=false" in capsys.readouterr().err) == fused


def test_a_layer_of_ones_own_is_never_skipped_by_a_fused_one():
    own = type("MaxPool", (scratchqa.layers.MaxPool,), {})
    for name in ("ap-mpcnn", "xnet", "mt-hcnn"):
        inside = list(map(type, train_small(name, layers=[own]).model.sublayers().values()))
        assert own in inside
        assert not any(scratchqa.layers.MaxPool in getattr(cls, "replaces", ()) for cls in inside)


@pytest.mark.parametrize("name", MODELS)
def test_the_loss_and_gradients_are_the_same_on_a_gpu(name, device, rng):
    model, (batch,) = MODELS[name].example(rng)
    for layer in model.sublayers().values():  # each device draws masks of its own
        layer.training = not isinstance(layer, Dropout)
    twin = copy.deepcopy(model).to(device)
    for network, inputs in ((model, batch), (twin, moved(batch, device))):
        network(inputs)[1](1.0)
    for ours, theirs in zip(model.parameters().values(), twin.parameters().values()):
        if ours.trainable:
            np.testing.assert_allclose(moved(theirs.grad, "cpu"), ours.grad, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in SCORERS if name != "xnet"])  # which reads places
def test_identical_candidates_tie_wherever_they_stand(name, monkeypatch):
    trained = train_small(name)
    exact = trained.model.batch_scores
    rounded = lambda *batch: (x := exact(*batch)) + 1e-6 * np.arange(len(x))[:, None]  # noqa: E731
    monkeypatch.setattr(trained.model, "batch_scores", rounded)
    copies = Example("When do you open?", ["At nine.", "at nine .", "At nine."], [0, 0, 1])
    found = scratchqa.evaluate(trained, Dataset("copies", [copies])).metrics["model"]["MAP"]
    assert found == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)
