"""The rules at the edges, which random examples do not reach."""

from copy import deepcopy

import numpy as np
import pytest

from scratchqa import Ragged
from scratchqa.functions import max_and_argmax, segment_argmax
from scratchqa.layers import (
    BatchNorm,
    Chain,
    ConvBlock,
    Cosine,
    CosineAttention,
    Distance,
    Dropout,
    Embedding,
    Maxout,
    MaxPool,
    MaxPool2D,
    MultiPerspective,
    SequenceSoftmax,
    Sigmoid,
    SoftAlignment,
    WordEmbedding,
)
from scratchqa.layers.convolution.zero_pad import pad_widths
from scratchqa.layers.fused.word_grid import FusedWordGrid
from scratchqa.losses import BinaryCrossEntropy, CrossEntropy
from scratchqa.models.mt_hcnn.network import Matcher, WordGrid
from scratchqa.models.mt_hcnn.settings import MTHCNNSettings


def test_the_first_of_tied_maxima_gets_the_whole_gradient():
    y, back = MaxPool()(Ragged([[2.0], [2.0], [-1.0]], [2, 0, 1]))
    assert y.tolist() == [[2], [0], [-1]]
    assert back(np.array([[5.0], [6.0], [7.0]])).values.tolist() == [[5], [0], [7]]


def test_a_zero_vector_has_cosine_zero_and_no_gradient():
    y, back = Cosine()(np.zeros((1, 3)), np.ones((1, 3)))
    assert y == 0
    assert not np.any(back(np.ones(1)))


def test_identical_vectors_have_distance_zero_and_no_gradient():
    y, back = Distance()(np.ones((1, 3)), np.ones((1, 3)))
    assert y == 0
    assert not np.any(back(np.ones(1)))


def test_identical_and_empty_sentences_compare_with_finite_gradients(rng):
    pooled = np.stack([rng.normal(size=(2, 3)), np.zeros((2, 3))])
    y, back = MultiPerspective()(pooled, pooled)
    assert y.shape == (2, MultiPerspective.width(2, 3))
    assert np.isfinite(back(np.ones_like(y))).all()


def test_attention_is_uniform_against_an_empty_sentence():
    (q, _), _ = CosineAttention()(Ragged([[2.0], [-4.0]], [2]), Ragged(np.zeros((0, 1)), [0]))
    assert q.values.tolist() == [[2, 1], [-4, -2]]


def test_huge_inputs_do_not_overflow():
    huge = np.array([1e4, -1e4, -1e4], np.float32)
    assert SequenceSoftmax()(Ragged(huge, [2, 1]))[0].values.tolist() == [1, 0, 1]
    assert Sigmoid()(huge)[0].tolist() == [1, 0, 0]
    assert BinaryCrossEntropy()(huge[:2], np.array([0, 0]))[0] == 5e3
    assert CrossEntropy()(huge[None], np.array([1]))[0] == 2e4


@pytest.mark.parametrize(
    ("window", "same", "wide"), [(1, (0, 0), (0, 0)), (2, (0, 1), (1, 1)), (3, (1, 1), (2, 2))]
)
def test_same_padding_puts_the_odd_zero_on_the_right(window, same, wide):
    assert (pad_widths(window, "same"), pad_widths(window, "wide")) == (same, wide)


def test_one_word_is_seen_by_every_window(rng):
    y, _ = ConvBlock(2, 3, [1, 2, 5], "same", rng)(Ragged(np.ones((1, 2)), [1]))
    assert y.shape == (1, 3, 3)
    assert y.all()


def test_dropout_zeroes_its_share_and_keeps_the_mean(rng):
    y, _ = Dropout(0.25, rng)(np.ones(100_000))
    assert set(y) == {0, 1 / 0.75}
    assert y.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("bad", [-1, 3])
def test_an_id_outside_the_table_is_refused(bad):
    with pytest.raises(IndexError, match="from 0 to 2"):
        Embedding(np.zeros((3, 2)))(np.array([0, bad]))


