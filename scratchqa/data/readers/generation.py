"""A language model's data: JSON Lines of messages, or a plain text."""

from pathlib import Path

from scratchqa.data.generation import Conversation, Conversations, PlainText
from scratchqa.data.readers.jsonl import read_records
from scratchqa.data.readers.lines import at, read_start
from scratchqa.utils.errors import InputError

TEXT_EXTENSIONS = (".txt", ".text", ".md")
MAX_TEXT = 20_000_000  # characters

_LINE = 'Write one conversation a line: {"messages": [{"role": "user", "content": "..."}, ...]}.'


def read_conversations(path: Path, encoding: str) -> Conversations:
    examples: list[Conversation] = []
    for number, record in read_records(path, encoding, ("messages",), _LINE):
        split = None if record.get("split") is None else str(record["split"])
        with at(path, number):
            id = record.get("id", len(examples) + 1)
            examples.append(Conversation(record["messages"], id, split))
    return Conversations(str(path), examples, "Each line is one conversation.")


def read_plain_text(path: Path, encoding: str = "utf-8") -> PlainText:
    text = read_start(path, encoding, MAX_TEXT)
    if len(text) > MAX_TEXT:
        raise InputError(f"{path} is over the limit of {MAX_TEXT:,} characters. Shorten it.")
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    return PlainText.of(str(path), text)
