"""`MultiPerspective`, with few passes over its largest arrays."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import transposed
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.join import Join
from scratchqa.layers.similarity.cosine import Cosine
from scratchqa.layers.similarity.distance import Distance
from scratchqa.layers.similarity.multi_perspective import MultiPerspective
from scratchqa.layers.similarity.normalize import Normalize


class Saved(NamedTuple):
    back_h_cosine: Backward
    back_h_distance: Backward
    back_units: Backward
    units: Array
    gap: Array
    v_distance: Array
    back_join: Backward


class FusedMultiPerspective(Layer):
    """The same y as `MultiPerspective`.

    Each group is normalised once, and not once for each group that it meets. The vertical cosines
    are then a small product for each pair, and the distances share the gaps with `abs`.
    """

    replaces = (MultiPerspective, Cosine, Distance)
    float_inputs = MultiPerspective.float_inputs

    def forward(self, q: Array, a: Array) -> tuple[Array, Saved]:
        xp = array_module(q)
        h_cosine, back_h_cosine = Cosine(1)(q, a)
        h_distance, back_h_distance = Distance(1)(q, a)
        units, back_units = Normalize()(xp.stack([q, a]))
        v_cosine = units[0] @ transposed(units[1])
        gap = q[:, :, None] - a[:, None, :]
        v_distance = xp.sqrt(xp.einsum("pghf,pghf->pgh", gap, gap))
        y, back_join = Join()(h_cosine, h_distance, v_cosine, v_distance, xp.abs(gap))
        return y, Saved(
            back_h_cosine, back_h_distance, back_units, units, gap, v_distance, back_join
        )

    def backward(self, saved: Saved, d_y: Array) -> tuple[Array, Array]:
        xp, (*_, units, gap, v_distance, back_join) = array_module(d_y), saved
        d_h_cosine, d_h_distance, d_v_cosine, d_v_distance, d_abs = back_join(d_y)
        d_gap = xp.sign(gap)
        d_gap *= d_abs
        d_gap += gap * (d_v_distance / xp.where(v_distance > 0, v_distance, xp.inf))[..., None]
        d_units = xp.stack([d_v_cosine @ units[1], transposed(d_v_cosine) @ units[0]])
        d_q, d_a = saved.back_units(d_units)
        d_q += d_gap.sum(axis=2)
        d_a -= d_gap.sum(axis=1)
        for d_own, d_other in saved.back_h_cosine(d_h_cosine), saved.back_h_distance(d_h_distance):
            d_q += d_own
            d_a += d_other
        return d_q, d_a

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), MultiPerspective.example(rng)[1]
