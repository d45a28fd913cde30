"""The hyperparameters of the generator."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

from scratchqa.models.settings import PretrainedSettings, at_least
from scratchqa.utils.errors import InputError


@dataclass(frozen=True)
class GeneratorSettings(PretrainedSettings):
    pretrained: str = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

    # A checkpoint brings its own values of these nine.
    blocks: int = at_least(1, 30)
    width: int = at_least(2, 576)
    heads: int = at_least(1, 9)
    groups: int = at_least(1, 3)  # of heads that share their keys and values
    hidden: int = at_least(1, 1536)
    positions: int = at_least(8, 8192)  # tokens in a prompt and its reply, at most
    epsilon: float = at_least(0, 1e-5)  # of RMS norm
    theta: float = at_least(1, 100_000.0)  # the slowest rotary frequency is about 1 over this
    tied: bool = True  # the logits come from the table of token vectors

    rank: int = at_least(0, 8)  # of LoRA; 0 trains all the weights instead
    alpha: float = at_least(0, 16.0)
    adapted: Literal["attention", "all"] = "all"  # which of a block's projections get LoRA
    window: int = at_least(8, 1024)  # tokens in one training sequence, at most
    examples: int = at_least(0, 2_000)  # sequences drawn for each epoch, at most; 0 takes all
    dev_examples: int = at_least(1, 60)  # judged after each epoch, at most
    longest_answer: int = at_least(1, 48)  # tokens that it writes in reply to a question
    batch_size: int = at_least(1, 4)  # sequences
    batch_tokens: int = at_least(1, 850)
    part_words: int = at_least(0, 200)
    epochs: int = at_least(0, 1)
    learning_rate: float = at_least(0, 5e-4)
    weight_decay: float = at_least(0, 0.0)

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads) or self.heads % self.groups:
            raise InputError(
                f"The setting width ({self.width}) must be a multiple of twice the heads "
                f"({self.heads}), and those a multiple of groups ({self.groups})."
            )

    @property
    def dev_limit(self) -> int | None:
        return self.dev_examples

    def alternatives(self) -> Iterator[tuple[str, str]]:
        """A rank of 0 is a switch too, since it turns LoRA off."""
        yield from super().alternatives()
        if not self.rank:
            yield "rank", "8"

    def as_it_came(self) -> Self:
        return replace(self, rank=0)


_SMALL = GeneratorSettings(
    pretrained="none",
    blocks=4,
    width=128,
    heads=4,
    groups=2,
    hidden=320,
    positions=1024,
    theta=10_000.0,
    rank=0,
    window=64,
    examples=0,
    batch_size=16,
    batch_tokens=4_000,
    epochs=2,
    learning_rate=3e-3,
    weight_decay=0.1,
    part_words=500,
)
PRESETS = {
    "default": GeneratorSettings(),
    "small": _SMALL,
    "tiny": replace(
        _SMALL,
        blocks=2,
        width=32,
        heads=2,
        groups=1,
        hidden=64,
        window=512,
        batch_size=8,
        epochs=4,
        learning_rate=1e-2,
    ),
}
