"""Retrieval: SciFact's claims, and the abstracts that bear on them."""

from scratchqa.data.collection import Collection
from scratchqa.data.named.sources import source
from scratchqa.data.readers.beir import read_collection


def scifact(split: str) -> Collection:
    """A tenth of the training queries are our dev set."""
    part = "test" if split == "test" else "train"
    corpus, queries = source("scifact/corpus.jsonl"), source("scifact/queries.jsonl")
    qrels = {part: source(f"scifact/qrels/{part}.tsv")}
    found = read_collection("scifact", corpus, queries, qrels).labelled()
    return found if split == "test" else found.held_out()[split == "dev"]
