"""What `train` says of a user's layers, and that it really runs them."""

import warnings

import pytest

import scratchqa
from scratchqa import Layer, layers
from scratchqa.layers.library import library_layers
from tests.small import SMALL, train_small


def mine(name):
    return type(name, (library_layers()[name],), {})


def said(capsys, model, name, data="sample", **settings):
    scratchqa.train(
        model, data, layers=[mine(name)], settings=SMALL[model] | settings, progress=True
    )
    return [line for line in capsys.readouterr().err.splitlines() if "your" in line]


@pytest.mark.parametrize(
    ("model", "name", "settings", "fault", "remedy"),
    [
        ("ap-mpcnn", "CosineAttention", {}, "for q and a is discarded", "freeze_vectors=false"),
        ("ap-mpcnn", "HolisticConv", {}, "for x is discarded", "freeze_vectors=false"),
        ("ap-mpcnn", "CosineAttention", {"attention": False}, "Not using", "attention=true"),
        ("ap-mpcnn", "BinaryCrossEntropy", {}, "Not using", "labelled pairs"),
        ("ap-mpcnn", "Maxout", {}, "Not using", "training dual-entailment does"),
        ("dual-entailment", "LSTM", {}, "h_first and c_first", "training xnet does"),
        ("mt-hcnn", "Interaction", {}, "for a and b is discarded", "freeze_vectors=false"),
        ("mt-hcnn", "NegativeEntropy", {}, "Not using", "add --source"),
        ("mt-hcnn", "SquaredError", {"loss": "softmax"}, "Not using", "loss=squared"),
    ],
)
def test_a_layer_that_does_not_count_is_named_with_the_remedy(
    capsys, model, name, settings, fault, remedy
):
    note = said(capsys, model, name, **settings)[-1]
    assert all(words in note for words in (f"your {name}", fault, remedy))


@pytest.mark.parametrize(
    ("model", "name"),
    [("ap-mpcnn", "CosineAttention"), ("xnet", "MeanPool"), ("mt-hcnn", "Interaction")],
)
def test_with_that_remedy_nothing_is_discarded(capsys, model, name):
    assert said(capsys, model, name, freeze_vectors=False) == [f"Using your {name}."]


def test_a_wrong_gradient_is_warned_of_with_the_checkers_finding_and_a_right_one_is_not():
    class Tanh(layers.Tanh):
        def backward(self, y, d_y):
            return -super().backward(y, d_y)

    with pytest.warns(UserWarning, match=r"(?s)Your Tanh fails its gradient check.*sign"):
        train_small(layers=[Tanh])
    with warnings.catch_warnings(action="error", category=UserWarning):
        train_small(layers=[mine("Tanh")])


def test_a_layer_for_arrays_that_wraps_the_librarys_serves_for_raggeds_too():
    class Compare(Layer):
        def __init__(self):
            self.inner = layers.Compare()

        def forward(self, a, b):
            rows.append(a.shape)
            return self.inner(a, b)

        def backward(self, back, d_y):
            return back(d_y)

    rows = []
    trained = train_small("xnet", layers=[Compare])
    assert rows
    (own,), (library,) = trained.history, train_small("xnet").history
    assert (own.loss, own.dev) == pytest.approx((library.loss, library.dev))
    assert type(layers.Compare()) is layers.Compare  # outside a model, nothing is replaced
