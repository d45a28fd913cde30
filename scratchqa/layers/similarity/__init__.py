"""Ways to compare two vectors, or two sentences."""
