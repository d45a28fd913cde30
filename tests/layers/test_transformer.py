"""What the transformer's layers promise beyond their equations."""

import numpy as np
import pytest
from scipy.special import ndtr

from scratchqa import Ragged, assert_gradients
from scratchqa.functions import normal_cdf
from scratchqa.layers import GELU, LayerNorm, PositionEmbedding, SelfAttention, TransformerBlock
from scratchqa.models.transformer.network import Encoder
from tests.layers.equations import EQUATIONS


def test_the_quick_normal_cdf_is_as_exact_as_float32():
    x = np.linspace(-9, 9, 400_002, dtype=np.float32).reshape(2, -1).T  # not contiguous
    assert np.abs(normal_cdf(x) - ndtr(x.astype(float))).max() < 2e-7


def test_gelu_is_relu_far_from_zero():
    x = np.array([-1e15, -100, -7, 7, 100, 1e15], np.float32)
    y, back = GELU()(x)
    np.testing.assert_allclose(y, np.maximum(x, 0), atol=1e-7)
    np.testing.assert_allclose(back(np.ones_like(x)), x > 0, atol=1e-7)


def test_a_row_of_equal_entries_is_normalised_to_the_bias():
    assert not LayerNorm(3)(np.full((2, 3), 7.0))[0].any()


@pytest.mark.parametrize("causal", [False, True])
def test_attention_is_right_across_groups_of_unlike_lengths(causal, rng):
    lengths = [9, 0, 1, 17, 8, 12]
    layer, x = SelfAttention(2, 2, rng, causal), Ragged(rng.normal(size=(47, 2)), lengths)
    for found, wanted in zip(layer(x)[0], EQUATIONS["SelfAttention"](layer, x), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-10)
    assert_gradients(layer, x)


@pytest.mark.parametrize("causal", [False, True])
def test_only_causal_attention_hides_the_last_word_from_the_others(causal, rng):
    x = Ragged(rng.normal(size=(5, 4)), [5])
    _, back = SelfAttention(4, 2, rng, causal=causal)(x)
    d_y = x.like(rng.normal(size=(5, 4)) * (np.arange(5) < 4)[:, None])
    assert back(d_y).values[-1].any() != causal


def test_attention_does_not_overflow_in_float32(rng):
    x = Ragged(1000 * rng.standard_normal((6, 4), np.float32), [4, 2])
    y, back = SelfAttention(4, 2, rng)(x)
    assert np.isfinite([y.values, back(y).values]).all()


def test_sizes_that_cannot_work_are_refused(rng):
    with pytest.raises(ValueError, match="3 heads"):
        SelfAttention(4, 3, rng)
    with pytest.raises(ValueError, match="has 3 rows, but there are 2 positions"):
        PositionEmbedding(np.zeros((2, 1)))(Ragged(np.zeros((4, 1)), [1, 3]))


def test_the_plain_encoder_has_the_right_gradients(rng):
    encoder = Encoder([TransformerBlock(4, 2, 3, rng) for _ in range(2)])
    assert_gradients(encoder, Ragged(rng.normal(size=(4, 4)), [3, 1]))
