"""A Llama language model, with LoRA. `network` has the whole forward and backward pass."""
