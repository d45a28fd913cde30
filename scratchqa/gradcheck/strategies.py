"""Hypothesis strategies for gradient tests.

    @given(examples(MyLayer))
    def test_backward_is_the_derivative_of_forward(case):
        layer, inputs = case
        assert_gradients(layer, *inputs)

They draw shapes and a seed, never the values themselves. Hypothesis shrinks values towards zeros
and ties, which is just where ReLU and max have no derivative.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from scratchqa.gradcheck.examples import build_example
from scratchqa.gradcheck.report import Floats
from scratchqa.layer import Case, Layer
from scratchqa.ragged import Ragged

__all__ = ["arrays", "examples", "generators", "raggeds"]

Size = int | st.SearchStrategy[int]

_SEEDS = st.integers(0, 2**32 - 1)
_SIZES = st.integers(1, 5)
_LENGTHS = st.lists(st.integers(0, 5), min_size=1, max_size=4)


def generators() -> st.SearchStrategy[np.random.Generator]:
    """Seeded NumPy generators."""
    return _SEEDS.map(np.random.default_rng)


@st.composite
def arrays(draw: st.DrawFn, *shape: Size) -> Floats:
    """Normal float64 values. Each axis is a number or a strategy; by default, a small matrix."""
    sizes = [_size(draw, size) for size in shape or (_SIZES, _SIZES)]
    return _values(draw).normal(size=sizes)


@st.composite
def raggeds(
    draw: st.DrawFn, width: Size = _SIZES, lengths: st.SearchStrategy[list[int]] = _LENGTHS
) -> Ragged:
    """Batches of sequences of normal vectors. By default some sequences are empty."""
    drawn = draw(lengths)
    return Ragged(_values(draw).normal(size=(sum(drawn), _size(draw, width))), drawn)


@st.composite
def examples(draw: st.DrawFn, cls: type[Layer]) -> Case:
    """`(layer, inputs)` from `cls.example`. What it takes from `rng.integers` shrinks."""
    rng = _ShrinkingGenerator(_values(draw).bit_generator)
    rng.draw = draw
    try:
        return build_example(cls, rng)
    finally:
        rng.draw = None  # a layer may keep the generator, and use it when drawing is over


def _size(draw: st.DrawFn, size: Size) -> int:
    return draw(size) if isinstance(size, st.SearchStrategy) else size


def _values(draw: st.DrawFn) -> np.random.Generator:
    """A generator unlike the others in this test, even when all seeds have shrunk to zero.

    Otherwise two arrays of one shape would come out equal, which is a tie at every entry.
    """
    siblings = draw(st.shared(st.builds(list[None]), key=__name__))
    siblings.append(None)
    return np.random.default_rng([draw(_SEEDS), 3, len(siblings)])


class _ShrinkingGenerator(np.random.Generator):
    """A generator that leaves its whole numbers (sizes, lengths, ids) to Hypothesis."""

    draw: Callable[[st.SearchStrategy[int]], int] | None = None

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        seeded = super().integers(low, high, size, dtype, endpoint)  # it checks the arguments too
        if self.draw is None or np.size(seeded) > 64:  # Hypothesis has room for only so many
            return seeded
        if high is None:
            low, high = 0, low
        lows, highs = (np.broadcast_to(end, np.shape(seeded)) for end in (low, high))
        drawn = [
            self.draw(st.integers(int(a), int(b) if endpoint else int(b) - 1))
            for a, b in zip(lows.flat, highs.flat)
        ]
        return np.array(drawn, dtype).reshape(np.shape(seeded))[()]
