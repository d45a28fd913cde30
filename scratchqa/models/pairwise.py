"""What AP-MPCNN shares with a user's own model: it scores each pair alone, and ranks by a hinge."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices
from scratchqa.layer import Layer
from scratchqa.models import batching
from scratchqa.models.pair_batches import PairBatch, pair_batch
from scratchqa.models.scorer import Scorer
from scratchqa.models.settings import PairwiseSettings
from scratchqa.models.spec import Prepared
from scratchqa.tasks import ranking


class PairwiseModel(Scorer):
    settings: PairwiseSettings

    def new_loss(self) -> Layer:
        return self.task.loss(self.settings.margin)

    def batch(self, data: Prepared, pairs: Indices) -> PairBatch:
        return pair_batch(data, pairs)

    def draw(self, data: Prepared, rng: Generator, epoch: int) -> list[Indices]:
        """To rank, some answers to `batch_size` questions. Otherwise, about as many pairs."""
        s = self.settings
        if not isinstance(self.task, ranking.Ranking):
            pairs = batching.singly(np.arange(len(data.labels)))
            return [
                b.values for b in batching.shuffled(pairs, s.batch_size * (1 + s.negatives), rng)
            ]
        hard = {"random": 0, "mixed": s.negatives // 2, "hardest": s.negatives}[s.sampling]
        if epoch == 1:  # an untrained model's scores say nothing of which negatives are hard
            hard = 0
        scores = self.scores(data) if hard else None
        groups = ranking.sampled(data.corpus.labels, s.positives, s.negatives, rng, hard, scores)
        return [np.sort(batch.values) for batch in batching.shuffled(groups, s.batch_size, rng)]
