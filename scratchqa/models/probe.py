"""One made-up example and its scores, by which to tell that a model computes what it once did.

A saved model holds weights and no code, and the same weights give other scores under other layers.
"""

from typing import Any, NamedTuple

import numpy as np

from scratchqa.models.model import Model

_TOLERANCE = 1e-3  # well above what another BLAS or another device changes by rounding


class Probe(NamedTuple):
    example: dict[str, Any]  # the input
    scores: list[list[float]]

    def holds_for(self, model: Model) -> bool:
        now, then = model.probe_scores(self.example), np.array(self.scores)
        return now.shape == then.shape and np.allclose(now, then, _TOLERANCE, _TOLERANCE)


def probe_of(model: Model) -> Probe | None:
    """There is none for a model that scores at random, as a user's own might."""
    example = model.probe_example()
    probe = Probe(example, model.probe_scores(example).tolist())
    return probe if probe.holds_for(model) else None
