"""A user's own model. `network` has the whole forward and backward pass."""
