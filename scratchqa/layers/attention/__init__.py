"""Weighted sums, whose weights come from a softmax."""
