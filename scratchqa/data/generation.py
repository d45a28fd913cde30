"""What a language model learns to write: the replies of conversations, or a plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any, Self

from scratchqa.data.example import checked_id, checked_texts
from scratchqa.data.example_set import ExampleSet
from scratchqa.text.chat import ROLES, Message
from scratchqa.utils.errors import InputError

_PART = 2_049  # characters: the first, and then whole windows of any usual size


@dataclass(frozen=True, slots=True)
class Conversation:
    """Messages, earliest first. Each is a `Message`, or a dict of "role" and "content"."""

    messages: Sequence[Message]
    id: str | None = None
    split: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.messages, str) or not isinstance(self.messages, Sequence):
            raise InputError(f"'messages' must be a list, not {brief(self.messages)}.")
        object.__setattr__(self, "messages", tuple(map(_message, self.messages)))
        object.__setattr__(self, "id", None if self.id is None else checked_id(self.id))
        if not any(message.role == "user" for message in self.messages):
            raise InputError("'messages' has none from the user, so there is nothing to reply to.")

    @property
    def prompt(self) -> Sequence[Message]:
        """All up to the user's last message."""
        last = max(n for n, message in enumerate(self.messages) if message.role == "user")
        return self.messages[: last + 1]

    @property
    def topic(self) -> str:
        return next(message.content for message in self.messages if message.role == "user")


class Conversations(ExampleSet[Conversation]):
    holds = "conversations"

    def labelled(self) -> "Conversations":
        """Itself, once it is known to have the replies that training and evaluation need."""
        for number, example in enumerate(self.examples, start=1):
            if not any(message.role == "assistant" for message in example.messages):
                raise InputError(
                    f"{self.name}: example {example.id or number!r} has no message from the "
                    "assistant, which training and evaluation need. Add one, or remove it."
                )
        return self

    def written(self) -> list[str]:
        """For each example, what the model should learn to write."""
        replies = ([m.content for m in e.messages if m.role == "assistant"] for e in self.examples)
        return ["\n".join(own) for own in replies]


class PlainText(ExampleSet[str]):
    """Its examples are consecutive parts of one text, each of a few pages at most."""

    holds = "a plain text"

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        parts = [text[start : start + _PART] for start in range(0, len(text), _PART)]
        return cls(name, parts, "It is one text.")

    @property
    def text(self) -> str:
        return "".join(self.examples)

    @property
    def size(self) -> str:
        return f"{len(self.text):,} characters"

    def written(self) -> Sequence[str]:
        return self.examples

    def labelled(self) -> "PlainText":
        return self  # each token is the label of those before it

    def held_out(self, share: float = 0.1) -> tuple[Self, Self]:
        """The end is held out. Shuffled lines would give a model the neighbours of each."""
        cut = int(len(text := self.text) * (1 - share))
        return self.of(self.name, text[:cut]), self.of(self.name, text[cut:])


def _message(given: Any) -> Message:
    match given:
        case {"role": role, "content": content} | Message(role, content) if role in ROLES:
            return Message(role, *checked_texts("content", [content]))
    raise InputError(
        f"{brief(given)} is not a message. Give each a 'content', and a 'role' that is one of "
        f"{', '.join(ROLES)}."
    )
