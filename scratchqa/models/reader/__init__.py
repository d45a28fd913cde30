"""A reader, which finds the answer in a passage. `network` has its forward and backward pass."""
