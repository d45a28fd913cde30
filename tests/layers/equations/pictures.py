"""The layers of MT-hCNN."""

import numpy as np

from scratchqa.layers.turn_matcher import DOT_SCALE
from tests.layers.equations.basic import chain, compare, equation, word_embedding
from tests.layers.equations.convolution import conv_block
from tests.layers.equations.extraction import sentence_encoder


def dots(a, b, size):
    y = np.zeros((len(a), size, size, 1))
    for pair, (own, other) in enumerate(zip(a, b)):
        for j, k in np.ndindex(len(own[:size]), len(other[:size])):
            y[pair, j, k] = own[j] @ other[k]
    return y


def tile_maxima(x, size):
    rows, columns = (range(0, side, size) for side in x.shape[1:3])
    tiles = [[x[:, r : r + size, c : c + size].max(axis=(1, 2)) for c in columns] for r in rows]
    return np.transpose(tiles, (2, 0, 1, 3))


@equation("Interaction")
def interaction(layer, a, b):
    return dots(a, b, layer.size)


@equation("MaxPool2D")
def max_pool2d(layer, x):
    return tile_maxima(x, layer.size)


@equation("Conv2D")
def conv2d(layer, x):
    w, n = layer.weight.value, len(layer.weight.value)
    x = np.pad(x, [(0, 0), layer.margins, layer.margins, (0, 0)])
    rows, columns = (range(0, side - n + 1, layer.stride) for side in x.shape[1:3])
    sums = [[np.tensordot(x[:, r : r + n, c : c + n], w, 3) for c in columns] for r in rows]
    return np.transpose(sums, (2, 0, 1, 3)) + layer.bias.value


@equation("WordGrid", "FusedWordGrid")
def word_grid(layer, pairs):
    fused = hasattr(layer, "replaces")
    pool = layer.pool if fused else layer.pool.size
    size = layer.tiles * pool if fused else layer.interaction.size
    vectors, a, b = pairs
    picture = dots([vectors[ids] for ids in a], [vectors[ids] for ids in b], size)
    return tile_maxima(conv2d(layer.conv, picture), pool)


@equation("Pyramid")
def pyramid(layer, pairs):
    first, _, second, _, _ = layer.stages.steps
    return tile_maxima(np.maximum(conv2d(second, np.maximum(word_grid(first, pairs), 0)), 0), 2)


@equation("TurnMatcher")
def turn_matcher(layer, meetings):
    pieces, texts, turns, replies, _, _, features = meetings
    h = sentence_encoder(layer.encoder, pieces, texts)
    vectors = DOT_SCALE * word_embedding(layer.words, pieces)
    h_p = pyramid(layer.pyramid, (vectors, [texts[t] for t in turns], [texts[r] for r in replies]))
    h_b = compare(None, h[turns], h[replies])
    stack = features.like(np.hstack([h_b, h_p.reshape(len(h_p), -1), features.values]))
    return chain(layer.dense, conv_block(layer.turns, stack)[:, 0])
