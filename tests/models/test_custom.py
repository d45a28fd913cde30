"""A model of one's own: a plain layer, for which `train` supplies all the rest."""

from pathlib import Path

import numpy as np
import pytest

import scratchqa
from scratchqa import ContractError, InputError, Layer, Parameter, assert_gradients, plots
from scratchqa.layers import Chain, Dropout, Embedding, Linear, MeanPool, Tanh
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.toy_data import toy_data
from scratchqa.plots.layouts import boxes_of
from scratchqa.tasks import Classification, Ranking
from scratchqa.utils.progress import Progress

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_model.py"
TEST = scratchqa.load_data("sample", "test").examples[:4]


class Mine(Layer):
    def __init__(self, width, rng):
        self.encode = Chain(Dropout(0.1, rng), Linear(width, 8, rng), Tanh(), MeanPool())
        self.gain = Parameter(np.float32(2))
        self.unused = Embedding(rng.normal(size=(2, 2)), trainable=False)

    def forward(self, context, candidate):
        q, back_q = self.encode(context)
        a, back_a = self.encode(candidate)
        return self.gain.value * (q * a).sum(axis=1), (q, a, back_q, back_a)

    def backward(self, saved, d_scores):
        q, a, back_q, back_a = saved
        self.gain.grad += d_scores @ (q * a).sum(axis=1)
        d_product = self.gain.value * d_scores[:, None]
        return back_q(d_product * a), back_a(d_product * q)


def train(model=Mine, data="sample", settings=None, **options):
    return scratchqa.train(model, data, settings={"epochs": 2} | (settings or {}), **options)


@pytest.mark.parametrize("seed", range(4))
def test_the_gradient_reaches_the_word_vectors_under_either_loss(seed):
    kind, rng = CustomModel.of(Mine), np.random.default_rng(seed)
    spec, corpus = toy_data(Ranking() if seed % 2 else Classification(), rng)
    model = kind.build(kind.settings_from({"freeze_vectors": False}), spec, seed)
    inputs = model.steps(model.prepare(corpus), rng, 1)[:1]
    assert "words.lookup.table" in model.weights()
    assert_gradients(model, *inputs)


@pytest.mark.parametrize("data", ["sample", "sample-pairs"])
@pytest.mark.parametrize("frozen", [True, False])
def test_it_loads_with_its_class_and_scores_the_same(data, frozen, tmp_path):
    trained = train(Mine, data, {"freeze_vectors": frozen}, out=tmp_path, seed=3)
    loaded = scratchqa.load(tmp_path, layers=[Mine])
    assert list(loaded.predict(TEST)) == list(trained.predict(TEST))
    assert "scorer.unused.table" in loaded.model.weights()


def test_loading_names_the_class_to_give_and_notices_that_it_has_changed(tmp_path):
    train(out=tmp_path)
    with pytest.raises(InputError, match=r"layers=\[Mine\]"):
        scratchqa.load(tmp_path)

    def __init__(self, width, rng):
        Mine.__init__(self, width, rng)
        self.more = Linear(1, 1, rng)

    with pytest.raises(InputError, match=r"Mine has changed since it was trained: scorer\.more"):
        scratchqa.load(tmp_path, layers=[type("Mine", (Mine,), {"__init__": __init__})])


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    def interrupt(_, line):
        if line.startswith("epoch  1"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "say", interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(out=tmp_path)
    assert list(train(out=tmp_path, resume=True).predict(TEST)) == list(train().predict(TEST))


def test_it_trains_on_a_gpu(device, monkeypatch):
    monkeypatch.setattr(Dropout, "__call__", lambda _, x: (x, lambda d: d))  # masks differ there
    there, here = (np.concatenate(list(train(device=d).predict(TEST))) for d in (device, "cpu"))
    np.testing.assert_allclose(there, here, atol=5e-3)


@pytest.mark.slow
def test_every_command_takes_the_example(cli, tmp_path):
    model, faq = tmp_path / "model", Path(scratchqa.__file__).parent / "data/sample/faq.csv"
    assert cli("check", EXAMPLE)[0] == 0
    assert cli("train", EXAMPLE, "--data", "sample-pairs", "--epochs", 1, "--out", model)[0] == 0
    for command in (
        ["evaluate", model, "--data", "sample-pairs"],
        ["predict", model, "--data", "sample-pairs"],
        ["explain", model, "--data", "sample-pairs", "--out", tmp_path / "why.png"],
        ["ask", model, "--faq", faq, "When do you open?"],
    ):
        assert "Give the class Mine" in cli(*command)[2]
        assert cli(*command, "--layers", EXAMPLE)[0] == 0


def test_a_file_with_several_models_must_say_which(tmp_path):
    file = tmp_path / "two.py"
    parts = "class Other(Mine): pass\nclass Part(Layer): pass\n"
    file.write_text(EXAMPLE.read_text() + parts)
    with pytest.raises(InputError, match=r"has Mine, Other\. Say which, as in .*two.py:Other"):
        train(file)
    assert train(f"{file}:Other").model.name == "Other"


def test_a_wrong_gradient_is_warned_of():
    class Wrong(Mine):
        def backward(self, saved, d_scores):
            return super().backward(saved, -d_scores)

    with pytest.warns(UserWarning, match="Your Wrong fails its gradient check"):
        train(Wrong)


def test_dropout_that_stays_on_in_prediction_is_warned_of():
    class Noisy(Mine):
        def forward(self, context, candidate):
            return Mine.forward(self.train(), context, candidate)

    with pytest.warns(UserWarning, match="even in prediction"):
        train(Noisy)


@pytest.mark.filterwarnings("ignore:Your Column fails")
def test_what_is_no_model_is_told_what_to_write(rng):
    class Column(Mine):
        def forward(self, context, candidate):
            scores, saved = super().forward(context, candidate)
            return scores[:, None], saved

    with pytest.raises(InputError, match=r"Give the class, Mine, and not Mine\(...\)"):
        train(Mine(4, rng))
    with pytest.raises(ContractError, match=r"__init__\(self, width, rng\)"):
        train(Linear)
    with pytest.raises(ContractError, match=r"scores\[:, 0\]"):
        train(Column)


def test_the_diagram_follows_the_data_through_the_users_own_arithmetic(rng):
    boxes = boxes_of(Mine, {"width": 5})
    drawn = [(box.title, box.shape, list(box.reads)) for box in boxes.values()]
    assert drawn[:4] == [
        ("context", "(m, 5)", []),
        ("candidate", "(n, 5)", []),
        ("Dropout", "(m, 5)", [0]),
        ("Linear", "(m, 8)", [2]),
    ]
    assert drawn[7] == ("Linear, the same weights", "(n, 8)", [6])
    assert drawn[-1][::2] == ("scores", [5, 9])
    for model in (EXAMPLE, Mine(384, rng), train()):
        assert plots.diagram(model).axes[0].patches
