"""The hyperparameters of the transformer."""

from dataclasses import dataclass

from scratchqa.models.settings import Settings, at_least, share
from scratchqa.utils.errors import InputError


@dataclass(frozen=True)
class TransformerSettings(Settings):
    pretrained: str = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"  # or a folder, or "none"
    random_weights: bool = False  # take only the checkpoint's sizes and its tokenizer

    # A checkpoint brings its own values of these six.
    blocks: int = at_least(1, 6)
    width: int = at_least(1, 384)
    heads: int = at_least(1, 12)
    hidden: int = at_least(1, 1536)  # inside a block's feed-forward half
    positions: int = at_least(8, 512)  # tokens in a pair, at most
    epsilon: float = at_least(0, 1e-12)  # of layer norm

    dropout: float = share(0.1)
    positives: int = at_least(1, 4)  # right answers drawn for a question in each epoch, at most
    negatives: int = at_least(1, 8)  # and wrong ones
    batch_size: int = at_least(1, 32)  # pairs
    batch_tokens: int = at_least(1, 3_000)  # a batch with more is cut, which bounds the memory
    part_words: int = at_least(0, 400)  # tokens
    epochs: int = at_least(0, 2)
    learning_rate: float = at_least(0, 5e-5)
    warm_up: float = share(0.1)  # of all steps
    weight_decay: float = at_least(0, 0.01)  # decoupled
    clip: float = at_least(0, 1.0)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(
                f"The setting width ({self.width}) must be a multiple of heads ({self.heads}): "
                "each head gets an equal share of it."
            )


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
