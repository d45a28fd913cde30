"""Three gradient checkers behind one signature: is this code right, on these inputs?

SciPy and PyTorch know nothing of layers or caches, so they get the code as a function of one
vector. That function rewinds dropout for them, and they get both modes, as ours does.
"""

import numpy as np
import torch
from scipy.optimize import check_grad

from scratchqa import check_gradients
from scratchqa.gradcheck.adapt.dispatch import adapted
from scratchqa.gradcheck.adapt.subject import Scope, Subject
from scratchqa.utils import nests

SCIPY_TOLERANCE = 1e-4  # of the gradient's norm. `check_grad` gives an error, and no verdict.


class Flat:
    """A layer as y = f(x), where x holds its inputs and parameters end to end."""

    def __init__(self, layer, inputs, training: bool, wrt=None) -> None:
        self.subject = subject = Subject(layer, inputs, training, Scope(wrt=wrt))
        subject.draw_upstream(np.random.default_rng(0))
        subject.tensors = {name: subject.tensors[name] for name in subject.gradients()}
        self.x = nests.flattened(list(self.subject.tensors.values()))

    def forward(self, x):
        _fill(self.subject.tensors.values(), x)
        return self.subject.output()

    def backward(self, x, d_y):
        _fill(self.subject.tensors.values(), x)
        upstream = nests.mapped(nests.promoted, self.subject.first_output)
        _fill([y for _, y in nests.arrays(upstream) if nests.is_float(y)], d_y)
        scale = 1 if self.subject.takes_upstream else d_y.item()
        return scale * nests.flattened(list(self.subject.gradients(upstream).values()))


def _fill(arrays, vector) -> None:
    for array in arrays:
        array[...] = vector[: array.size].reshape(array.shape)
        vector = vector[array.size :]


def by_scratchqa(layer, inputs, seed: int, **options) -> bool:
    return check_gradients(layer, *inputs, seed=seed, **options).ok


def by_scipy(layer, inputs, seed: int) -> bool:
    def passes(f: Flat) -> bool:
        d_y = np.random.default_rng(seed).normal(size=f.forward(f.x).size)
        error = check_grad(lambda x: d_y @ f.forward(x), lambda x: f.backward(x, d_y), f.x)
        return error <= SCIPY_TOLERANCE * max(np.linalg.norm(f.backward(f.x, d_y)), 1e-2)

    return all(passes(f) for f in _modes(layer, inputs))


def by_torch(layer, inputs, seed: int, wrt=None, **options) -> bool:
    def passes(f: Flat) -> bool:
        x = torch.tensor(f.x, requires_grad=True)
        return torch.autograd.gradcheck(lambda x: _Node.apply(x, f), x, raise_exception=False)

    return all(passes(f) for f in _modes(*adapted(layer, inputs, **options), wrt))


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(context, x, f):
        context.f, context.x = f, x.detach().numpy().copy()
        return torch.from_numpy(f.forward(context.x))

    @staticmethod
    def backward(context, d_y):
        return torch.from_numpy(context.f.backward(context.x, d_y.numpy()).astype(float)), None


def _modes(layer, inputs, wrt=None) -> list[Flat]:
    """Training, and eval if it differs. Empty if there is nothing to compare."""
    training, evaluating = (Flat(layer, inputs, mode, wrt) for mode in (True, False))
    y = training.forward(training.x)
    if not (y.size and training.x.size):
        return []
    if np.array_equal(y, evaluating.forward(evaluating.x)):
        return [training]
    return [training, evaluating]


CHECKERS = {
    "`check_gradients`": by_scratchqa,
    "SciPy's `check_grad`": by_scipy,
    "PyTorch's `gradcheck`": by_torch,
}
