"""Arrays as other libraries' users hold them, such as (batch, time, width)."""

import numpy as np
import pytest

from scratchqa import InputError, Ragged, layers, losses
from scratchqa.utils.nests import flattened, moved
from tests.layers.test_every_layer import LAYERS, LOSSES, arrays, case, gradients, noise_like

TAKE_ARRAYS = [name for name in LAYERS if all(type(x) is np.ndarray for x in case(name, 0)[1])]
OWN_AXES = {"Conv2D", "MaxPool2D", "MultiPerspective", "Join"}  # each axis has a stated meaning
OWN_AXES |= {"CausalAttention", "ContrastiveLoss"}
REFUSE = {"BatchNorm", "TripletLoss"}
TAKE_SEQUENCES = [name for name in LAYERS if isinstance(case(name, 0)[1][0], Ragged)]


def results(name, leading, device="cpu"):
    """The output and every gradient, for some rows of an example laid out along these axes."""
    layer, inputs = case(name, 0)
    if hasattr(layer, "axis"):
        layer = LAYERS[name]()  # its default is the last axis
    shared = int(name == "Gather")
    chosen = np.arange(np.prod(leading, dtype=int)).reshape(leading)
    inputs = *inputs[:shared], *(np.asarray(x[chosen % len(x)]) for x in inputs[shared:])
    output, back = layer.eval().to(device)(*moved(inputs, device))
    d_inputs = back(moved(noise_like(moved(output, "cpu")), device))
    floats = [x for x in inputs if x.dtype.kind == "f"]
    assert [d_x.shape for d_x in arrays(d_inputs)] == [x.shape for x in floats]
    assert output.shape == () if name in LOSSES else output.shape[: len(leading)] == leading
    return flattened((output, d_inputs, gradients(layer)))


@pytest.mark.parametrize("name", sorted(set(TAKE_ARRAYS) - OWN_AXES - REFUSE))
def test_any_leading_axes_give_what_the_same_rows_give(name, device):
    for leading in [(), (1, 1), (2, 3), (3, 3), (2, 1, 4)]:
        wanted = results(name, (np.prod(leading, dtype=int),))
        for place in ("cpu", device):
            np.testing.assert_allclose(results(name, leading, place), wanted, atol=1e-12)


@pytest.mark.parametrize("name", sorted(REFUSE))
def test_a_layer_that_cannot_tell_which_axis_is_meant_refuses(name):
    with pytest.raises(InputError, match=r"of shape .* and not \(2, 3"):
        results(name, (2, 3))


@pytest.mark.parametrize("name", sorted(set(TAKE_SEQUENCES) - {"Merge"}))  # which is row by row
def test_a_layer_for_sequences_says_how_to_make_them_of_a_padded_batch(name):
    layer, inputs = case(name, 0)
    padded = [np.stack([x.values] * len(x)) if isinstance(x, Ragged) else x for x in inputs]
    with pytest.raises(AttributeError, match=r"Ragged\.of"):
        layer(*padded)


X = np.ones((3, 3, 3))


@pytest.mark.parametrize(
    ("layer", "inputs", "advice"),
    [
        (layers.Cosine(), (X, X[0]), "one to one"),
        (layers.Distance(), (X, X[:, :1]), "one to one"),
        (layers.SegmentEmbedding(X[0]), (X, np.arange(3)), "one to one"),
        (layers.MeanPool(), (Ragged(X[0, 0], [1, 2]),), r"\(rows, width\)"),
        (losses.TripletLoss(), (X[0, 0], np.array([[0, 1, 2]])), r"\(triplets, 2\)"),
        (losses.CrossEntropy(), (np.ones((2, 3, 4)), np.zeros((2, 4), int)), "last axis"),
        (losses.Hinge(), (X[:, :0], X[:, :0]), "empty"),
    ],
)
def test_shapes_that_would_give_a_wrong_number_are_refused(layer, inputs, advice):
    with pytest.raises(InputError, match=advice):
        layer(*inputs)
