"""Each kind of data as sequences of tokens, of which the model must learn to write the end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Indices
from scratchqa.data import Conversation, ReadingExample
from scratchqa.models.generator.network import Batch
from scratchqa.ragged import Ragged
from scratchqa.text.chat import ChatTokenizer, Message

INSTRUCTION = "Answer the question with a few words from the text."
NO_ANSWER = "The text does not say."


class Completion(NamedTuple):
    ids: Sequence[int]
    given: int  # so many at its start are only read, and each of the others is a target


def question_prompt(question: str, passages: Sequence[str]) -> list[Message]:
    """No token sees a later one, so the question comes before the passages as well as after."""
    text = "\n\n".join([f"Question: {question}", *passages, f"Question: {question}"])
    return [Message("system", INSTRUCTION), Message("user", text)]


def as_conversation(example: ReadingExample) -> Conversation:
    reply = Message("assistant", example.answers[0] if example.answers else NO_ANSWER)
    return Conversation([*question_prompt(example.question, [example.passage]), reply])


def replies(tokenizer: ChatTokenizer, conversation: Conversation) -> Iterator[Completion]:
    """Each of the assistant's messages, with the token that ends it, after all that came before."""
    for number, message in enumerate(conversation.messages):
        if message.role == "assistant" and number:
            prompt = tokenizer.encode_chat(conversation.messages[:number])
            reply = [*tokenizer.encode(message.content), tokenizer.end]
            yield Completion(prompt + reply, len(prompt))


def text_windows(ids: Sequence[int], size: int, start: int = 0) -> list[Completion]:
    """Runs of `size` targets. Each starts with the last target of the run before it."""
    return [Completion(ids[n : n + size + 1], 1) for n in range(start, len(ids) - 1, size)]


def batch_of(sequences: Sequence[Completion]) -> Batch:
    """A sequence's last token is only a target. Each target is predicted at the row before it."""
    tokens = Ragged.of([np.array(s.ids[:-1]) for s in sequences])
    given = np.array([s.given for s in sequences])
    return Batch(tokens, np.flatnonzero(tokens.positions >= given[tokens.owners] - 1))


def targets_of(sequences: Sequence[Completion]) -> Indices:
    return np.concatenate([s.ids[s.given :] for s in sequences])
