"""What a right backward pass would give, as far as that was measured."""

from collections.abc import Sequence

import numpy as np

from scratchqa.gradcheck.measure.comparison import Survey
from scratchqa.gradcheck.report import Floats


class Goal:
    """The true gradients of some tensors. Each is divided by its size, so that all count alike."""

    def __init__(self, surveys: Sequence[Survey]) -> None:
        self.tolerance = max(1e-5, 10 * surveys[0].meter.relative)
        self.names = [survey.name for survey in surveys]
        self._parts, truths = [], []
        for survey in surveys:
            known = survey.known if survey.wrong.any() else np.ones(survey.analytic.shape, bool)
            truth = np.where(survey.wrong, survey.numeric, survey.analytic)[known]
            size = max(abs(truth).max(initial=0), abs(survey.analytic).max(initial=0)) or 1
            self._parts.append((survey.name, known, size))
            truths.append(truth / size)
        self.truth = np.concatenate(truths)
        self.claimed = self.vector({survey.name: survey.analytic for survey in surveys})
        self.error = self.truth - self.claimed

    def vector(self, gradients: dict[str, Floats]) -> Floats:
        return np.concatenate([gradients[name][known] / size for name, known, size in self._parts])

    def is_met(self, gradients: dict[str, Floats]) -> bool:
        limit = min(self.tolerance, abs(self.error).max() / 10)
        return bool(abs(self.vector(gradients) - self.truth).max() <= limit)
