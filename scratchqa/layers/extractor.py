"""XNet's two LSTMs: one sums a document up, and the other goes through it again, knowing that."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.lstm import LSTM
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.ragged import Ragged


class Extractor(Layer):
    """h_t = LSTM(s_t, h_{t-1}), starting from the final state of an LSTM that read s in reverse.

    s: Ragged (sentences, in_width)   h: Ragged (sentences, width)

    Read last to first, a document's opening is what the state holds most freshly.
    """

    def __init__(
        self, in_width: int, width: int, rng: Generator, layers: LayerTable = LIBRARY
    ) -> None:
        self.width = width
        self.document = layers[LSTM](in_width, width, rng, True)
        self.lstm = layers[LSTM](in_width, width, rng, False)

    def forward(self, s: Ragged) -> tuple[Ragged, tuple[Array, Backward, Backward]]:
        zero = array_module(s.values).zeros((len(s), self.width), s.values.dtype)
        (_, *state), back_document = self.document(s, zero, zero)
        (h, _, _), back_lstm = self.lstm(s, *state)
        return h, (zero, back_document, back_lstm)

    def backward(self, saved: tuple[Array, Backward, Backward], d_h: Ragged) -> Ragged:
        zero, back_document, back_lstm = saved
        d_s_second, *d_state = back_lstm((d_h, zero, zero))
        unused = d_h.like(array_module(zero).zeros_like(d_h.values))
        d_s_first, _, _ = back_document((unused, *d_state))  # only its final state went on
        return d_h.like(d_s_first.values + d_s_second.values)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 3, size=2)
        return cls(in_width, width, rng), (some_sequences(rng, in_width),)
