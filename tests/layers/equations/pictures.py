"""The layers of MT-hCNN."""

import numpy as np

from tests.layers.equations.basic import equation, word_embedding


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
    x = np.pad(x, [(0, 0), layer.padding, layer.padding, (0, 0)])
    rows, columns = (range(0, side - n + 1, layer.stride) for side in x.shape[1:3])
    sums = [[np.tensordot(x[:, r : r + n, c : c + n], w, 3) for c in columns] for r in rows]
    return np.transpose(sums, (2, 0, 1, 3)) + layer.bias.value


@equation("FusedWordGrid")
def word_grid(layer, pieces, a, b):
    vectors = layer.scale * np.array(word_embedding(layer.words, pieces))
    sides = ([vectors[ids] for ids in side] for side in (a, b))
    return tile_maxima(conv2d(layer.conv, dots(*sides, layer.tiles * layer.pool)), layer.pool)
