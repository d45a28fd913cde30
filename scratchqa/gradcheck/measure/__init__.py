"""Is the backward pass right? Finite differences, other inputs, and the rules of conduct."""
