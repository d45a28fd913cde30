"""The hyperparameters of the transformer."""

from dataclasses import dataclass
from typing import Literal

from scratchqa.models.bert.settings import BertSettings
from scratchqa.models.settings import at_least


@dataclass(frozen=True)
class TransformerSettings(BertSettings):
    pooler: Literal["tanh", "relu"] = "tanh"  # a checkpoint decides: DistilBERT's has ReLU
    positives: int = at_least(1, 4)  # right answers drawn for a question in each epoch, at most
    negatives: int = at_least(1, 8)  # and wrong ones


PRESETS = {
    "default": TransformerSettings(),
    "paper": TransformerSettings(
        pretrained="hf:google-bert/bert-base-uncased",
        blocks=12,
        width=768,
        hidden=3072,
        learning_rate=2e-5,
    ),
    "tiny": TransformerSettings(
        pretrained="none", blocks=2, width=32, heads=2, hidden=64, epochs=10, learning_rate=2e-3
    ),
}
