"""Entailment, which has three classes: SICK."""

from scratchqa.data.dataset import Dataset
from scratchqa.data.named.sources import source
from scratchqa.data.readers import read_candidates


def sick(split: str) -> Dataset:
    """Dev is the trial file. The relatedness score is a second label, and is not read."""
    name = {"train": "train", "dev": "trial", "test": "test_annotated"}[split]
    return read_candidates(source(f"sick/SICK_{name}.txt"), columns="id=pair_ID")
