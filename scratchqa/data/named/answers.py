"""Answer selection: WikiQA and TrecQA."""

import re
from dataclasses import replace
from random import Random

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.named.sources import source
from scratchqa.data.readers import read_candidates
from scratchqa.data.readers.lines import read_lines

_BLOCK = re.compile(r"^<[QA] (\d+) >\n(.*?)^</[QA]>", re.DOTALL | re.MULTILINE)


def wikiqa(split: str) -> Dataset:
    """Sentences stay in the order of their Wikipedia article, which is part of the task."""
    return read_candidates(source(f"wikiqa/WikiQA-{split}.tsv.gz"))


def trecqa(split: str) -> Dataset:
    """The pairs that people judged."""
    return shuffled(read_candidates(source(f"trecqa/{split}-less-than-40.manual-edit.xml")))


def trecqa_all(split: str) -> Dataset:
    """Eleven times the training pairs, judged by matching a pattern; the same dev and test."""
    if split != "train":
        return trecqa(split)
    questions = _blocks("Question.POSInput")
    right, wrong = _blocks("Positive-M.POSInput.cleaned"), _blocks("Negative-M.POSInput")
    examples = [
        Example(question, right[n] + wrong[n], [1] * len(right[n]) + [0] * len(wrong[n]), id=n)
        for n, question in questions.items()
    ]
    return shuffled(Dataset("trecqa-all", examples, "Each <Q n> and its <A n> are one example."))


def shuffled(dataset: Dataset) -> Dataset:
    """Candidates in a fixed random order, for files that list the right answers first."""
    random = Random(0)
    examples = []
    for example in dataset.examples:
        pairs = list(zip(example.candidates, example.labels or (), strict=True))
        random.shuffle(pairs)
        candidates, labels = [text for text, _ in pairs], [label for _, label in pairs]
        examples.append(replace(example, candidates=candidates, labels=labels))
    return replace(dataset, examples=tuple(examples))


def _blocks(part: str) -> dict[str, list[str]]:
    """The lines of each <Q n > or <A n > block, by n."""
    text = "".join(read_lines(source(f"trecqa/Train1-2393.{part}.gz")))
    return {
        number: [line.strip() for line in block.split("\n") if line.strip()]
        for number, block in _BLOCK.findall(text)
    }
