"""Questions on passages: SQuAD and its kin."""

import zipfile

from scratchqa.data.conversions import sentence_selection
from scratchqa.data.dataset import Dataset
from scratchqa.data.named.sources import source
from scratchqa.data.readers.reading import parse_squad, read_squad
from scratchqa.data.reading import ReadingSet


def squad(split: str) -> ReadingSet:
    """The official dev set is our test set. Three articles of the training part are our dev set."""
    if split == "test":
        text = zipfile.Path(source("squad/dev-v1.1.json.zip"), "dev-v1.1.json").read_text("utf-8")
        return parse_squad("squad", text)
    train, dev = whole("squad/du-test-v1.1.json").held_out(3 / 44)
    return train if split == "train" else dev


def squad_sentences(split: str) -> Dataset:
    return sentence_selection(squad(split))


def policyqa(split: str) -> ReadingSet:
    """Its makers' dev set is split into our training and dev sets."""
    if split == "test":
        return whole("policyqa/test.json")
    train, dev = whole("policyqa/dev.json").held_out()
    return train if split == "train" else dev


def whole(file: str, split: str = "test") -> ReadingSet:
    """All of one file, which is a set's only split."""
    return read_squad(source(file), "utf-8")
