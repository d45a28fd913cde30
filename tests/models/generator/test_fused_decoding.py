"""The fused step gives the plain blocks' logits, and never keeps a user's layer from running."""

import numpy as np
import pytest

from scratchqa import layers
from scratchqa.models import LanguageModel
from scratchqa.models.generator.decoding import can_fuse, decoded


def tiny(rng, own=(), **changes):
    sizes = {"preset": "tiny", "width": 24, "heads": 6, "groups": 2, "hidden": 5} | changes
    spec, _ = LanguageModel.toy_data(LanguageModel.toy_task(rng), rng)
    model = LanguageModel.build(LanguageModel.settings_from(sizes), spec, 0, own)
    for parameter in model.parameters().values():  # no gain stays 1, and no LoRA 0
        parameter.value += rng.normal(0, 0.1, parameter.value.shape).astype(np.float32)
    return model


def logits_of(model, fused):
    """After a prompt, at each of six fixed tokens."""
    seen = []

    def choose(logits):
        seen.append(logits)
        return len(seen)

    list(decoded(model.network, [3, 1, 2], 6, (), choose, "cpu", fused))
    return np.array(seen)


def assert_equal_to_plain(model):
    plain, fused = logits_of(model, False), logits_of(model, True)
    assert fused.dtype == np.float32
    np.testing.assert_allclose(fused, plain, atol=1e-4)


@pytest.mark.parametrize(
    "changes", [{}, {"rank": 2}, {"rank": 2, "adapted": "attention"}, {"tied": False, "groups": 6}]
)
def test_it_gives_the_logits_of_the_plain_blocks(changes, rng):
    model = tiny(rng, **changes)
    assert can_fuse(model.network, "cpu")
    assert_equal_to_plain(model)


def test_it_follows_weights_that_are_changed_replaced_or_exchanged(rng):
    model = tiny(rng)
    assert_equal_to_plain(model)
    attention, dense = model.network.blocks[0].attention, model.network.blocks[1].feed_forward
    attention.key.weight.value *= 2
    assert_equal_to_plain(model)
    attention.value.weight.value = -attention.value.weight.value
    assert_equal_to_plain(model)
    gate, widen = dense.gate.weight, dense.widen.weight
    gate.value, widen.value = widen.value, gate.value
    assert_equal_to_plain(model)


def test_a_users_layer_runs_at_every_token(rng):
    rows = []

    class SiLU(layers.SiLU):
        def forward(self, x):
            rows.append(len(x))
            return super().forward(x)

    model = tiny(rng, [SiLU], blocks=1)
    model.tokenizer.stop.clear()
    list(model.tokens_after([3, 1, 2], 4))
    assert rows == [3, 1, 1, 1]
