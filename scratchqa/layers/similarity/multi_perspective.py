"""Comparing two sentences' pooled filters, across the windows and across the filters."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.join import Join
from scratchqa.layers.similarity.cosine import Cosine
from scratchqa.layers.similarity.distance import Distance


class Saved(NamedTuple):
    back_h_cosine: Backward
    back_h_distance: Backward
    back_v_cosine: Backward
    back_v_distance: Backward
    gap: Array
    back_join: Backward


class MultiPerspective(Layer):
    """y = five kinds of comparison, side by side and in this order:

        horizontal, for each filter f:           cos(q[:, f], a[:, f])   |q[:, f] - a[:, f]|
        vertical, for each pair of groups g, h:  cos(q[g], a[h])   |q[g] - a[h]|   abs(q[g] - a[h])

    q, a: (pairs, groups, filters)   y: (pairs, `width(groups, filters)`)

    Where two values are equal, abs has a kink, and we take a gradient of zero.
    """

    def __init__(self) -> None:
        self.h_cosine, self.h_distance = Cosine(1), Distance(1)
        self.v_cosine, self.v_distance = Cosine(3), Distance(3)
        self.join = Join()

    @staticmethod
    def width(groups: int, filters: int) -> int:
        """How many numbers the comparison of one pair gives."""
        return 2 * filters + groups * groups * (2 + filters)

    def forward(self, q: Array, a: Array) -> tuple[Array, Saved]:
        xp = array_module(q)
        h_cosine, back_h_cosine = self.h_cosine(q, a)
        h_distance, back_h_distance = self.h_distance(q, a)
        q_g, a_h = xp.broadcast_arrays(q[:, :, None], a[:, None, :])  # (pairs, g, h, filters)
        v_cosine, back_v_cosine = self.v_cosine(q_g, a_h)
        v_distance, back_v_distance = self.v_distance(q_g, a_h)
        gap = q_g - a_h
        y, back_join = self.join(h_cosine, h_distance, v_cosine, v_distance, xp.abs(gap))
        return y, Saved(
            back_h_cosine, back_h_distance, back_v_cosine, back_v_distance, gap, back_join
        )

    def backward(self, saved: Saved, d_y: Array) -> tuple[Array, Array]:
        d_h_cosine, d_h_distance, d_v_cosine, d_v_distance, d_abs = saved.back_join(d_y)
        d_gap = d_abs * array_module(d_y).sign(saved.gap)
        d_q_g, d_a_h = _add(
            (d_gap, -d_gap), saved.back_v_distance(d_v_distance), saved.back_v_cosine(d_v_cosine)
        )
        return _add(
            (d_q_g.sum(axis=2), d_a_h.sum(axis=1)),  # q[g] met every h, and a[h] every g
            saved.back_h_distance(d_h_distance),
            saved.back_h_cosine(d_h_cosine),
        )

    @classmethod
    def example(cls, rng: Generator) -> Case:
        shape = rng.integers(1, 3), rng.integers(2, 4), rng.integers(2, 5)
        return cls(), (rng.normal(size=shape), rng.normal(size=shape))


def _add(*paths: tuple[Array, Array]) -> tuple[Array, Array]:
    """A value that was used several times gets the sum of the gradients from all its uses."""
    return sum(d_q for d_q, _ in paths), sum(d_a for _, d_a in paths)
