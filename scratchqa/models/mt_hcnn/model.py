"""MT-hCNN's network and loss, with its features, and its batches from one domain or two."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Backward, Case, Layer
from scratchqa.losses import ListwiseCrossEntropy, SquaredError
from scratchqa.models import batching, parallel
from scratchqa.models.features.overlap import OVERLAP_WIDTH
from scratchqa.models.mt_hcnn.batches import (
    SOURCE,
    TARGET,
    TurnBatch,
    drawn,
    turn_batch,
    turn_overlap,
)
from scratchqa.models.mt_hcnn.loss import DomainTargets, SquaredAndListwise, TransferLoss
from scratchqa.models.mt_hcnn.network import Network
from scratchqa.models.mt_hcnn.settings import PRESETS, MTHCNNSettings
from scratchqa.models.scorer import Scorer
from scratchqa.models.spec import DataSpec, Prepared, Step
from scratchqa.tasks import Classification, Ranking

_DOMAINS = {"target-only": [TARGET], "source-only": [SOURCE]}  # other modes train on both
_LOSSES = {"squared": SquaredError, "softmax": ListwiseCrossEntropy, "both": SquaredAndListwise}


class MTHCNN(Scorer):
    name = "mt-hcnn"
    presets = PRESETS
    scoring_words = 4_000
    settings: MTHCNNSettings

    def __init__(
        self, s: MTHCNNSettings, spec: DataSpec, rng: Generator, loss: Layer | None = None
    ) -> None:
        """A user's loss takes the place of the matching loss, and the domain losses stay."""
        super().__init__(s, spec, rng, loss)
        self.gives_probabilities |= isinstance(self.loss, SquaredAndListwise)
        self.loss = TransferLoss(s, self.loss, rng)

    def new_network(self, rng: Generator) -> Network:
        s, spec = self.settings, self.spec
        features = 2 * OVERLAP_WIDTH if s.overlap else 0
        return Network(s, spec.vectors.table, features, spec.task.outputs, rng)

    def new_loss(self) -> Layer:
        if isinstance(self.task, Ranking):
            return _LOSSES[self.settings.loss]()
        if isinstance(self.task, Classification):  # a softmax over one score has no gradient
            return SquaredError()
        return super().new_loss()

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        return data._replace(words=data.corpus.candidates.lengths + 1)  # candidates share turns

    def features(self, corpus: Corpus) -> Array:
        s = self.settings
        if not s.overlap:
            return super().features(corpus)
        return s.feature_gain * turn_overlap(corpus, self.spec.vocabulary, s.turns)

    def batch(self, data: Prepared, pairs: Indices) -> TurnBatch:
        return turn_batch(data, pairs, self.settings.turns, TARGET)

    @property
    def limit(self) -> tuple[int, str]:
        return self.settings.turns, "turns"

    def unread(self, data: Prepared) -> Indices:
        turns = data.corpus.item_lengths.lengths[data.corpus.owners]
        return np.maximum(turns - self.settings.turns, 0)

    def forward(self, step: Step) -> tuple[Array, tuple[Backward, Backward]]:
        outputs, back_network = parallel.in_parts(self.network, step.parts)
        loss, back_loss = self.loss(outputs, step.targets)
        return loss, (back_network, back_loss)

    def backward(self, saved: tuple[Backward, Backward], d_loss: Array) -> None:
        back_network, back_loss = saved
        back_network(back_loss(d_loss)[0])

    def steps(self, data: Prepared, rng: Generator, epoch: int) -> list[Step]:
        """An epoch is one pass over each domain. A small target goes round more than once."""
        s, device, both = self.settings, self.device, {TARGET: data, SOURCE: data.source or data}
        domains = {domain: both[domain] for domain in _DOMAINS.get(s.transfer, [TARGET, SOURCE])}
        count = -(-max(len(own.corpus.examples) for own in domains.values()) // s.batch_size)
        least = count * min(s.target_batch_size, s.batch_size)
        by_domain = []
        for own in domains.values():
            labels = own.corpus.labels
            batches = drawn(labels, count, max(len(labels), least), s.negatives, rng)
            by_domain.append([self.step(own, pairs, device) for pairs in batches])
        return [_together(dict(zip(domains, steps))) for steps in zip(*by_domain)]

    def scoring_batches(self, data: Prepared, budget: int) -> list[Indices]:
        """In the file's order, so that an example's candidates share the work on its turns."""
        return batching.evenly(budget, batching.singly(np.arange(len(data.labels))), data.words)

    def batch_scores(self, data: Prepared, device: str, pairs: Indices) -> Array:
        scores, _, _ = super().batch_scores(data, device, pairs)
        return scores

    @classmethod
    def example(cls, rng: Generator) -> Case:
        """Only the literal adversary follows the gradient of a loss, and can be checked whole."""
        transfer = str(rng.choice(["full", "shared", "target-only"]))
        sizes = {"filters": 1, "pyramid_filters": 1, "turn_filters": 1, "hidden": 2, "turns": 2}
        choices = {"transfer": transfer, "freeze_vectors": rng.integers(2)}
        return cls.example_from(rng, **sizes, **choices, adversary="literal", lambda_adversary=2)


def _together(steps: dict[int, Step]) -> Step:
    """One step on the batches of all the domains."""
    parts, targets, start = [], [], 0
    for domain, step in steps.items():
        parts += [part._replace(domain=domain) for part in step.parts]
        end = start + sum(len(part.pairs.features) for part in step.parts)
        targets.append(DomainTargets(domain, slice(start, end), step.targets))
        start = end
    return Step(parts, targets)
