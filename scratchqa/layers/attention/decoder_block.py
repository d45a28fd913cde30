"""The block of which Llama (Touvron et al. 2023) is a stack."""

from types import SimpleNamespace

from numpy.random import Generator

from scratchqa.layer import Case, Layer
from scratchqa.layers.attention.grouped_query_attention import GroupedQueryAttention
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.layers.basic.gated_feed_forward import GatedFeedForward
from scratchqa.layers.basic.rms_norm import RMSNorm
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class DecoderBlock(Layer):
    """First each token reads those before it, and then each is worked on alone.

        h = x + attention(attention_norm(x))
        y = h + feed_forward(feed_forward_norm(h))

    x, h, y: Ragged (tokens, width)

    BERT's block normalises each sum. This one normalises only what each half reads, so the
    gradient goes from the last block to the first through nothing but sums.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        groups: int,
        hidden: int,
        rng: Generator,
        theta: float = 10_000.0,
        epsilon: float = 1e-6,
    ) -> None:
        self.attention_norm = RMSNorm(width, epsilon)
        self.attention = GroupedQueryAttention(width, heads, groups, rng, theta)
        self.feed_forward_norm = RMSNorm(width, epsilon)
        self.feed_forward = GatedFeedForward(width, hidden, rng)

    def forward(
        self, x: Ragged, cache: KeyValueCache | None = None
    ) -> tuple[Ragged, SimpleNamespace]:
        back = SimpleNamespace()
        z, back.attention_norm = self.attention_norm(x.values)
        attended, back.attention = self.attention(x.like(z), cache)
        h = x.values + attended.values
        z, back.feed_forward_norm = self.feed_forward_norm(h)
        change, back.feed_forward = self.feed_forward(z)
        return x.like(h + change), back

    def backward(self, back: SimpleNamespace, d_y: Ragged) -> Ragged:
        # A sum hands its gradient to both of its terms.
        d_h = d_y.values + back.feed_forward_norm(back.feed_forward(d_y.values))
        d_x = d_h + back.attention_norm(back.attention(d_y.like(d_h)).values)
        return d_y.like(d_x)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        heads, hidden = int(rng.integers(1, 3)), int(rng.integers(2, 5))
        return cls(4, heads, 1, hidden, rng, theta=10.0), (some_sequences(rng, 4),)
