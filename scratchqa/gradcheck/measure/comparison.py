"""One tensor's gradient beside finite differences: at every entry, or at a sample of many."""

import numpy as np
from numpy.typing import NDArray

from scratchqa.backend import Indices
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.gradcheck.report import Floats

EXHAUSTIVE = 1000  # a check with at most this many entries in all measures every one
DIRECTIONS = 3  # otherwise each tensor gets this many random directions,
SAMPLES = 16  # and this many entries


class Comparison:
    """The claimed gradient of one tensor, beside as much of the true one as has been measured."""

    def __init__(self, meter: Meter, name: str, analytic: Floats) -> None:
        self.meter = meter
        self.name = name
        self.tensor = meter.subject.tensors[name]
        self.analytic = analytic
        self.numeric = np.full(analytic.shape, np.nan)
        self.error = np.full(analytic.shape, np.nan)
        self.tried = np.zeros(analytic.shape, bool)
        self.wrong = np.zeros(analytic.shape, bool)
        self.coarse = np.zeros(analytic.shape, bool)
        self.directions = 0  # how many agreed

    @property
    def known(self) -> NDArray[np.bool_]:
        """The entries whose true slope was measured."""
        return np.asarray(np.isfinite(self.numeric))

    @property
    def skipped(self) -> Indices:
        """The flat positions of the entries that turned out to have no clear slope."""
        return np.flatnonzero(self.tried & ~self.known)

    def measure_all(self) -> None:
        """Entry by entry."""
        for position in range(self.analytic.size):
            self._entry(position)

    def measure_some(self, rng: np.random.Generator) -> None:
        """Along random directions, each of which moves every entry, and at sampled entries."""
        size = self.analytic.size
        if size <= SAMPLES + DIRECTIONS:
            return self.measure_all()
        for _ in range(DIRECTIONS):
            self.measure_direction(rng)

        # A sparse gradient is nearly all zeros, so half the samples go where it claims otherwise.
        for pool in (np.flatnonzero(self.analytic), np.arange(size)):
            for position in rng.choice(pool, min(SAMPLES // 2, len(pool)), replace=False):
                self._entry(position)

    def measure_direction(self, rng: np.random.Generator) -> None:
        """Along one random direction. If that disagrees, find an entry that does."""
        size = self.analytic.size
        if size == 0:
            return
        signs = 2.0 * rng.integers(2, size=size) - 1
        excess = self._along(np.arange(size), signs)  # NaN at a kink: neither right nor wrong
        if excess <= 1:
            self.directions += 1
        elif excess > 1 and not self.wrong.any():
            self._bisect(signs)

    def measure_pattern(self, rng: np.random.Generator) -> None:
        """Enough to tell a cause by: every entry, or a sample and the lines through a wrong one."""
        size, shape = self.analytic.size, self.analytic.shape
        if size <= EXHAUSTIVE:
            return self.measure_all()
        entry, positions = np.argwhere(self.wrong)[0], np.arange(size).reshape(shape)
        lines = [
            positions[(*entry[:axis], slice(64), *entry[axis + 1 :])] for axis in range(len(shape))
        ]
        for position in np.concatenate([rng.choice(size, SAMPLES), *lines]):
            self._entry(position)

    def _entry(self, position: int) -> None:
        if not self.tried.flat[position]:
            claimed = float(self.analytic.flat[position])
            slope = self.meter.slope(self.tensor, np.array([position]), np.ones(1), claimed)
            self.tried.flat[position] = True
            self.numeric.flat[position], self.error.flat[position] = slope.value, slope.error
            self.coarse.flat[position] = slope.coarse and np.isfinite(slope.value)
            self.wrong.flat[position] = self.meter.excess(slope, claimed) > 1

    def _along(self, where: Indices, signs: Floats) -> float:
        """How wrong the claim is along one direction, in tolerances. NaN at a kink."""
        direction = signs[where] / np.sqrt(len(where))
        claimed = float(self.analytic.reshape(-1)[where] @ direction)
        return self.meter.excess(self.meter.slope(self.tensor, where, direction, claimed), claimed)

    def _bisect(self, signs: Floats) -> None:
        """Halve a direction that disagrees until one entry is left, and measure that entry."""
        where = np.arange(len(signs))
        while len(where) > 1:
            first, second = np.array_split(where, 2)
            where = first if self._along(first, signs) > 1 else second
        self._entry(where[0])
