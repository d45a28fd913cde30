"""A stack of decoder blocks, for the one token that has just been written.

With one row, the plain layers spend a third of their time in Python, and a small weight is read by
only one core. Here a block is four products and little else. It is for prediction on the CPU.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from scratchqa.backend import Array
from scratchqa.functions import sigmoid
from scratchqa.layer import Parameter
from scratchqa.layers.attention.causal_attention import CausalAttention
from scratchqa.layers.attention.decoder_block import DecoderBlock
from scratchqa.layers.attention.grouped_query_attention import GroupedQueryAttention
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.layers.basic.activations import SiLU
from scratchqa.layers.basic.gated_feed_forward import GatedFeedForward
from scratchqa.layers.basic.lora import LoRA
from scratchqa.layers.basic.projection import Projection
from scratchqa.layers.basic.rms_norm import RMSNorm
from scratchqa.layers.embeddings.rotary import Rotary


class FusedDecoderStep:
    """x and y are one row, (width,), which follows the tokens in the caches."""

    replaces = (
        *(DecoderBlock, GroupedQueryAttention, CausalAttention, Rotary, RMSNorm),
        *(GatedFeedForward, SiLU, Projection, LoRA),
    )

    def __init__(self, blocks: Sequence[DecoderBlock]) -> None:
        self.blocks = list(map(_Block, blocks))
        self.frequencies = np.array([block.attention.rotary.frequency.value for block in blocks])

    @classmethod
    def fits(cls, blocks: Sequence[DecoderBlock]) -> bool:
        """It does not if it would keep a layer of the user's from running."""
        parts = (part for block in blocks for part in (block, *block.sublayers().values()))
        return all(type(part) in cls.replaces for part in parts)

    def __call__(self, x: Array, caches: Sequence[KeyValueCache]) -> Array:
        angles = caches[0].length * self.frequencies  # (blocks, d / 2)
        sines = np.sin(angles)[:, None] * np.array([[-1], [1]], angles.dtype)
        for block, cache, cos, sin in zip(self.blocks, caches, np.cos(angles), sines):
            x = block(x, cache, cos, sin)
        return x


class _Block:
    def __init__(self, block: DecoderBlock) -> None:
        attention, dense = block.attention, block.feed_forward
        self.heads, self.groups, self.d = attention.heads, attention.groups, attention.d
        self.attention_norm, self.feed_forward_norm = block.attention_norm, block.feed_forward_norm
        self.query_key_value = _SideBySide(attention.query, attention.key, attention.value)
        self.output = _SideBySide(attention.output)
        self.gate_and_widen = _SideBySide(dense.gate, dense.widen)
        self.narrow = _SideBySide(dense.narrow)

    def __call__(self, x: Array, cache: KeyValueCache, cos: Array, sin: Array) -> Array:
        heads, groups, d = self.heads, self.groups, self.d
        qkv = self.query_key_value(_normalized(x, self.attention_norm)).reshape(-1, 1, d)
        halves = qkv[: heads + groups].reshape(-1, 2, d // 2)  # a view of the queries and keys
        halves[:] = halves * cos + halves[:, ::-1] * sin  # (a cos - b sin, b cos + a sin)
        keys, values = cache.extended(qkv[heads:-groups], qkv[-groups:])

        scores = qkv[:heads].reshape(groups, -1, d) @ keys.mT / math.sqrt(d)
        exps = np.exp(scores - scores.max(axis=2, keepdims=True))
        x = x + self.output((exps @ values / exps.sum(axis=2, keepdims=True)).ravel())

        logits, content = self.gate_and_widen(_normalized(x, self.feed_forward_norm)).reshape(2, -1)
        return x + self.narrow(logits * sigmoid(logits) * content)


class _SideBySide:
    """Several projections of one row, as one product. Any LoRA then adds to its own columns."""

    def __init__(self, *layers: Projection | LoRA) -> None:
        ends = list(accumulate(layer.weight.value.shape[1] for layer in layers))
        columns = list(map(slice, [0, *ends], ends))
        self.weight = _joined([layer.weight for layer in layers], columns)
        self.changes = [
            (own, layer.down.value, layer.scale * layer.up.value)
            for own, layer in zip(columns, layers)
            if isinstance(layer, LoRA)
        ]

    def __call__(self, x: Array) -> Array:
        y = x @ self.weight
        for columns, down, up in self.changes:
            y[columns] += x @ down @ up
        return y


def _joined(weights: Sequence[Parameter], columns: Sequence[slice]) -> Array:
    """One matrix, of which each weight becomes a view. So there is no copy to go out of date."""
    if len(weights) == 1:
        return weights[0].value
    whole, values = weights[0].value.base, [weight.value for weight in weights]
    is_matrix = isinstance(whole, np.ndarray) and whole.ndim == 2
    if not (is_matrix and all(_is_same(x, whole[:, own]) for x, own in zip(values, columns))):
        whole = np.hstack(values)
        for weight, own in zip(weights, columns):
            weight.value = whole[:, own]
    return whole[:, : columns[-1].stop]


def _is_same(a: Array, b: Array) -> bool:
    """Are they the very same memory, laid out alike?"""
    return bool(a.__array_interface__ == b.__array_interface__)


def _normalized(x: Array, norm: RMSNorm) -> Array:
    return x * norm.gain.value / math.sqrt(x @ x / len(x) + norm.epsilon)
