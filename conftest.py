"""Tests run side by side on small arrays, where threads within NumPy only get in the way."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
