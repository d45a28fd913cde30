"""What every kind of data set has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, ClassVar, Generic, Self, TypeVar

from scratchqa.utils.errors import InputError

E = TypeVar("E")


@dataclass(frozen=True)
class ExampleSet(Generic[E]):
    """The examples of one file, or of one split of a named set.

    `rule` says in words how rows became examples, and `warnings` what looked amiss on the way.
    `vectors` names the word vectors that suit it.
    """

    holds: ClassVar[str]  # what its examples are, in words that fit a message

    name: str
    examples: Sequence[E] = field(repr=False)
    rule: str = ""
    warnings: Sequence[str] = ()
    vectors: str = "minilm"

    @property
    def size(self) -> str:
        """In words."""
        return f"{len(self.examples):,} examples"

    def held_out(self, share: float = 0.1) -> tuple[Self, Self]:
        """Split into (train, dev), the same way each time. Those of one `topic` stay together."""
        examples: Sequence[Any] = self.examples
        topics = list(dict.fromkeys(example.topic for example in examples))
        if len(topics) < 2:
            raise InputError(
                f"{self.name} has too few different examples to hold some out. Add examples, or "
                "give dev data with --dev FILE."
            )
        held = set(Random(0).sample(topics, max(1, round(share * len(topics)))))
        train, dev = ([e for e in examples if (e.topic in held) == side] for side in (False, True))
        return replace(self, examples=train), replace(self, examples=dev, warnings=())

    def sample(self, count: int) -> Self:
        """At most so many examples, in their own order, and the same ones each time."""
        chosen = Random(0).sample(range(len(self.examples)), min(count, len(self.examples)))
        return replace(self, examples=[self.examples[n] for n in sorted(chosen)])

    def refusal(self, model: str, wanted: str) -> InputError:
        """The error for a model that has no use for data of this kind."""
        return InputError(f"{self.name} holds {self.holds}, but {model} needs {wanted}.")
