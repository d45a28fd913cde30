"""Filters that slide over words, or over a picture."""
