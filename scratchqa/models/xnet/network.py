"""XNet (Narayan et al. 2018): which sentences of a document matter?

    sentences ─ CNN ─┬─ LSTM, last to first ─┐ (its final state)
                     └───────────────────── LSTM ─┬──────────────┐
    title, captions ─ CNN ─┬─ linear ─ external attention ─ combine ─┬─ dense ─ score
    numeric vectors ───────┘                hand-crafted features ───┘

One CNN reads the sentences, the title and the captions. The first LSTM reads a document from its
end, so that the opening is the freshest part of the state from which the second starts.

`forward` keeps the backward pass of every step in `back`, and `backward` calls them in reverse.
"""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Layer
from scratchqa.layers import (
    LSTM,
    BatchNorm,
    Chain,
    Compare,
    ConvBlock,
    Dropout,
    ExternalAttention,
    Gather,
    Join,
    Linear,
    SentenceEncoder,
    Tanh,
    WordEmbedding,
)
from scratchqa.models.xnet.batches import DocumentBatch
from scratchqa.models.xnet.settings import XNetSettings
from scratchqa.ragged import Ragged


class SideItems(Layer):
    """e = each document's side items at one width: an item x of kind k becomes x W_k + b_k.

    kinds: for each kind, Ragged (items, that kind's width)   e: Ragged (all items, width)

    Each has one sequence for each document, which is empty if it has no item of that kind.
    """

    def __init__(self, widths: Sequence[int], width: int, rng: Generator) -> None:
        self.maps = [Linear(in_width, width, rng) for in_width in widths]
        self.gather = Gather()

    def forward(self, *kinds: Ragged) -> tuple[Ragged, SimpleNamespace]:
        xp = array_module(kinds[0].values)
        back = SimpleNamespace(ends=np.cumsum([len(x.values) for x in kinds]).tolist())
        mapped, back.maps = zip(*(linear(x) for linear, x in zip(self.maps, kinds)))
        # The rows lie kind after kind. Sort them by document.
        order = np.argsort(np.concatenate([x.owners for x in kinds]), kind="stable")
        by_document = Ragged(xp.asarray(order), sum(x.lengths for x in kinds))
        e, back.gather = self.gather(Ragged.joined(*mapped).values, by_document)
        return e, back

    def backward(self, back: SimpleNamespace, d_e: Ragged) -> tuple[Ragged, ...]:
        d_rows, _ = back.gather(d_e)
        d_mapped = array_module(d_rows).split(d_rows, back.ends[:-1])
        return tuple(back_map(d) for back_map, d in zip(back.maps, d_mapped))


class Network(Layer):
    """A batch of documents gives the scores of their sentences: (sentences, classes).

    batch.pieces: for each distinct word, its rows in the table of word vectors
    batch.texts: every sentence, and then every title and caption, as numbers among those words
    batch.features: for each document, a row for each sentence, of counts such as word overlap
    batch.items: for each document, an entry for each title and caption; only its lengths are read
    batch.vectors: for each kind of numeric side information, each document's vector if it has one

    To pick sentences, `classes` is 1, and a score is the log-odds of being chosen.
    """

    def __init__(
        self,
        s: XNetSettings,
        table: Array,
        features: int,
        side_widths: list[int],
        classes: int,
        rng: Generator,
    ) -> None:
        self.width, encoded = s.width, s.windows * s.filters
        self.encoder = SentenceEncoder(
            WordEmbedding(table, not s.freeze_vectors),
            Dropout(s.vector_dropout, rng),
            ConvBlock(table.shape[1], s.filters, range(1, s.windows + 1), "same", rng),
        )
        self.drop = Dropout(s.dropout, rng)
        self.document = LSTM(encoded, s.width, rng, True)  # in reverse
        self.extractor = LSTM(encoded, s.width, rng, False)
        self.side = SideItems([encoded, *side_widths], s.width, rng)
        self.attention = ExternalAttention()
        self.combine = Compare() if s.combine == "interact" else Join()
        self.standardize = BatchNorm(features) if features else Chain()
        self.join = Join()
        if s.combine == "interact":
            hidden = [Linear(4 * s.width + features, s.width, rng), Tanh()]
        else:  # all linear, so a lone title shifts the scores of all its sentences alike
            hidden = [Linear(2 * s.width + features, s.width, rng)]
        self.head = Chain(*hidden, Linear(s.width, classes, rng))

    def forward(self, batch: DocumentBatch) -> tuple[Array, SimpleNamespace]:
        back, sentences = SimpleNamespace(), len(batch.features.values)
        encoded, back.encoder = self.encoder(batch.pieces, batch.texts)  # a row for each text
        texts, back.drop = self.drop(encoded)
        x = batch.features.like(texts[:sentences])  # for each document, its sentences
        side_texts = batch.items.like(texts[sentences:])  # and its title and captions

        back.zero = zero = array_module(texts).zeros((len(x), self.width), texts.dtype)
        (_, h_0, c_0), back.document = self.document(x, zero, zero)  # (documents, width)
        (h, _, _), back.extractor = self.extractor(x, h_0, c_0)  # Ragged (sentences, width)

        e, back.side = self.side(side_texts, *batch.vectors)  # Ragged (side items, width)
        attended, back.attention = self.attention(h, e)  # Ragged (sentences, width)
        combined, back.combine = self.combine(h, attended)

        features, back.standardize = self.standardize(batch.features)
        joined, back.join = self.join(combined, features)
        scores, back.head = self.head(joined.values)  # (sentences, classes)
        return scores, back

    def backward(self, back: SimpleNamespace, d_scores: Array) -> None:
        d_joined = back.head(d_scores)
        d_combined, d_features = back.join(d_joined)
        back.standardize(d_features)  # for its gain and bias

        d_h_combined, d_attended = back.combine(d_combined)
        d_h_attending, d_e = back.attention(d_attended)
        d_h = d_h_combined + d_h_attending  # h was both combined and the query of the attention
        d_side_texts, *_ = back.side(d_e)

        # An LSTM has three outputs. Those that were not used have a gradient of zero.
        d_x_extractor, d_h_0, d_c_0 = back.extractor((d_h, back.zero, back.zero))
        d_x_document, _, _ = back.document((0 * d_h, d_h_0, d_c_0))
        d_x = d_x_extractor + d_x_document  # both LSTMs read the sentences

        d_texts = Ragged.joined(d_x, d_side_texts).values
        d_encoded = back.drop(d_texts)
        back.encoder(d_encoded)
