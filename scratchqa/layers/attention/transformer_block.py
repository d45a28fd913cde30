"""The transformer block (Vaswani et al. 2017), of which BERT is a stack."""

from types import SimpleNamespace

from numpy.random import Generator

from scratchqa.layer import Case, Layer
from scratchqa.layers.attention.self_attention import SelfAttention
from scratchqa.layers.basic.activations import GELU
from scratchqa.layers.basic.chain import Chain
from scratchqa.layers.basic.dropout import Dropout
from scratchqa.layers.basic.layer_norm import LayerNorm
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class TransformerBlock(Layer):
    """First the words read one another, and then each is worked on alone.

        h = attention_norm(x + dropout(attention(x)))
        y = output_norm(h + feed_forward(h))

    x, h, y: Ragged (words, width)

    `feed_forward` widens a row to `hidden` entries, applies GELU, narrows it again, and ends with
    dropout. Each half adds to its input, so each input gets two gradients: one straight from the
    sum, and one through the half.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        hidden: int,
        rng: Generator,
        causal: bool = False,
        dropout: float = 0.0,
        epsilon: float = 1e-5,
    ) -> None:
        self.attention = SelfAttention(width, heads, rng, causal, dropout)
        self.drop = Dropout(dropout, rng)
        self.attention_norm = LayerNorm(width, epsilon)
        self.feed_forward = Chain(
            Linear(width, hidden, rng), GELU(), Linear(hidden, width, rng), Dropout(dropout, rng)
        )
        self.output_norm = LayerNorm(width, epsilon)

    def forward(self, x: Ragged) -> tuple[Ragged, SimpleNamespace]:
        back = SimpleNamespace()
        attended, back.attention = self.attention(x)
        kept, back.drop = self.drop(attended)
        h, back.attention_norm = self.attention_norm(x + kept)
        change, back.feed_forward = self.feed_forward(h)
        y, back.output_norm = self.output_norm(h + change)
        return y, back

    def backward(self, back: SimpleNamespace, d_y: Ragged) -> Ragged:
        d_change = back.output_norm(d_y)  # a sum hands its gradient to both of its terms
        d_h = d_change + back.feed_forward(d_change)
        d_kept = back.attention_norm(d_h)
        d_x: Ragged = d_kept + back.attention(back.drop(d_kept))
        return d_x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        heads, hidden = int(rng.integers(1, 3)), int(rng.integers(2, 5))
        layer = cls(4, heads, hidden, rng, causal=rng.random() < 0.3, dropout=rng.choice([0, 0.2]))
        return layer, (some_sequences(rng, 4),)
