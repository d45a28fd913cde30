"""A bi-encoder, which gives each text a vector. `network` has its forward and backward pass."""
