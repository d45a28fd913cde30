"""Sentence extraction: SciTLDR."""

import json

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.named.sources import source
from scratchqa.data.readers.lines import read_lines


def scitldr(split: str) -> Dataset:
    """A title and an abstract's sentences. `rouge_scores` gives the answer away, and stays out."""
    examples = [
        Example(
            context=paper["title"],
            candidates=paper["source"],
            labels=paper["source_labels"],
            id=paper["paper_id"],
            references=paper["target"],
        )
        for paper in map(json.loads, read_lines(source(f"scitldr/{split}.jsonl")))
    ]
    return Dataset("scitldr", examples, "Each abstract is one example.")
