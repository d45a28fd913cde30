"""Layers go together as people expect, or say what to write."""

from copy import deepcopy

import numpy as np
import pytest

from scratchqa import ContractError, InputError, Ragged, assert_gradients, layers, losses
from scratchqa.layers import BiLSTM, Chain, Linear, MeanPool, Residual, Tanh
from scratchqa.layers.library import library_layers
from scratchqa.optim import Adam
from scratchqa.utils import nests

ROW_WISE = [name for name, cls in library_layers().items() if cls.row_wise]
ROW_WISE.remove("CrossEntropy")  # which gives one number


def test_the_usual_layers_are_row_wise():
    assert {"Linear", "Tanh", "Sigmoid", "ReLU", "Dropout", "BatchNorm", "Maxout"} <= set(ROW_WISE)


@pytest.mark.parametrize("name", ROW_WISE)
@pytest.mark.parametrize("equal", [True, False], ids=["equal lengths", "unequal lengths"])
def test_a_row_wise_layer_gives_a_ragged_what_it_gives_its_rows(name, equal, rng):
    layer, inputs = library_layers()[name].example(rng)
    twin, (y, back) = deepcopy(layer), layer(*inputs)
    lengths = [1] * len(y) if equal else [len(y) - 1, 0, 1]
    cut = [x if (name, n) == ("Gather", 0) else Ragged(x, lengths) for n, x in enumerate(inputs)]
    found, twin_back = twin(*cut)
    assert found.lengths.tolist() == lengths
    np.testing.assert_array_equal(found.values, y)
    d_cut = twin_back(found)
    np.testing.assert_array_equal(nests.flattened(d_cut), nests.flattened(back(y)))
    for x, d_x in zip(cut, d_cut if len(cut) > 1 else [d_cut]):
        assert d_x is None or type(d_x) is type(x)


def test_a_chain_of_sequence_layers_and_row_wise_ones_has_the_right_gradient(rng):
    chain = Chain(BiLSTM(3, 2, rng), Residual(Linear(4, 4, rng), Tanh()), Tanh(), MeanPool())
    assert_gradients(chain, Ragged(rng.normal(size=(5, 3)), [2, 0, 3]))


def test_an_optimiser_takes_a_layer_for_its_parameters(rng):
    layer = Linear(2, 2, rng)
    assert Adam(layer).parameters == layer.parameters()


X = np.ones((2, 3))


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda rng: layers.Embedding(100, 8), r"Embedding\(rng.standard_normal"),
        (lambda rng: layers.WordEmbedding(100, 8), r"Embedding\(rng.standard_normal"),
        (lambda rng: Linear(3, 2, 0), "default_rng"),
        (lambda rng: layers.Dropout(0.5, None), "default_rng"),
        (lambda rng: Chain([Tanh()]), "not in a list"),
        (lambda rng: Chain(Tanh), "already built"),
        (lambda rng: Chain(np.tanh), "already built"),
        (lambda rng: layers.ConvBlock(4, 3, 2, "same", rng), r"such as \[2\]"),
        (lambda rng: Residual(Linear(3, 2, rng))(X), "the input's width"),
    ],
)
def test_a_layer_built_as_in_another_library_says_what_to_write(mistake, advice, rng):
    with pytest.raises(ContractError, match=advice):
        mistake(rng)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda rng: Linear(3, 2, rng)(Tanh()(X)), "y, back = layer"),
        (lambda rng: MeanPool()(X), "Ragged.of"),
        (lambda rng: layers.LSTM(3, 2, rng)(Ragged(X, [2])), "Scan is an LSTM"),
        (lambda rng: Ragged(X, [2]).shape, "x.values.shape"),
        (lambda rng: MeanPool()([X, X]), "not lists"),
        (lambda rng: Chain(Tanh(), Linear(4, 2, rng))(X), r"Linear was given .* \(2, 3\)"),
    ],
)
def test_an_error_in_forward_names_the_layer_and_the_likely_cause(mistake, advice, rng):
    with pytest.raises((ValueError, AttributeError, TypeError), match=advice):
        mistake(rng)


@pytest.mark.parametrize(
    ("loss", "inputs", "advice"),
    [
        (losses.BinaryCrossEntropy, (X[:, :1], np.ones(2)), r"scores\[:, 0\]"),
        (losses.Hinge, (X[:, :1], np.ones(2)), r"scores\[:, 0\]"),
        (losses.BinaryCrossEntropy, (X[0], -X[0]), "from 0 to 1"),
        (losses.SquaredError, (3 * X[0], 3 * X[0]), "their sigmoid"),
        (losses.CrossEntropy, (X, np.eye(2, 3)), "argmax"),
        (losses.CrossEntropy, (X, np.array([1])), "for each row"),
        (losses.CrossEntropy, (X, np.array([0, -1])), "from 0 to 2"),
    ],
)
def test_a_loss_refuses_what_numpy_would_turn_into_a_wrong_number(loss, inputs, advice):
    with pytest.raises(InputError, match=advice):
        loss()(*inputs)


@pytest.mark.parametrize("ragged_labels", [True, False])
def test_cross_entropy_takes_a_ragged_as_its_rows(ragged_labels, rng):
    logits, labels = Ragged(rng.normal(size=(5, 3)), [2, 0, 3]), rng.integers(3, size=5)
    wanted, back_rows = losses.CrossEntropy()(logits.values, labels)
    loss, back = losses.CrossEntropy()(logits, logits.like(labels) if ragged_labels else labels)
    d_logits, d_labels = back(1.0)
    assert (loss, d_labels, d_logits.lengths.tolist()) == (wanted, None, [2, 0, 3])
    np.testing.assert_array_equal(d_logits.values, back_rows(1.0)[0])
