"""Running a user's code with its printing hidden, and the global generators restored after."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np

from scratchqa.gradcheck.adapt.snapshots import external_generators


class DiscardedOutput(io.TextIOBase):
    """Takes the place of standard output, and records whether anything was written to it."""

    written = False

    def write(self, text: str) -> int:
        self.written = True
        return len(text)


@contextmanager
def isolated(quiet: bool = True) -> Iterator[DiscardedOutput]:
    """Inside, nothing is printed or warns of NaN. Afterwards, global generators are reset.

    The checker looks for NaN itself. On Apple's M4, NumPy also warns of sound matrix products.
    """
    generators = external_generators([])
    output = DiscardedOutput()
    try:
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
            redirect_stdout(output if quiet else sys.stdout),
        ):
            yield output
    finally:
        for generator in generators:
            generator.restore()
