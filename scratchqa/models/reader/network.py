"""BERT as a reader (Devlin et al. 2019): where in the passage does the answer start, and end?

    [CLS] question [SEP] passage [SEP]
      │
    BERT ─ a row for each token ─ Linear ─ for each token, a start logit and an end logit

A span's score is the start logit of its first token plus the end logit of its last. The span that
starts and ends at [CLS] stands for no answer.
"""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Layer
from scratchqa.layers import Linear
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.network import Bert
from scratchqa.models.reader.settings import ReaderSettings


class Network(Layer):
    """A batch of windows gives the logits of all their tokens, end to end: (tokens, 2)."""

    def __init__(self, s: ReaderSettings, entries: int, rng: Generator) -> None:
        self.bert = Bert(s, entries, rng)
        self.span = Linear(s.width, 2, rng)

    def forward(self, batch: TokenBatch) -> tuple[Array, tuple[TokenBatch, Backward, Backward]]:
        rows, back_bert = self.bert(batch)  # Ragged (tokens, width)
        logits, back_span = self.span(rows.values)  # (tokens, 2)
        return logits, (batch, back_bert, back_span)

    def backward(self, saved: tuple[TokenBatch, Backward, Backward], d_logits: Array) -> None:
        batch, back_bert, back_span = saved
        back_bert(batch.tokens.like(back_span(d_logits)))
