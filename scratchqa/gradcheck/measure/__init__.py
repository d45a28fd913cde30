"""Is the backward pass right? Finite differences, other inputs, and side effects."""
