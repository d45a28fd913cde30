"""Training a model, judging it, and keeping it."""
