"""The hyperparameters of the dual-entailment model."""

from dataclasses import dataclass

from scratchqa.models.settings import Settings, at_least, share
from scratchqa.utils.errors import InputError


@dataclass(frozen=True)
class DualEntailmentSettings(Settings):
    width: int = at_least(2, 128)  # of a word, all the way through
    hybrid: bool = True  # add trained vectors to the pretrained ones
    min_count: int = at_least(1, 3)  # words in fewer texts share one trained vector
    alignment: bool = True
    dual: bool = True  # ask in both directions
    overlap: bool = True  # off, it takes the next one with it
    likeness: bool = False  # soft overlap
    hidden: int = at_least(1, 128)
    pieces: int = at_least(2, 2)  # of maxout
    vector_dropout: float = share(0.1)
    dropout: float = share(0.1)
    batch_size: int = at_least(1, 128)  # pairs
    averaging: float = at_least(0, 1.0)
    epochs: int = at_least(1, 4)
    part_words: int = at_least(0, 1_000)
    learning_rate: float = at_least(0, 2e-3)

    def __post_init__(self) -> None:
        if self.width % 2:
            raise InputError("The setting width must be even: each direction gets half of it.")


PRESETS = {
    "default": DualEntailmentSettings(),
    "large": DualEntailmentSettings(width=300, hidden=300, overlap=False),
}
