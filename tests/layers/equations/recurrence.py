"""The layers of the dual-entailment model and of XNet."""

import numpy as np

from tests.layers.equations.basic import (
    compare,
    equation,
    linear,
    logistic,
    softmax,
    word_embedding,
)


@equation("LSTM")
def lstm(layer, x, h_first, c_first):
    w, u, b = layer.weight.value, layer.recurrent.value, layer.bias.value

    def read(words, h, c):
        y = np.zeros((len(words), len(h)))
        for t in range(len(words))[:: -1 if layer.reverse else 1]:
            i, f, o, g = (words[t] @ w[k] + h @ u[k] + b[k, 0] for k in range(4))
            c = logistic(f) * c + logistic(i) * np.tanh(g)
            y[t] = h = logistic(o) * np.tanh(c)
        return y, h, c

    return tuple(zip(*map(read, x, h_first, c_first)))


@equation("Scan")
def scan(layer, x):
    zero = np.zeros((len(x), layer.width))
    return lstm(layer.lstm, x, zero, zero)[0]


@equation("BiLSTM")
def bilstm(layer, x):
    assert (layer.onward.lstm.reverse, layer.reverse.lstm.reverse) == (False, True)
    return list(map(np.hstack, zip(scan(layer.onward, x), scan(layer.reverse, x))))


@equation("HybridEmbedding")
def hybrid_embedding(layer, pieces, ids):
    fixed = linear(layer.project, word_embedding(layer.fixed, pieces))
    return [p + layer.trained.table.value[i] for p, i in zip(np.array(fixed), ids)]


def aligned(h, other, score):
    def mix(own, others):
        a = np.zeros_like(own)
        for i, word in enumerate(own):
            a[i] = sum(w * v for w, v in zip(softmax([score(word, v) for v in others]), others))
        return a

    return list(map(mix, h, other))


@equation("SoftAlignment")
def soft_alignment(_, h, other):
    return aligned(h, other, np.dot)


@equation("ExternalAttention")
def external_attention(_, h, e):
    return aligned(h, e, np.dot)


@equation("MeanAlignment")
def mean_alignment(_, h, other):
    return aligned(h, other, lambda *_: 0)


@equation("Merge")
def merge(layer, h, a):
    dense = layer.dense.steps[0]
    rows = (linear(dense, compare(None, own, counterparts)) for own, counterparts in zip(h, a))
    return [np.maximum(m, 0).reshape(-1, len(dense.bias.value)) for m in rows]


@equation("LastStep")
def last_step(_, x):
    return [rows[-1] if len(rows) else np.zeros(rows.shape[1]) for rows in x]
