"""The layers of the transformer."""

import math

import numpy as np

from tests.layers.equations.basic import equation, linear, softmax


@equation("GELU")
def gelu(_, x):
    return [[v * (1 + math.erf(v / math.sqrt(2))) / 2 for v in row] for row in x]


@equation("LayerNorm")
def layer_norm(layer, x):
    z = [(row - np.mean(row)) / math.sqrt(np.var(row) + layer.epsilon) for row in x]
    return [layer.gain.value * row + layer.bias.value for row in z]


@equation("PositionEmbedding")
def position_embedding(layer, x):
    return [rows + layer.lookup.table.value[: len(rows)] for rows in x]


@equation("SegmentEmbedding")
def segment_embedding(layer, x, segments):
    return [row + layer.lookup.table.value[segment] for row, segment in zip(x, segments)]


def attended(layer, rows):
    q, k, v = (np.array(linear(part, rows)) for part in (layer.query, layer.key, layer.value))
    mixes, d = np.zeros_like(rows), rows.shape[1] // layer.heads
    for i, head in np.ndindex(len(rows), layer.heads):
        own, seen = slice(head * d, head * d + d), range(i + 1 if layer.causal else len(rows))
        weights = softmax([sum(q[i, own] * k[j, own]) / math.sqrt(d) for j in seen])
        mixes[i, own] = sum(weights[j] * v[j, own] for j in seen)
    return np.reshape(linear(layer.output, mixes), rows.shape)


@equation("SelfAttention")
def self_attention(layer, x):
    return [attended(layer, rows) for rows in x]


def through_block(layer, rows):
    widen, _, narrow, _ = layer.feed_forward.steps
    h = np.array(layer_norm(layer.attention_norm, rows + attended(layer.attention, rows)))
    change = linear(narrow, np.array(gelu(None, linear(widen, h))))
    return np.reshape(layer_norm(layer.output_norm, h + change), rows.shape)


@equation("TransformerBlock")
def transformer_block(layer, x):
    return [through_block(layer, rows) for rows in x]
