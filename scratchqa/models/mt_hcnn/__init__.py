"""MT-hCNN. `network` has the whole forward and backward pass."""
