"""What each layer should compute, as plain loops over its equation. They are slow on purpose.

Each function takes the layer, for its parameters, and the layer's inputs. A Ragged output is given
as a list with one entry for each sequence.
"""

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


@equation("CosineAttention")
def cosine_attention(_, questions, answers):
    def attend(own, other):
        weights = softmax([sum(cosine(u, v) for v in other) for u in own])
        rows = [[*u, *(weight * u)] for u, weight in zip(own, weights)]
        return np.reshape(rows, (len(own), 2 * own.shape[1]))

    return list(map(attend, questions, answers)), list(map(attend, answers, questions))


@equation("ZeroPad")
def zero_pad(layer, x):
    return [np.pad(rows, [(layer.left, layer.right), (0, 0)]) for rows in x]


@equation("HolisticConv")
def holistic_conv(layer, x):
    w, b = layer.weight.value, layer.bias.value
    window, _, filters = w.shape

    def convolve(words):
        y = np.zeros((max(len(words) - window + 1, 0), filters))
        for i, f in np.ndindex(y.shape):
            y[i, f] = math.tanh(sum(words[i + k] @ w[k, :, f] for k in range(window)) + b[f])
        return y

    return [convolve(words) for words in x]


@equation("ConvBlock")
def conv_block(layer, x):
    groups = zip(layer.pads, layer.convs)
    return np.stack([max_pool(None, holistic_conv(c, zero_pad(p, x))) for p, c in groups], axis=1)


@equation("FusedConvBlock")
def fused_conv_block(layer, words):
    rows = [np.kron(c, words.vectors[i]) for i, c in zip(words.ids.values, words.scales)]
    return conv_block(layer, words.ids.like(np.array(rows)))


@equation("PairEncoder", "FusedPairEncoder")
def pair_encoder(layer, pieces, q, a):
    vectors = word_embedding(layer.words, pieces)
    sides = [[vectors[ids] for ids in side] for side in (q, a)]
    if layer.attention:
        sides = cosine_attention(None, *sides)
    return tuple(conv_block(layer.block, side) for side in sides)


@equation("MultiPerspective")
def multi_perspective(_, questions, answers):
    def compare(q, a):
        columns, groups = list(zip(q.T, a.T)), [(g, h) for g in q for h in a]
        return [
            *(measure(u, v) for measure in (cosine, math.dist) for u, v in columns),
            *(measure(u, v) for measure in (cosine, math.dist) for u, v in groups),
            *(gap for u, v in groups for gap in abs(u - v)),
        ]

    return list(map(compare, questions, answers))


@equation("Hinge")
def hinge(layer, right, wrong):
    return np.mean([max(0, layer.margin - r + w) for r, w in zip(right, wrong)])


@equation("TripleLoss")
def triple_loss(layer, scores, triples):
    return np.mean([max(0, layer.hinge.margin - scores[r] + scores[w]) for r, w in triples])


@equation("CrossEntropy")
def cross_entropy(_, logits, labels):
    return np.mean([-math.log(softmax(row)[label]) for row, label in zip(logits, labels)])


@equation("BinaryCrossEntropy")
def binary_cross_entropy(_, logits, labels):
    return np.mean([-math.log(p if y else 1 - p) for p, y in zip(logistic(logits), labels)])
