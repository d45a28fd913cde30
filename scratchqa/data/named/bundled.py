"""The sample that ships with the package: an invented shop's help centre, model-written."""

import json
from pathlib import Path

from scratchqa.data.collection import Collection
from scratchqa.data.conversions import as_collection
from scratchqa.data.dataset import Dataset
from scratchqa.data.named.answers import shuffled
from scratchqa.data.named.dialogues import reply_selection
from scratchqa.data.readers import read_candidates
from scratchqa.data.readers.lines import read_lines
from scratchqa.data.readers.reading import read_squad
from scratchqa.data.reading import ReadingSet

_FOLDER = Path(__file__).parent.parent / "sample"
NOTES = _FOLDER / "notes"  # documents to ask


def answers(split: str) -> Dataset:
    """Questions and answer sentences. Each split shows another of the formats."""
    extension = {"train": "csv", "dev": "xml", "test": "jsonl"}[split]
    return shuffled(read_candidates(_FOLDER / f"answers-{split}.{extension}"))


def pairs(split: str) -> Dataset:
    """Two questions that may or may not ask the same thing."""
    return read_candidates(_FOLDER / f"pairs-{split}.tsv")


def documents(split: str) -> Dataset:
    """Articles, with the sentences that sum them up."""
    return read_candidates(_FOLDER / f"documents-{split}.jsonl")


def reading(split: str) -> ReadingSet:
    """Questions on the pages of a catalogue. Some have no answer there."""
    return read_squad(_FOLDER / f"reading-{split}.json", "utf-8")


def collection(split: str) -> Collection:
    """The same questions, each to be matched with its page."""
    return as_collection(reading(split)).labelled()


def chats(domain: str, split: str) -> Dataset:
    """Conversations with the shop, in which each of its replies is one choice among five."""
    records = map(json.loads, read_lines(_FOLDER / f"chats-{domain}.jsonl"))
    dialogues = {str(n): r["turns"] for n, r in enumerate(records, start=1) if r["split"] == split}
    return reply_selection(dialogues, 5)
