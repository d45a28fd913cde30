"""The order in which a recurrent layer visits the rows of a batch."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices, array_module
from scratchqa.ragged import Ragged


class Step(NamedTuple):
    """Indices into a tape: the slots that one step fills, and those that it continues from."""

    now: Any
    before: Any


class Schedule:
    """A *tape* has a slot for each row, step by step, and then one for each initial state.

    Within a step the longest sequence comes first, so the ones still running are always at the
    front: a step is one slice, and the batch shrinks as sequences end. For "ab" and "XYZ":

        slot    0  1   2  3   4   5  6
        holds   X  a | Y  b | Z | the initial states of XYZ and ab

    steps:    the slices of each step, in order
    slots:    for each row of x, its slot;  rows: for each such slot, its row of x
    previous: for each such slot, the one that its sequence filled a step earlier
    first, last: for each sequence, the slots of its initial and of its final state
    """

    steps: Sequence[Step]

    def __init__(self, x: Ragged, reverse: bool) -> None:
        running = np.bincount(x.positions).tolist()
        starts = [0, *accumulate(running)]  # starts[-1] serves as step -1
        self.steps = [
            Step(_slice(starts[t], count), _slice(starts[t - 1], count))
            for t, count in enumerate(running)
        ]
        self.size = len(x.values) + len(x)
        indices = x.indices(_onward, array_module(x.values))
        self.slots, self.rows, self.previous, self.first, self.last, mirrored = indices
        if reverse:
            self.slots, self.rows = self.slots[mirrored], mirrored[self.rows]

    def tape(self, states: Array, slots: Array) -> Array:
        """A tape that has these states in these slots, and zeros in the others."""
        tape = array_module(states).zeros((self.size, states.shape[1]), states.dtype)
        tape[slots] = states
        return tape


def _onward(x: Ragged) -> Sequence[Indices]:
    """The indices for reading first to last; and for each row, the one as far from the end."""
    ranks = np.argsort(np.argsort(-x.lengths, kind="stable"))
    times, row_ranks = x.positions, x.spread(ranks)
    starts = np.concatenate([[0], np.cumsum(np.bincount(times))])
    slots = starts[times] + row_ranks
    rows = np.empty_like(slots)
    rows[slots] = np.arange(len(slots))
    previous = (starts[times - 1] + row_ranks)[rows]
    first, last = starts[-1] + ranks, starts[x.lengths - 1] + ranks
    return slots, rows, previous, first, last, x.spread(x.starts + x.lengths - 1) - times


def _slice(start: int, count: int) -> Any:
    return ..., slice(start, start + count), slice(None)  # an earlier axis may hold the gates
