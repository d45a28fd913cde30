"""Each kind of data as sequences of tokens, of which the model must learn to write the end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices
from scratchqa.data import Conversation, Conversations, PlainText, ReadingExample, ReadingSet
from scratchqa.models.generator.network import Batch
from scratchqa.ragged import Ragged
from scratchqa.text.chat import ChatTokenizer, Message
from scratchqa.utils.errors import InputError, warn

INSTRUCTION = "Answer the question with a few words from the text."
NO_ANSWER = "The text does not say."


class Completion(NamedTuple):
    ids: Sequence[int]
    given: int  # so many at its start are only read, and each of the others is a target


class Completions(NamedTuple):
    corpus: ReadingSet | Conversations | PlainText
    each: list[list[Completion]]  # for each example

    def for_an_epoch(
        self, tokenizer: ChatTokenizer, window: int, rng: Generator
    ) -> list[Completion]:
        """A plain text is cut at other places each time."""
        if not isinstance(self.corpus, PlainText):
            return [sequence for own in self.each for sequence in own]
        ids = tokenizer.encode(self.corpus.text)
        return text_windows(ids, window, int(rng.integers(window)) if len(ids) > 2 * window else 0)


def completions_of(
    corpus: ReadingSet | Conversations | PlainText, tokenizer: ChatTokenizer, window: int
) -> Completions:
    if isinstance(corpus, PlainText):
        each = [text_windows(tokenizer.encode(part), window) for part in corpus.examples]
    elif isinstance(corpus, ReadingSet):
        each = [list(replies(tokenizer, as_conversation(example))) for example in corpus.examples]
    else:
        each = [list(replies(tokenizer, example)) for example in corpus.examples]
    return Completions(corpus, each)


def fitting(sequences: list[Completion], window: int, name: str, warns: bool) -> list[Completion]:
    """Those that can be trained on. To cut one would lose its answer, or what that rests on."""
    kept = [s for s, length in zip(sequences, lengths_of(sequences)) if length <= window]
    advice = f"of over {window:,} tokens. Raise the setting window, which takes memory."
    if not kept:
        raise InputError(f"{name} has nothing to train on but sequences {advice}")
    if warns and (long := len(sequences) - len(kept)):
        warn(f"Training leaves out {long:,} of {len(sequences):,} sequences, {advice}")
    return kept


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


def lengths_of(sequences: Sequence[Completion]) -> Indices:
    return np.array([len(s.ids) - 1 for s in sequences], np.int64)


def targets_of(sequences: Sequence[Completion]) -> Indices:
    return np.concatenate([s.ids[s.given :] for s in sequences])
