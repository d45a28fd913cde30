"""The hyperparameters of the retriever."""

from dataclasses import dataclass
from typing import Literal

from scratchqa.models.bert.settings import BertSettings
from scratchqa.models.settings import at_least, share


@dataclass(frozen=True)
class RetrieverSettings(BertSettings):
    pretrained: str = "hf:sentence-transformers/all-MiniLM-L6-v2"

    # A checkpoint of sentence-transformers brings its own values of these five, and its length.
    pooling: Literal["mean", "cls", "max"] = "mean"
    normalize: bool = True  # give each vector a length of 1
    similarity: Literal["cosine", "dot"] = "cosine"
    query_prompt: str = ""  # is put before each question
    passage_prompt: str = ""

    scale: float = at_least(0, 20.0)  # of the scores, in the loss: 1 over the temperature
    negatives: int = at_least(0, 1)  # hard ones, drawn for each question in each epoch
    dropout: float = share(0.0)
    batch_size: int = at_least(1, 16)  # questions
    batch_tokens: int = at_least(1, 9_000)
    epochs: int = at_least(0, 1)


PRESETS = {
    "default": RetrieverSettings(),
    "tiny": RetrieverSettings(
        pretrained="none", blocks=1, width=32, heads=2, hidden=64, epochs=10, learning_rate=2e-3
    ),
}
