"""AP-MPCNN. `network` has the whole forward and backward pass."""
