"""What a right backward pass would give, as far as that was measured."""

from collections.abc import Sequence

import numpy as np

from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.report import Floats


class ExpectedGradients:
    """The true gradients of some tensors. Each is divided by its size, so that all count alike."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.tolerance = max(1e-5, 10 * comparisons[0].meter.relative)
        self.names = [comparison.name for comparison in comparisons]
        self._parts, truths = [], []
        for comparison in comparisons:
            if comparison.wrong.any():
                known = comparison.known
            else:  # the claim was found right, so it serves as the truth at every entry
                known = np.ones(comparison.analytic.shape, bool)
            truth = np.where(comparison.wrong, comparison.numeric, comparison.analytic)[known]
            size = max(abs(truth).max(initial=0), abs(comparison.analytic).max(initial=0)) or 1
            self._parts.append((comparison.name, known, size))
            truths.append(truth / size)
        self.truth = np.concatenate(truths)
        self.claimed = self.vector({c.name: c.analytic for c in comparisons})
        self.error = self.truth - self.claimed

    def vector(self, gradients: dict[str, Floats]) -> Floats:
        return np.concatenate([gradients[name][known] / size for name, known, size in self._parts])

    def matches(self, gradients: dict[str, Floats]) -> bool:
        limit = min(self.tolerance, abs(self.error).max() / 10)
        return bool(abs(self.vector(gradients) - self.truth).max() <= limit)
