"""The 2,067 paragraphs of SQuAD's dev set as a user's files, with questions to ask of them.

Settings are chosen on `dev` questions, and `test` questions only report. The two share the
paragraphs and no question. SQuAD's training articles could not serve, since the default reader
has learned their answers.
"""

from functools import cache
from random import Random

import scratchqa
from runs import FOLDER
from scratchqa.data import ReadingExample

NOTES, INDEX = FOLDER / "squad", FOLDER / "squad.index"


@cache
def sources() -> dict[str, str]:
    """Each paragraph's file. That is named by a number, which says nothing of its subject."""
    passages = dict.fromkeys(e.passage for e in scratchqa.load_data("squad", "test").examples)
    return {passage: f"{number:04}.txt" for number, passage in enumerate(passages)}


def index(**stages) -> scratchqa.Index:
    if not NOTES.exists():
        NOTES.mkdir(parents=True)
        for passage, name in sources().items():
            (NOTES / name).write_text(passage, "utf-8")
    return scratchqa.Index(NOTES, out=INDEX, **stages)


def answerable(split: str) -> list[ReadingExample]:
    every = _shuffled("squad", "test")
    return every[:1_000] if split == "test" else every[1_000:1_200]


def off_topic(split: str) -> list[ReadingExample]:
    """Questions about other articles."""
    every = _shuffled("squad", "train")
    return every[:150] if split == "test" else every[150:210]


def unanswerable() -> list[ReadingExample]:
    """Questions that were written to look as if one of these paragraphs answered them."""
    return [example for example in _shuffled("squad2", "test") if not example.answers][:80]


@cache
def _shuffled(name: str, split: str) -> list[ReadingExample]:
    examples = scratchqa.load_data(name, split).examples
    return Random(0).sample(examples, len(examples))
