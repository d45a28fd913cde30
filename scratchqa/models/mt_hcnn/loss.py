"""MT-hCNN's loss: for each domain, a matching loss, and with `transfer=full` the domain losses."""

from typing import Any, NamedTuple

from numpy.random import Generator

from scratchqa import losses
from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Layer
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET
from scratchqa.models.mt_hcnn.network import DomainLosses, Outputs
from scratchqa.models.mt_hcnn.settings import MTHCNNSettings
from scratchqa.ragged import Ragged


class SquaredAndListwise(Layer):
    """loss = listwise cross-entropy, which ranks, + squared error, which keeps scores log-odds."""

    targets = "groups"

    def __init__(self) -> None:
        self.squared, self.listwise = losses.SquaredError(), losses.ListwiseCrossEntropy()

    def forward(self, scores: Array, labels: Ragged) -> tuple[Array, tuple[Backward, Backward]]:
        squared, back_squared = self.squared(scores, labels.values)
        listwise, back_listwise = self.listwise(scores, labels)
        return squared + listwise, (back_squared, back_listwise)

    def backward(self, saved: tuple[Backward, Backward], d_loss: Array) -> tuple[Array, None]:
        back_squared, back_listwise = saved
        return back_squared(d_loss)[0] + back_listwise(d_loss)[0], None


class DomainTargets(NamedTuple):
    domain: int
    rows: slice  # its candidates, among those of the step
    targets: Any  # for the matching loss


class TransferLoss(Layer):
    """loss = the sum, over the domains, of each one's matching loss and domain losses, weighted."""

    def __init__(self, s: MTHCNNSettings, matching: Layer, rng: Generator) -> None:
        self.s, self.matching = s, matching
        full = s.transfer == "full"
        self.domain_losses = DomainLosses(s.hidden, s.adversary == "literal", rng) if full else None

    def forward(self, outputs: Outputs, domains: list[DomainTargets]) -> tuple[Array, list[Any]]:
        xp, loss, saved = array_module(outputs[0]), 0.0, []
        for domain, rows, targets in domains:
            scores, o_c, o_p = (x[rows] for x in outputs)
            term, back_matching = self.matching(
                scores[:, 0] if scores.shape[1] == 1 else scores, targets
            )
            terms, back_domain = (), None
            if self.domain_losses:
                terms, back_domain = self.domain_losses(o_c, o_p, xp.full(len(o_c), domain))
            loss = loss + sum(w * term for w, term in zip(self.weights(domain), (term, *terms)))
            saved.append((domain, o_c, o_p, back_matching, back_domain))
        return loss, saved

    def backward(self, saved: list[Any], d_loss: Array) -> tuple[Outputs, None]:
        by_domain = []
        for domain, o_c, o_p, back_matching, back_domain in saved:
            d_term, *d_terms = (weight * d_loss for weight in self.weights(domain))
            d_scores, _ = back_matching(d_term)
            d_o_c, d_o_p, _ = back_domain(tuple(d_terms)) if back_domain else (0 * o_c, o_p, None)
            by_domain.append((d_scores.reshape(len(o_c), -1), d_o_c, d_o_p))
        d_scores, d_o_c, d_o_p = map(array_module(o_c).concatenate, zip(*by_domain))
        return (d_scores, d_o_c, d_o_p), None

    def weights(self, domain: int) -> tuple[float, float, float, float]:
        """Of the matching loss, and of the confusion, discriminator and domain losses."""
        s = self.s
        return (
            s.target_weight if domain == TARGET and s.transfer != "target-only" else 1.0,
            s.lambda_adversary / 4,  # a half of its mean over the two domains
            0.0 if s.adversary == "literal" else 1 / 2,
            (s.lambda_source if domain == SOURCE else s.lambda_target) / 2,
        )
