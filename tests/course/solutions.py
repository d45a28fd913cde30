"""Right answers to every exercise. None gives away a backward pass that the library lacks."""

from pathlib import Path

from scratchqa.course.exercises import Derive, Hunt
from scratchqa.course.hunts import versions

ROOT = Path(__file__).parents[2]
STORED = sorted(ROOT.glob("tests/course/stored/*.zip"))  # a worked folder of each format

TRAP = """
import sys
sys.path.append({root!r})
import numpy as np
from scratchqa import assert_gradients
from tests.layers.equations import EQUATIONS

def trap(cls):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        layer, inputs = cls.example(rng)
        if cls.__name__ == "Normalize":
            layer, inputs = cls(axis=0), (rng.normal(size=(3, 4)),)
            assert layer.axis == 0
        wanted = EQUATIONS[cls.__name__](layer, *inputs)
        assert_gradients(layer, *inputs)
        np.testing.assert_allclose(layer(*inputs)[0], wanted, atol=1e-9)
"""

BY_AUTOGRAD = """
import sys
sys.path.append({root!r})
from tests.course.autograd import solved

{layer} = solved({layer})
"""


def solution(exercise):
    """The files of one exercise, by name. A layer to derive needs PyTorch."""
    name, layer = exercise.name, exercise.right.__name__
    if isinstance(exercise, Hunt):
        mended = versions(exercise.right)[0]
        return {f"{name}.py": mended, f"{name}_trap.py": TRAP.format(root=str(ROOT))}
    if isinstance(exercise, Derive):
        return {f"{name}.py": exercise.given + BY_AUTOGRAD.format(root=str(ROOT), layer=layer)}
    return {f"{name}.py": exercise.source}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder
