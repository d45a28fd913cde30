"""A model of one's own, in one plain layer. `train` supplies the data, the loss and the loop.

Train it, and then name this file again to load it:

    scratchqa train examples/own_model.py --data wikiqa --out runs/mine
    scratchqa evaluate runs/mine --data wikiqa --layers examples/own_model.py
"""

from scratchqa import Layer
from scratchqa.layers import Chain, Dropout, Linear, MaxPool, Merge, SoftAlignment, Tanh


class Mine(Layer):
    """Find each answer word's counterpart in the question, and score the best matches."""

    def __init__(self, width, rng):
        self.encode = Chain(Dropout(0.1, rng), Linear(width, 100, rng), Tanh())
        self.align = SoftAlignment()
        self.merge = Merge(100, rng)
        self.head = Chain(MaxPool(), Dropout(0.3, rng), Linear(100, 1, rng))

    def forward(self, question, answer):
        q, back_q = self.encode(question)  # Ragged (words, 100)
        a, back_a = self.encode(answer)  # the same weights
        aligned, back_align = self.align(a, q)  # Ragged (words of the answer, 100)
        m, back_merge = self.merge(a, aligned)
        scores, back_head = self.head(m)  # (pairs, 1)
        return scores[:, 0], (back_q, back_a, back_align, back_merge, back_head)

    def backward(self, saved, d_scores):
        back_q, back_a, back_align, back_merge, back_head = saved
        d_m = back_head(d_scores[:, None])
        d_a_merged, d_aligned = back_merge(d_m)
        d_a_aligned, d_q = back_align(d_aligned)
        d_a = d_a_merged + d_a_aligned  # a was used twice
        return back_q(d_q), back_a(d_a)
