"""Running a user's code many times, with no trace of it left behind."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np

from scratchqa.gradcheck.adapt.snapshots import outside_generators


class Discarded(io.TextIOBase):
    """Takes the place of standard output. It is true if anything was written to it."""

    written = False

    def write(self, text: str) -> int:
        self.written = True
        return len(text)

    def __bool__(self) -> bool:
        return self.written


@contextmanager
def undisturbed(quiet: bool = True) -> Iterator[Discarded]:
    """Inside, nothing is printed and NaN is no warning. Afterwards, global generators are reset."""
    generators, printed = outside_generators([]), Discarded()
    try:
        with np.errstate(all="ignore"), redirect_stdout(printed if quiet else sys.stdout):
            yield printed
    finally:
        for generator in generators:
            generator.restore()
