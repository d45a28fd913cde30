"""From text to numbers: words, their vectors, and how rare they are."""

from scratchqa.text.answer_metrics import answer_f1, answer_words, exact_match
from scratchqa.text.terms import search_terms
from scratchqa.text.tokens import tokenize
from scratchqa.text.vector_sources import load_vectors

__all__ = ["answer_f1", "answer_words", "exact_match", "load_vectors", "search_terms", "tokenize"]
