"""From text to numbers: words, their vectors, and how rare they are."""

from scratchqa.text.tokens import tokenize
from scratchqa.text.vector_sources import load_vectors

__all__ = ["load_vectors", "tokenize"]
