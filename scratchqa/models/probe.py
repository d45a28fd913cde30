"""One made-up example and its scores, by which to tell that a model computes what it once did.

A saved model holds weights and no code, and the same weights give other scores under other layers.
"""

from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.models.model import Model

_TOLERANCE = 1e-3  # well above what another BLAS or another device changes by rounding


class Probe(NamedTuple):
    example: dict[str, Any]  # the arguments of an Example
    scores: list[list[float]]

    def holds_for(self, model: Model) -> bool:
        now, then = _scores(model, self.example), np.array(self.scores)
        return now.shape == then.shape and np.allclose(now, then, _TOLERANCE, _TOLERANCE)


def probe_of(model: Model) -> Probe | None:
    """There is none for a model that scores at random, as a user's own might."""
    words = sorted(model.spec.vocabulary.counts, key=model.spec.vocabulary.counts.__getitem__)[-20:]
    texts = [" ".join(words[::step]) for step in (-2, 3, -1, 2, 5)]
    kinds = model.spec.vector_kinds.items()
    vectors = {name: np.add(kind.mean, kind.std).tolist() for name, kind in kinds}
    example = {"context": texts[:2], "candidates": texts[2:], "vectors": vectors}
    probe = Probe(example, _scores(model, example).tolist())
    return probe if probe.holds_for(model) else None


def _scores(model: Model, example: dict[str, Any]) -> Array:
    return model.network_scores(model.prepare([Example(**example)]))
