"""MT-hCNN: which reply fits the conversation, in a domain with little data?

    source ─┬─ source matcher ─ O_s ─┬─ the source's output layer
            ├─ shared matcher ─ O_c ─┤
    target ─┴─ target matcher ─ O_t ─┴─ the target's output layer

That is `transfer=full`, where `Separation` keeps the domain out of O_c, and in O_s and O_t. The
other modes have the shared matcher alone.
"""

from copy import deepcopy
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case
from scratchqa.layers import Dropout, Join, Linear, WordEmbedding
from scratchqa.layers.choice_loss import ChoiceLoss
from scratchqa.layers.pyramid import POOL, TILES
from scratchqa.layers.separation import Separation
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.turn_matcher import Sizes, TurnMatcher
from scratchqa.losses import SquaredError
from scratchqa.models.corpus import Corpus
from scratchqa.models.features import OVERLAP_WIDTH
from scratchqa.models.model import Grounding, Model, Prepared
from scratchqa.models.mt_hcnn_settings import MTHCNNSettings
from scratchqa.models.turn_batches import (
    SOURCE,
    TARGET,
    Conversations,
    Lesson,
    TurnBatch,
    turn_overlap,
)
from scratchqa.ragged import Ragged

_DOMAINS = {"target-only": [TARGET], "source-only": [SOURCE]}  # other modes train on both


class Saved(NamedTuple):
    features: tuple[Array, ...]  # O_c, and then the domain's own if it has any
    heard: Array  # the domain's own features were multiplied by this one number
    back_matchers: tuple[Backward, ...]
    back_join: Backward
    back_output: Backward


class Losses(NamedTuple):
    scoring: Saved
    back_squared: Backward
    back_choice: Backward | None
    back_separation: Backward | None


