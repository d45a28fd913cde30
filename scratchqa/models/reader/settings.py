"""The hyperparameters of the reader."""

from dataclasses import dataclass

from scratchqa.models.bert.settings import BertSettings
from scratchqa.models.settings import at_least, share


@dataclass(frozen=True)
class ReaderSettings(BertSettings):
    window: int = at_least(8, 384)  # tokens that are read at once, with the question's
    overlap: int = at_least(0, 128)  # tokens of the passage that two neighbouring windows share
    longest_answer: int = at_least(1, 30)  # tokens
    dropout: float = share(0.0)  # in one epoch, no example is seen twice
    batch_size: int = at_least(1, 16)  # windows
    batch_tokens: int = at_least(1, 4_000)
    epochs: int = at_least(0, 1)
    learning_rate: float = at_least(0, 1.5e-4)


PRESETS = {
    "default": ReaderSettings(),
    "tiny": ReaderSettings(
        pretrained="none",
        blocks=2,
        width=32,
        heads=2,
        hidden=64,
        epochs=20,
        patience=20,
        learning_rate=5e-3,
    ),
}
