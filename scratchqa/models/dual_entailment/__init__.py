"""The dual-entailment model. `network` has the whole forward and backward pass."""
