"""The sample that ships with the package: an invented shop's help centre, model-written."""

from pathlib import Path

from scratchqa.data.dataset import Dataset
from scratchqa.data.named.answers import shuffled
from scratchqa.data.readers import read_file

_FOLDER = Path(__file__).parent.parent / "sample"


def answers(split: str) -> Dataset:
    """Questions and answer sentences. Each split shows another of the formats."""
    extension = {"train": "csv", "dev": "xml", "test": "jsonl"}[split]
    return shuffled(read_file(_FOLDER / f"answers-{split}.{extension}"))


def pairs(split: str) -> Dataset:
    """Two questions that may or may not ask the same thing."""
    return read_file(_FOLDER / f"pairs-{split}.tsv")


def documents(split: str) -> Dataset:
    """Articles, with the sentences that sum them up."""
    return read_file(_FOLDER / f"documents-{split}.jsonl")