def test_the_first_of_tied_pieces_wins_a_maxout():
    _, back = Maxout(2)(np.array([[1.0, 1.0, 0.0, 2.0]]))
    assert back(np.array([[5.0, 7.0]])).tolist() == [[5, 0, 0, 7]]


def test_batch_norm_learns_no_statistics_from_one_row():
    layer = BatchNorm(2)
    y, back = layer(np.array([[3.0, -1.0]]))
    assert not y.any()
    assert not back(np.ones((1, 2))).any()
    assert (layer.mean.value.tolist(), layer.variance.value.tolist()) == ([0, 0], [1, 1])


def test_alignment_is_the_same_whichever_pairs_are_padded_together(rng):
    lengths = [[3, 40, 17, 0, 5], [20, 2, 70, 4, 0]]
    h, other = (Ragged(rng.normal(size=(sum(n), 3)), n) for n in lengths)
    d_a = h.like(rng.normal(size=h.values.shape))
    a, back = SoftAlignment()(h, other)
    together = (a, *back(d_a))
    for pair in np.arange(5)[:, None]:
        a, back = SoftAlignment()(h.take(pair), other.take(pair))
        for alone, among in zip((a, *back(d_a.take(pair))), together):
            np.testing.assert_allclose(alone.values, among.take(pair).values, atol=1e-12)


def test_the_first_of_tied_pixels_wins_its_tile_and_a_part_tile_counts():
    y, back = MaxPool2D(2)(np.array([[[[-1.0], [-1.0], [-3.0]]]]))
    assert y.ravel().tolist() == [-1, -3]
    assert back(np.ones_like(y)).ravel().tolist() == [1, 0, 1]


def test_the_fused_grid_equals_the_plain_one_at_full_size_with_ties_and_long_sentences(rng):
    lengths = [[40, 0, 7, 32, 12], [3, 5, 33, 32, 12]]
    a, b = (Ragged(rng.integers(0, 3, sum(n)), n) for n in lengths)
    words, pieces = WordEmbedding(rng.normal(size=(3, 4))), Ragged(np.arange(3), [1, 1, 1])
    d_y, results, plain = rng.normal(size=(5, 8, 8, 3)), [], WordGrid(words, 3, rng)
    for layer in (plain, FusedWordGrid(words, plain.scale, 32, deepcopy(plain.conv), 4)):
        y, back = layer(pieces, a, b)
        back(d_y)
        results.append([y, layer.conv.weight.grad, layer.conv.bias.grad])
    for wanted, found in zip(*results):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_the_pyramid_sees_the_last_word_on_its_grid(rng):
    words, pieces = WordEmbedding(np.array([[0.0], [8.0]])), Ragged(np.arange(2), [1, 1])
    matcher = Matcher(MTHCNNSettings(), words, 0, rng)
    pyramid, sentence = Chain(matcher.grid, matcher.pyramid), Ragged(np.arange(32) // 31, [32])
    assert pyramid(pieces, sentence, sentence)[0].any()
    assert not pyramid(pieces, 0 * sentence, sentence)[0].any()


def test_max_pooling_of_a_large_batch_finds_the_first_maximum_or_the_first_nan():
    rng = np.random.default_rng(0)
    lengths = np.array([*rng.integers(1, 40, size=60), 300])
    x = Ragged(rng.integers(4, size=(lengths.sum(), 30)).astype(np.float32), lengths)
    x.values[rng.random(x.values.shape) < 0.01] = np.nan
    expected = [start + rows.argmax(axis=0) for start, rows in zip(x.starts, x)]
    np.testing.assert_array_equal(segment_argmax(x.values, lengths), expected)


@pytest.mark.parametrize("shape", [(1, 600), (4, 3), (16, 8, 70), (300, 520)])
def test_the_quick_argmax_is_numpys_with_ties_and_nan(rng, shape):
    x = rng.integers(3, size=shape).astype(np.float32)
    for last in 9, np.nan:
        x.flat[-1] = last
        np.testing.assert_array_equal(max_and_argmax(x), (x.max(axis=0), x.argmax(axis=0)))
