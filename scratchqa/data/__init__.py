"""Examples, from a file or from a named data set."""

from scratchqa.data.collection import Collection, Query
from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.example_set import ExampleSet
from scratchqa.data.generation import Conversation, Conversations, PlainText
from scratchqa.data.holdout import hold_out
from scratchqa.data.loading import is_named, load_data
from scratchqa.data.reading import ReadingExample, ReadingSet

__all__ = [
    "Collection",
    "Conversation",
    "Conversations",
    "Dataset",
    "Example",
    "ExampleSet",
    "PlainText",
    "Query",
    "ReadingExample",
    "ReadingSet",
    "hold_out",
    "is_named",
    "load_data",
]
