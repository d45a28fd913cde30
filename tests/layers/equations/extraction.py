"""The layers of XNet."""

import numpy as np

from tests.layers.equations.basic import equation, linear, word_embedding
from tests.layers.equations.convolution import conv_block
from tests.layers.equations.recurrence import aligned, lstm


@equation("ExternalAttention")
def external_attention(_, h, e):
    return aligned(h, e, np.dot)


@equation("SideItems")
def side_items(layer, *kinds):
    def items(document):
        rows = [row for dense, x in zip(layer.maps, document) for row in linear(dense, x)]
        return np.reshape(rows, (-1, len(layer.maps[0].bias.value)))

    return list(map(items, zip(*kinds)))


@equation("Extractor")
def extractor(layer, s):
    assert (layer.document.reverse, layer.lstm.reverse) == (True, False)
    zero = np.zeros((len(s), layer.width))
    _, h, c = lstm(layer.document, s, zero, zero)
    return lstm(layer.lstm, s, h, c)[0]


@equation("SentenceEncoder")
def sentence_encoder(layer, pieces, texts):
    vectors = word_embedding(layer.words, pieces)
    return conv_block(layer.block, [vectors[ids] for ids in texts]).reshape(len(texts), -1)
