"""MT-hCNN's network, with its features, and its batches from one domain or two."""

from dataclasses import replace
from typing import Any

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Backward, Case
from scratchqa.models.features.overlap import OVERLAP_WIDTH
from scratchqa.models.model import Model
from scratchqa.models.mt_hcnn.batches import (
    SOURCE,
    TARGET,
    Conversations,
    DomainBatches,
    TurnBatch,
    turn_overlap,
)
from scratchqa.models.mt_hcnn.fused import with_shared_inputs
from scratchqa.models.mt_hcnn.network import Network, Terms, WordGrid
from scratchqa.models.mt_hcnn.settings import PRESETS, MTHCNNSettings
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.ragged import Ragged

_DOMAINS = {"target-only": [TARGET], "source-only": [SOURCE]}  # other modes train on both


class MTHCNN(Model):
    name = "mt-hcnn"
    presets = PRESETS
    settings: MTHCNNSettings
    network: Network

    def __init__(self, s: MTHCNNSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        if spec.task == "classification":  # a softmax over one candidate has no gradient
            s = replace(s, loss="squared")
        self.network = Network(s, spec.vectors.table, s.overlap * 2 * OVERLAP_WIDTH, rng)
        self.domains = _DOMAINS.get(s.transfer, [TARGET, SOURCE])
        self.loss_weights = tuple(w for d in self.domains for w in self.network.weights(d))
        self.threaded = s.freeze_vectors

    def fused(self, network: Network) -> Any:
        return with_shared_inputs(network)

    def forward(self, step: DomainBatches) -> tuple[tuple[Array, ...], tuple[Backward, ...]]:
        """The loss terms of each domain in turn."""
        by_domain, backs = zip(*map(self.network, step.batches))
        return tuple(term for terms in by_domain for term in terms), backs

    def backward(self, backs: tuple[Backward, ...], d_terms: tuple[Array, ...]) -> None:
        remaining = iter(d_terms)
        for back in backs:
            back(Terms(*(next(remaining) for _ in Terms._fields)))

    @property
    def gives_probabilities(self) -> bool:
        return self.network.s.loss != "softmax"

    def features(self, corpus: Corpus) -> Array:
        s = self.settings
        if not s.overlap:
            return super().features(corpus)
        return s.feature_gain * turn_overlap(corpus, self.spec.vocabulary, s.turns)

    def unread(self, corpus: Corpus) -> str:
        turns, grid = self.settings.turns, WordGrid.size
        lengths = Ragged.joined(corpus.items, corpus.candidates).lengths
        cuts = {
            f"examples are cut to their last {turns} turns": corpus.item_lengths.lengths > turns,
            f"texts are cut to {grid} words, for the pyramid alone": lengths > grid,
        }
        return "; ".join(f"{cut.sum():,} {what}" for what, cut in cuts.items() if cut.any())

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[DomainBatches]:
        """An epoch is one pass over each domain. A small target goes round more than once."""
        s, by_domain = self.settings, {TARGET: data, SOURCE: data.source or data}
        counts = {domain: len(by_domain[domain].corpus.examples) for domain in self.domains}
        steps = -(-max(counts.values()) // s.batch_size)
        batches = []
        for domain, count in counts.items():
            least = steps * min(s.target_batch_size, s.batch_size)
            conversations = Conversations(by_domain[domain], s.turns, domain)
            batches.append(conversations.drawn(steps, max(count, least), s.negatives, rng))
        return list(map(DomainBatches, zip(*batches)))

    def scoring_batches(self, data: Prepared) -> list[TurnBatch]:
        return Conversations(data, self.settings.turns, TARGET).in_order()

    @classmethod
    def example(cls, rng: Generator) -> Case:
        """Only the literal adversary follows the gradient of a loss, and can be checked whole."""
        transfer = str(rng.choice(["full", "shared", "target-only"]))
        sizes = {"filters": 1, "pyramid_filters": 1, "turn_filters": 1, "hidden": 2, "turns": 2}
        choices = {"transfer": transfer, "freeze_vectors": rng.integers(2)}
        return cls.example_from(rng, **sizes, **choices, adversary="literal")
