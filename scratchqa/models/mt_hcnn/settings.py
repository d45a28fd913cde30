"""The hyperparameters of MT-hCNN."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from scratchqa.models.settings import Settings, at_least, share
from scratchqa.utils.errors import InputError


@dataclass(frozen=True)
class MTHCNNSettings(Settings):
    turns: int = at_least(1, 3)  # the last so many are read
    filters: int = at_least(1, 100)  # of the sentence encoder
    pyramid_filters: int = at_least(1, 8)  # in its first stage, and twice as many in its second
    turn_filters: int = at_least(1, 128)
    hidden: int = at_least(1, 64)
    dropout: float = share(0.2)
    freeze_vectors: bool = True
    overlap: bool = True
    feature_gain: float = at_least(0, 4.0)
    loss: Literal["squared", "softmax", "both"] = "both"
    negatives: int = at_least(1, 4)  # wrong candidates drawn for an example in each epoch, at most

    transfer: Literal["auto", "full", "shared", "pooled", "source-only", "target-only"] = "auto"
    target_batch_size: int = at_least(1, 12)  # at least so many examples join each source batch
    target_weight: float = at_least(0, 0.15)  # of the target's loss; small, against overfitting
    private_dropout: float = share(0.8)  # the share of steps that must do without private features
    adversary: Literal["contest", "literal"] = "contest"
    lambda_adversary: float = at_least(0, 100.0)  # weighs the confusion loss on shared features
    lambda_source: float = at_least(0, 0.05)  # the domain loss on the source's private features
    lambda_target: float = at_least(0, 0.05)  # and that on the target's

    learning_rate: float = at_least(0, 2e-3)
    weight_decay: float = at_least(0, 5e-4)
    epochs: int = at_least(1, 8)
    averaging: float = at_least(0, 2.0)

    def given_source(self, source: bool) -> Self:
        if self.transfer == "auto":
            return replace(self, transfer="full" if source else "target-only")
        if not source and self.transfer != "target-only":
            raise InputError(f"transfer={self.transfer} needs a second domain. Add --source DATA.")
        return self


PRESETS = {
    "default": MTHCNNSettings(),
    "large": MTHCNNSettings(
        filters=300,
        hidden=128,
        overlap=False,
        loss="squared",
        negatives=9,
        target_batch_size=4,
        private_dropout=0.0,
        lambda_adversary=0.05,
    ),
}
