"""The memory allocator of the C library."""

import numpy as np


def keep_freed_memory() -> None:
    """Make glibc reuse large arrays, where it would hand each back to the system when it is freed.

    Once it has freed one block of this size, it keeps the smaller ones. No page is touched.
    """
    np.empty(31 << 20, np.uint8)