class MTHCNN(Model):
    """A multi-turn hybrid CNN, with shared and private networks for transfer."""

    name = "mt-hcnn"
    presets = {  # noqa: RUF012
        "default": MTHCNNSettings(),
        "paper": MTHCNNSettings(
            filters=300,
            hidden=128,
            overlap=False,
            loss="squared",
            wrongs=9,
            target_batch_size=4,
            private_dropout=0.0,
            l1=0.05,
        ),
    }
    settings: MTHCNNSettings

    def __init__(
        self,
        settings: MTHCNNSettings,
        grounding: Grounding,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        super().__init__(settings, grounding, rng, layers)
        s, full = settings, settings.transfer == "full"
        self.domains = _DOMAINS.get(s.transfer, [TARGET, SOURCE])
        words = layers[WordEmbedding](grounding.vectors.table, False, layers)
        counted = s.overlap * 2 * OVERLAP_WIDTH
        sizes = Sizes(s.filters, s.pyramid_filters, counted, s.turn_filters, s.hidden)
        matcher = partial(layers[TurnMatcher], words, sizes, s.dropout, rng, layers)
        self.shared = matcher()
        self.private = [matcher(), matcher()] if full else []  # by domain
        self.drop_private = layers[Dropout](s.private_dropout, rng)
        self.join = layers[Join]()
        output = layers[Linear]((1 + full) * s.hidden, 1, rng)
        # Two output layers start out equal, so that both domains want the same of O_c.
        self.outputs = [output, deepcopy(output) if s.transfer in ("full", "shared") else output]

        self.loss = layers[SquaredError]()
        self.choice = layers[ChoiceLoss]() if self._loss != "squared" else None
        literal = s.adversary == "literal"
        self.separation = layers[Separation](s.hidden, literal, rng, layers) if full else None
        self.loss_weights = tuple(w for domain in self.domains for w in self._weights(domain))

    def forward_scores(self, batch: TurnBatch) -> tuple[Array, Saved]:
        matchers = [self.shared, self.private[batch.domain]] if self.private else [self.shared]
        features, back_matchers = zip(*(matcher(batch.meetings) for matcher in matchers))
        heard, _ = self.drop_private(array_module(features[0]).ones(1, features[0].dtype))
        evidence, back_join = self.join(features[0], *(heard * own for own in features[1:]))
        scores, back_output = self.outputs[batch.domain](evidence)
        return scores[:, 0], Saved(features, heard, back_matchers, back_join, back_output)

    def backward_scores(self, saved: Saved, d_scores: Array, d_apart: Array = (0, 0)) -> None:
        """`d_apart` is the gradient that reached the features by way of `Separation`."""
        d_shared, *d_heard = saved.back_join(saved.back_output(d_scores[:, None]))
        d_features = d_shared, *(saved.heard * d_own for d_own in d_heard)
        for back_matcher, d_scored, d_separated in zip(saved.back_matchers, d_features, d_apart):
            back_matcher(d_scored + d_separated)

    def forward(self, lesson: Lesson) -> tuple[tuple[Array, ...], list[Losses]]:
        """The loss terms of each domain in turn, in the order of `_weights`."""
        terms, calls = [], []
        for batch in lesson.batches:
            scores, scoring = self.forward_scores(batch)
            squared, back_squared = self.loss(scores, batch.labels.values)
            terms.append(squared)
            back_choice = back_separation = None
            if self.choice:
                choice, back_choice = self.choice(scores, batch.labels)
                terms.append(choice)
            if self.separation:
                domains = array_module(scores).full(len(scores), batch.domain)
                separation, back_separation = self.separation(*scoring.features, domains)
                terms += separation
            calls.append(Losses(scoring, back_squared, back_choice, back_separation))
        return tuple(terms), calls

    def backward(self, calls: list[Losses], d_terms: tuple[Array, ...]) -> None:
        remaining = iter(d_terms)
        for scoring, back_squared, back_choice, back_separation in calls:
            d_scores, _ = back_squared(next(remaining))
            d_apart = (0, 0)
            if back_choice:
                d_scores = d_scores + back_choice(next(remaining))[0]
            if back_separation:
                d_apart = back_separation(tuple(next(remaining) for _ in range(3)))
            self.backward_scores(scoring, d_scores, d_apart)

    def _weights(self, domain: int) -> list[float]:
        """Of the squared error, the softmax loss, and then hiding, seeking and telling."""
        s = self.settings
        task = s.target_weight if domain == TARGET and SOURCE in self.domains else 1.0
        weights = [0.0 if self._loss == "softmax" else task]
        if self.choice:
            weights.append(task)
        if self.separation:
            half = 1 / 2  # hiding and seeking are means over both domains, and this is one of them
            hiding, seeking = half * s.l1 / 2, 0.0 if s.adversary == "literal" else half
            weights += [hiding, seeking, (s.l2 if domain == SOURCE else s.l3) / 2]
        return weights

    @property
    def _loss(self) -> str:
        """With one candidate an example, there is no choice for a softmax to make."""
        return self.settings.loss if self.grounding.task == "ranking" else "squared"

    @property
    def gives_probabilities(self) -> bool:
        return self._loss != "softmax"

    def features(self, corpus: Corpus) -> Array:
        s = self.settings
        if not s.overlap:
            return super().features(corpus)
        return s.feature_gain * turn_overlap(corpus, self.grounding.vocabulary, s.turns)

    def unread(self, corpus: Corpus) -> str:
        turns, grid = self.settings.turns, TILES * POOL
        lengths = Ragged.joined(corpus.items, corpus.candidates).lengths
        cuts = {
            f"examples are cut to their last {turns} turns": corpus.item_lengths.lengths > turns,
            f"texts are cut to {grid} words, for the pyramid alone": lengths > grid,
        }
        return "; ".join(f"{cut.sum():,} {what}" for what, cut in cuts.items() if cut.any())

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[Lesson]:
        """An epoch is one pass over each domain. A small target goes round more than once."""
        s, by_domain = self.settings, {TARGET: data, SOURCE: data.source or data}
        counts = {domain: len(by_domain[domain].corpus.examples) for domain in self.domains}
        steps = -(-max(counts.values()) // s.batch_size)
        batches = []
        for domain, count in counts.items():
            least = steps * min(s.target_batch_size, s.batch_size)
            conversations = Conversations(by_domain[domain], s.turns, domain)
            batches.append(conversations.drawn(steps, max(count, least), s.wrongs, rng))
        return list(map(Lesson, zip(*batches)))

    def scoring_batches(self, data: Prepared) -> list[TurnBatch]:
        return Conversations(data, self.settings.turns, TARGET).in_order()

    @classmethod
    def example(cls, rng: Generator) -> Case:
        """Only the literal adversary follows the gradient of a loss, and can be checked whole."""
        transfer = str(rng.choice(["full", "shared", "target-only"]))
        sizes = {"filters": 1, "pyramid_filters": 1, "turn_filters": 1, "hidden": 2, "turns": 2}
        return cls.example_from(rng, **sizes, transfer=transfer, adversary="literal")
