"""Right answers to every exercise. None gives away a backward pass that the library lacks."""

import csv
import re
import textwrap
import zipfile
from pathlib import Path

from scratchqa.course.exercises.capstone import Design
from scratchqa.course.exercises.hunts import versions
from scratchqa.course.exercises.kinds import Derive, Hunt

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "course" / "stored"

IMPORTS = "\nfrom scratchqa import Ragged\nfrom scratchqa.functions import sigmoid\n\n\n"
TRAP = """
import sys
sys.path.append({root!r})
from copy import deepcopy
import numpy as np
from scratchqa import assert_gradients
from scratchqa.utils.nests import flattened
from tests.layers.equations import EQUATIONS

def trap(cls):
    is_slow = cls.__name__ == "DecoderBlock"
    for seed in range(12):
        rng = np.random.default_rng(seed)
        layer, inputs = cls.example(rng)
        for parameter in layer.parameters().values():
            parameter.value = parameter.value + rng.uniform(0, 0.3, parameter.value.shape)
        if cls.__name__ == "Normalize":
            layer, inputs = cls(axis=0), (rng.normal(size=(3, 4)),)
            np.testing.assert_allclose(np.linalg.norm(layer(inputs[0].copy())[0], axis=0), 1)
        wanted = EQUATIONS[cls.__name__](layer, *inputs)
        found, _ = layer(*deepcopy(inputs))
        np.testing.assert_allclose(flattened(found), flattened(wanted), atol=1e-9)
        if not (is_slow and seed):
            assert_gradients(layer, *inputs)
"""

BY_AUTOGRAD = """
import sys
sys.path.append({root!r})
from tests.course.autograd import solved

{layer} = solved({layer})
"""

SQUARE = """
from scratchqa import Layer
class Square(Layer):
    def forward(self, x):
        return {} * x * x, x
    def backward(self, x, d_y):
        return 2 * {} * x * d_y
    @classmethod
    def example(cls, rng):
        return cls(), (rng.normal(size=(2, 3)),)
"""

DESIGN = """
from scratchqa import Layer
from scratchqa.layers import ConvBlock

class MyModel(Layer):
    def __init__(self, width, rng):
        self.encode = ConvBlock(width, 32, [2], "same", rng)

    def forward(self, question, answer):
        (q, back_q), (a, back_a) = self.encode(question), self.encode(answer)
        return (q * a).sum(axis=(1, 2)), (q, a, back_q, back_a)

    def backward(self, saved, d_scores):
        q, a, back_q, back_a = saved
        return back_q(d_scores[:, None, None] * a), back_a(d_scores[:, None, None] * q)
"""


def solution(exercise):
    """The files of one exercise, by name. A layer to derive needs PyTorch."""
    if isinstance(exercise, Design):
        return {f"{exercise.name}.py": DESIGN}
    name, layer = exercise.name, exercise.right.__name__
    if isinstance(exercise, Hunt):
        fixed = versions(exercise.right)[0]
        return {f"{name}.py": fixed, f"{name}_trap.py": TRAP.format(root=str(ROOT))}
    if isinstance(exercise, Derive):
        return {
            f"{name}.py": exercise.starters(0)[f"{name}.py"]
            + BY_AUTOGRAD.format(root=str(ROOT), layer=layer)
        }
    return {f"{name}.py": exercise.source}


def filled(exercise, *bodies):
    """The starter's file, with these bodies in the places of its blanks."""
    text = exercise.starters(0)[f"{exercise.name}.py"].replace("\n\n\n", IMPORTS, 1)
    for body in filter(None, bodies):
        blank = re.search(r" {8}raise NotImplementedError.*", text)[0]
        text = text.replace(blank, textwrap.indent(body, " " * 8), 1)
    return {f"{exercise.name}.py": text}


def shares(marks):
    return [mark.share for mark in marks]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def table(path, key="student", **options):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file, **options)}
