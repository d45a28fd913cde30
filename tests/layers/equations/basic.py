"""The table of equations, and the layers that every model uses."""

import math

import numpy as np

EQUATIONS = {}


def equation(*names):
    def register(function):
        EQUATIONS.update(dict.fromkeys(names, function))
        return function

    return register


def cosine(a, b):
    norms = math.hypot(*a) * math.hypot(*b)
    return sum(a * b) / norms if norms else 0.0


def softmax(energies):
    return [math.exp(e) / sum(map(math.exp, energies)) for e in energies]


def logistic(z):
    return 1 / (1 + np.exp(-z))


def along(axis, function, a, b):
    a, b = np.moveaxis(a, axis, -1), np.moveaxis(b, axis, -1)
    return [[function(u, v) for u, v in zip(row_a, row_b)] for row_a, row_b in zip(a, b)]


@equation("Linear")
def linear(layer, x):
    w, b = layer.weight.value, layer.bias.value
    return [[sum(row * w[:, j]) + b[j] for j in range(len(b))] for row in x]


EQUATIONS["Tanh"] = lambda _, x: (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x))
EQUATIONS["Sigmoid"] = lambda _, x: logistic(x)
EQUATIONS["ReLU"] = lambda _, x: [[v if v > 0 else 0 for v in row] for row in x]
EQUATIONS["Dropout"] = lambda _, x: x  # in prediction; training has tests of its own
EQUATIONS["Embedding"] = lambda layer, ids: [layer.table.value[i] for i in ids]
EQUATIONS["SequenceSoftmax"] = lambda _, x: [softmax(energies) for energies in x]
EQUATIONS["Cosine"] = lambda layer, a, b: along(layer.axis, cosine, a, b)
EQUATIONS["Distance"] = lambda layer, a, b: along(layer.axis, math.dist, a, b)
EQUATIONS["Join"] = lambda _, *parts: [[v for p in row for v in p.flat] for row in zip(*parts)]


@equation("Chain")
def chain(layer, x):
    for step in layer.steps:
        x = np.array(EQUATIONS[type(step).__name__](step, x))
    return x


@equation("MeanPool")
def mean_pool(_, x):
    return [[sum(column) / max(len(column), 1) for column in rows.T] for rows in x]


@equation("MaxPool")
def max_pool(_, x):
    return [[max(column, default=0) for column in rows.T] for rows in x]


@equation("WordEmbedding")
def word_embedding(layer, pieces):
    return np.array(mean_pool(None, [layer.lookup.table.value[ids] for ids in pieces]))


@equation("Normalize")
def normalize(layer, x):
    return np.apply_along_axis(lambda v: v / math.hypot(*v), layer.axis, x)


@equation("BatchNorm")
def batch_norm(layer, x):  # in prediction; training is compared with PyTorch
    z = (x - layer.mean.value) / np.sqrt(layer.variance.value + layer.epsilon)
    return layer.gain.value * z + layer.bias.value


@equation("Maxout")
def maxout(layer, x):
    return [[max(r[j : j + layer.pieces]) for j in range(0, len(r), layer.pieces)] for r in x]


@equation("Compare")
def compare(_, a, b):
    return np.reshape([[*u, *v, *(u - v), *(u * v)] for u, v in zip(a, b)], (-1, 4 * a.shape[1]))


@equation("Residual")
def residual(layer, x):
    return x + chain(layer.branch, x)


@equation("Gather")
def gather(_, x, ids):
    return [x[i] for i in ids]
