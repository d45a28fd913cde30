"""What AP-MPCNN shares with a user's own model: it scores each pair alone, and ranks by a hinge."""

from numpy.random import Generator

from scratchqa.models import pair_batches
from scratchqa.models.batching import shuffled_runs
from scratchqa.models.model import Model
from scratchqa.models.pair_batches import PairBatch
from scratchqa.models.settings import PairwiseSettings
from scratchqa.models.spec import Prepared


class PairwiseModel(Model):
    """It trains on triplets for a ranking task, and on labelled pairs for classification."""

    settings: PairwiseSettings

    @property
    def gives_probabilities(self) -> bool:
        return self.spec.task == "classification"  # a hinge cares only for the order

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[PairBatch]:
        s = self.settings
        if self.spec.task == "classification":
            return pair_batches.shuffled_pairs(data, s.batch_size * (1 + s.negatives), rng)
        # An untrained model's scores say nothing of which negatives are hard.
        scores = self.scores(data).values if epoch > 1 and s.sampling != "random" else None
        groups = pair_batches.sample_negatives(data.corpus.labels, scores, s, rng)
        runs = shuffled_runs(len(groups), s.batch_size, rng)
        return [pair_batches.triplet_batch(data, [groups[i] for i in run]) for run in runs]

    def scoring_batches(self, data: Prepared) -> list[PairBatch]:
        return pair_batches.pairs_in_order(data)
