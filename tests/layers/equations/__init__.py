"""What each layer should compute, as plain loops over its equation. They are slow on purpose.

Each function takes the layer, for its parameters, and the layer's inputs. A Ragged output is given
as a list with one entry for each sequence.
"""

from tests.layers.equations import convolution, decoder, losses, pictures, recurrence, transformer  # noqa: F401
from tests.layers.equations.basic import EQUATIONS

__all__ = ["EQUATIONS"]
