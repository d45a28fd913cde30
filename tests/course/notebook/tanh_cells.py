"""A learner's cells for the first exercise."""

IMPORTS = """import numpy as np
import scratchqa
from scratchqa import layers
from scratchqa.course import my_layers, your_turn
"""


def tanh(slope="1 - y * y", x="x", decorator="@your_turn\n"):
    return f"""{decorator}class Tanh(layers.Tanh):
    def forward(self, x):
        y = np.tanh({x})
        return y, y

    def backward(self, y, d_y):
        return d_y * ({slope})
"""


RIGHT, IMPROVED, WRONG = tanh(), tanh("1 - y**2"), tanh("1 + y * y")
BLANK = RIGHT.replace("y = np.tanh(x)", "raise NotImplementedError")
