"""The layers of the generator."""

import math

import numpy as np

from tests.layers.equations.basic import equation, softmax


@equation("SiLU")
def silu(_, x):
    return np.reshape([v / (1 + math.exp(-v)) for v in np.ravel(x)], np.shape(x))


@equation("RMSNorm")
def rms_norm(layer, x):
    rows = [layer.gain.value * r / math.sqrt(sum(r**2) / len(r) + layer.epsilon) for r in x]
    return np.reshape(rows, x.shape)


@equation("Projection")
def projection(layer, x):
    weight = layer.weight.value
    rows = [[sum(row * column) for column in weight.T] for row in x]
    return np.reshape(rows, (len(x), weight.shape[1]))


@equation("LoRA")
def lora(layer, x):
    changed = layer.weight.value + layer.scale * layer.down.value @ layer.up.value
    return [[sum(row * column) for column in changed.T] for row in x]


@equation("TiedEmbedding")
def tied_embedding(layer, x):
    return [[sum(row * vector) for vector in layer.table.value] for row in x]


@equation("GatedFeedForward")
def gated_feed_forward(layer, x):
    gates = silu(None, projection(layer.gate, x))
    return projection(layer.narrow, gates * projection(layer.widen, x))


def turned(layer, row, position):
    """As complex numbers, a turn is a product."""
    a, b = np.split(row, 2)
    points = (a + 1j * b) * np.exp(1j * position * layer.frequency.value)
    return np.concatenate([points.real, points.imag])


@equation("Rotary")
def rotary(layer, x):
    return [np.reshape([turned(layer, r, n) for n, r in enumerate(s)], s.shape) for s in x]


def mix(query, keys, values):
    weights = softmax([sum(query * key) / math.sqrt(len(query)) for key in keys])
    return sum(weight * value for weight, value in zip(weights, values))


@equation("CausalAttention")
def causal_attention(_, q, k, v):
    y, earlier = np.zeros_like(q), k.shape[1] - q.shape[2]
    for group, head, i in np.ndindex(q.shape[:3]):
        seen = earlier + i + 1
        y[group, head, i] = mix(q[group, head, i], k[group, :seen], v[group, :seen])
    return y


def attended(layer, rows):
    q, k, v = (projection(part, rows) for part in (layer.query, layer.key, layer.value))
    mixes, d = np.zeros_like(rows), layer.d
    for i, head in np.ndindex(len(rows), layer.heads):
        group = head * layer.groups // layer.heads
        own, shared = slice(head * d, head * d + d), slice(group * d, group * d + d)
        keys = [turned(layer.rotary, k[j, shared], j) for j in range(i + 1)]
        mixes[i, own] = mix(turned(layer.rotary, q[i, own], i), keys, v[: i + 1, shared])
    return projection(layer.output, mixes)


@equation("GroupedQueryAttention")
def grouped_query_attention(layer, x):
    return [attended(layer, rows) for rows in x]


@equation("DecoderBlock")
def decoder_block(layer, x):
    halfway = [rows + attended(layer.attention, rms_norm(layer.attention_norm, rows)) for rows in x]
    return [
        h + gated_feed_forward(layer.feed_forward, rms_norm(layer.feed_forward_norm, h))
        for h in halfway
    ]
