"""The layers of AP-MPCNN."""

import math

import numpy as np

from tests.layers.equations.basic import cosine, equation, max_pool, softmax, word_embedding


@equation("CosineAttention")
def cosine_attention(_, questions, answers):
    def attend(own, other):
        weights = softmax([sum(cosine(u, v) for v in other) for u in own])
        rows = [[*u, *(weight * u)] for u, weight in zip(own, weights)]
        return np.reshape(rows, (len(own), 2 * own.shape[1]))

    return list(map(attend, questions, answers)), list(map(attend, answers, questions))


@equation("MaxAttention")
def max_attention(_, sentences, others):
    def attend(own, other):
        weights = [max((cosine(u, v) for v in other), default=0) for u in own]
        return np.reshape([weight * u for u, weight in zip(own, weights)], own.shape)

    return list(map(attend, sentences, others))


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


@equation("FusedPairEncoder")
def pair_encoder(layer, pieces, q, a):
    vectors = word_embedding(layer.words, pieces)
    sides = [[vectors[ids] for ids in side] for side in (q, a)]
    matched = max_attention(None, *sides), max_attention(None, *sides[::-1])
    if layer.copies > 1:
        sides = cosine_attention(None, *sides)
    if layer.copies > 2:
        sides = [list(map(np.hstack, zip(*parts))) for parts in zip(sides, matched)]
    return tuple(conv_block(layer.block, side) for side in sides)


@equation("SentenceEncoder", "FusedSentenceEncoder")
def sentence_encoder(layer, pieces, texts):
    vectors = word_embedding(layer.words, pieces)
    return conv_block(layer.block, [vectors[ids] for ids in texts]).reshape(len(texts), -1)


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
