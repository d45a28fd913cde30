# %% [markdown]
# # 17. Autograd: let the machine do the wiring
#
# Every backward pass of a model that you wrote was its forward pass, read from the bottom up, with
# a sum at each fork. That took care, and no thought. Could a program do it?
#
# You will write that program, and then meet the same model in PyTorch.

# %%
REAL = False  # True moves the lesson to WikiQA and pretrained word vectors
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
from importlib.util import find_spec

import numpy as np

from scratchqa import Layer, Ragged, check_gradients, layers, plots
from scratchqa.course import figures, my_layers, your_turn

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## On paper
#
# Each call `y, back = layer(x)` already gives all that backward needs. So write each call down as
# it happens: its inputs, its output and its `back`. That list is the **tape**. Each value on it is
# a **node**, known by its number.
#
# Take $L = x \times x + x$ at $x = 3$, with $x$ as node 0. It has no step that made it, so it is
# called a **leaf**.
#
# | step | inputs | output | its `back` |
# |---|---|---|---|
# | multiply | nodes 0 and 0 | node 1, which is 9 | $d \mapsto (3d,\; 3d)$ |
# | add | nodes 1 and 0 | node 2, which is 12 | $d \mapsto (d,\; d)$ |
#
# Now keep a table of each node's gradient so far, and go through the steps last to first:
#
# | after | node 0 | node 1 | node 2 |
# |---|---|---|---|
# | the start | | | 1 |
# | add | 1 | 1 | 1 |
# | multiply | $1 + 3 + 3 = 7$ | 1 | 1 |
#
# The slope of $x^2 + x$ at 3 is indeed 7.

# %%
figures.graph(
    {"x (node 0)": (0, 2), "multiply (node 1)": (1.3, 0), "add (node 2)": (2.6, 2)},
    [
        ("x (node 0)", "multiply (node 1)", "3 and 3", "3 + 3"),
        ("multiply (node 1)", "add (node 2)", "9", "1"),
        ("x (node 0)", "add (node 2)", "3", "1"),
    ],
)

# %% [markdown]
# Why is this order right? A value can be used only after it was made. So going backwards, all its
# uses have been visited before the step that made it, and its gradient is complete by then. This is
# **reverse-mode automatic differentiation**, or **autograd**.
#
# ## Your turn: the tape
#
# `apply` calls a layer on the values of some nodes, notes the step, and returns the output's node.
# `backward` starts from one node's gradient, and returns a dict from nodes to their gradients.
# Weights need nothing from you, since each `back` adds to its own. Mind four things:
#
# 1. A layer with one input returns its gradient alone, and not in a tuple.
# 2. A gradient may be `None`, as for ids. Leave it out.
# 3. A step whose output was never used has no gradient. Skip it.
# 4. Add with `a = a + b`, and not `a += b`. A sum hands the same array to both its inputs, and `+=`
#    would change both.


# %% tags=["exercise"]
@your_turn
class Tape:
    def __init__(self):
        self.values = []  # a node is a place in this list
        self.steps = []

    def leaf(self, value):
        """Put a value on the tape, and return its node."""
        self.values.append(value)
        return len(self.values) - 1

    def apply(self, layer, *inputs):
        raise NotImplementedError

    def backward(self, last, d_last):
        grads = {last: d_last}
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# In `apply`, the layer's arguments are `*[self.values[node] for node in inputs]`. `self.leaf(y)`
# gives the output a node. Append `(inputs, output, back)` to `self.steps`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# In `backward`, loop over `reversed(self.steps)`, and in it over `zip(inputs, d_inputs)`. A node's
# first gradient goes into `grads` as it is, and later ones are added to it.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Tape:
#     def __init__(self):
#         self.values = []  # a node is a place in this list
#         self.steps = []
#
#     def leaf(self, value):
#         """Put a value on the tape, and return its node."""
#         self.values.append(value)
#         return len(self.values) - 1
#
#     def apply(self, layer, *inputs):
#         y, back = layer(*[self.values[node] for node in inputs])
#         output = self.leaf(y)
#         self.steps.append((inputs, output, back))
#         return output
#
#     def backward(self, last, d_last):
#         grads = {last: d_last}
#         for inputs, output, back in reversed(self.steps):
#             if output not in grads:
#                 continue
#             d_inputs = back(grads[output])
#             for node, d_x in zip(inputs, d_inputs if len(inputs) > 1 else [d_inputs]):
#                 if d_x is not None:
#                     grads[node] = grads[node] + d_x if node in grads else d_x
#         return grads
# ```
#
# </details>

# %% [markdown]
# ## Making it look like arithmetic
#
# `tape.apply(Multiply(), q, a)` is clumsy beside `q * a`. Python turns `q * a` into `q.__mul__(a)`,
# so a small class can write to the tape for us. A **tensor** is then a node that knows its tape.
# Each operator needs its derivative written once, by hand, as ever. `Operation` makes a layer from
# a function and that derivative.


# %%
class Operation(Layer):
    def __init__(self, function, gradients):
        self.function, self.gradients = function, gradients

    def forward(self, *inputs):
        return self.function(*inputs), inputs

    def backward(self, inputs, d_y):
        return self.gradients(d_y, *inputs)


class Tensor:
    def __init__(self, tape, node):
        self.tape, self.node = tape, node

    def through(self, layer, *others):
        nodes = [tensor.node for tensor in (self, *others)]
        return Tensor(self.tape, self.tape.apply(layer, *nodes))

    def __add__(self, other):
        return self.through(Operation(np.add, lambda d, a, b: (d, d)), other)

    def __sub__(self, other):
        return self.through(Operation(np.subtract, lambda d, a, b: (d, -d)), other)

    def __mul__(self, other):
        return self.through(Operation(np.multiply, lambda d, a, b: (d * b, d * a)), other)

    def __abs__(self):
        return self.through(Operation(np.abs, lambda d, a: d * np.sign(a)))


tape = Tape()
x = Tensor(tape, tape.leaf(np.array(3.0)))
loss = x * x + x
slope = tape.backward(loss.node, np.array(1.0))[x.node]
print(tape.values[loss.node], slope)  # as on paper

# %% [markdown]
# ## Lesson 7's model, with no backward pass
#
# `Taped` is a layer whose backward pass is the tape's. A model then needs only `compute`.


# %%
class Taped(Layer):
    def forward(self, *inputs):
        tape = Tape()
        leaves = [tape.leaf(x) for x in inputs]
        last = self.compute(*(Tensor(tape, leaf) for leaf in leaves)).node
        return tape.values[last][:, 0], (tape, leaves, last)

    def backward(self, saved, d_scores):
        tape, leaves, last = saved
        grads = tape.backward(last, d_scores[:, None])
        return tuple(grads[leaf] for leaf in leaves)


class Siamese(Taped):
    def __init__(self, width, rng, hidden=64):
        self.dense, self.tanh = layers.Linear(width, hidden, rng), layers.Tanh()
        self.max, self.mean, self.join = layers.MaxPool(), layers.MeanPool(), layers.Join()
        self.head = layers.Linear(4 * hidden, 1, rng)

    def encode(self, x):
        h = x.through(self.dense).through(self.tanh)
        return h.through(self.max).through(self.join, h.through(self.mean))

    def compute(self, question, answer):
        q, a = self.encode(question), self.encode(answer)
        return (q * a).through(self.join, abs(q - a)).through(self.head)


question, answer = Ragged(rng.normal(size=(5, 3)), [2, 3]), Ragged(rng.normal(size=(6, 3)), [4, 2])
model = Siamese(3, rng, hidden=2)
report = check_gradients(model, question, answer)
print(report)

# %%
name = "wikiqa" if REAL else "sample"
settings = {"epochs": 5 if REAL else 12, "patience": 12, "learning_rate": 0.01}
trained = scratchqa.train(Siamese, name, layers=my_layers(Siamese), settings=settings, seed=SEED)
plots.learning_curves(trained)

# %% [markdown]
# It passes the check and learns as it did in lesson 7, with every fork found by your tape.
#
# ## The classic mistake
#
# The tape knows only what goes through it. Take a value out, compute with it in NumPy, and put the
# result back as a new leaf. The forward pass is the same, and the gradient is silently wrong.

# %%
tape = Tape()
x = Tensor(tape, tape.leaf(np.array(3.0)))
square = Tensor(tape, tape.leaf(tape.values[x.node] ** 2))  # computed off the tape
loss = square + x
cut_slope = tape.backward(loss.node, np.array(1.0))[x.node]
print(tape.values[loss.node], cut_slope)  # the true slope is 7

# %% [markdown]
# In PyTorch, `.detach()`, `.item()` and `.numpy()` cut the tape in just this way. So a gradient
# check is worth having even with autograd.
#
# ## The same model in PyTorch
#
# PyTorch is this tape, with some thousands of operations whose derivatives are already written, in
# compiled code.
#
# | here | in PyTorch |
# |---|---|
# | `Layer` | `nn.Module` |
# | `layers.Linear(width, hidden, rng)` | `nn.Linear(width, hidden)`, which keeps $W$ transposed |
# | `Ragged` | a padded tensor and a mask, or a list |
# | `x.through(self.dense).through(self.tanh)` | `self.dense(x).tanh()` |
# | `h.through(self.max)` | `h.amax(dim=0)`, for one sentence |
# | `.through(self.join, ...)` | `torch.cat([...])` |
# | `q * a`, `abs(q - a)` | the same |
# | `tape.backward(last, d)` | `scores.backward(d)` |
# | `parameter.grad`, which adds up | the same |
# | `optim.Adam(...).step()` | the same, and then `zero_grad()` |
#
# The next cell gives both models the same weights, and compares their gradients. It needs PyTorch,
# which `pip install torch` gets.

# %%
gap = None
if find_spec("torch"):
    import torch
    from torch import nn

    class TorchSiamese(nn.Module):
        def __init__(self, width, hidden):
            super().__init__()
            self.dense, self.head = nn.Linear(width, hidden), nn.Linear(4 * hidden, 1)

        def encode(self, sentences):
            hs = [self.dense(torch.tensor(x)).tanh() for x in sentences]
            return torch.stack([torch.cat([h.amax(dim=0), h.mean(dim=0)]) for h in hs])

        def forward(self, question, answer):
            q, a = self.encode(question), self.encode(answer)
            return self.head(torch.cat([q * a, abs(q - a)], dim=1))[:, 0]

    baseline, upstream = TorchSiamese(3, 2).double(), rng.normal(size=2)
    for ours, theirs in (model.dense, baseline.dense), (model.head, baseline.head):
        theirs.weight.data[:] = torch.tensor(ours.weight.value.T)
        theirs.bias.data[:] = torch.tensor(ours.bias.value)
    baseline(question, answer).backward(torch.tensor(upstream))
    model(question, answer)[1](upstream)
    gap = abs(model.dense.weight.grad - baseline.dense.weight.grad.numpy().T).max()
    print(f"the first layer's gradients differ by at most {gap:.0e}")
else:
    print("PyTorch is not installed, so there is nothing to compare with.")

# %% [markdown]
# They agree to the last digits of a float32. So why write backward by hand? Because autograd keeps
# every value and computes every gradient that the tape leads to. Someone who knows the mathematics
# can often do less, as lesson 18 shows. And whoever adds a new operation to PyTorch writes its
# backward pass, just as you have.

# %% [markdown]
# **Try it.** Give `Tensor` an `exp`, and find the slope of $x\,e^x$ at 1.
#
# <details><summary>Answer</summary>
#
# ```python
# def exp(tensor):
#     return tensor.through(Operation(np.exp, lambda d, a: d * np.exp(a)))
#
#
# tape = Tape()
# x = Tensor(tape, tape.leaf(np.array(1.0)))
# by_tape = tape.backward((x * exp(x)).node, np.array(1.0))[x.node]
# print(by_tape)
# ```
#
# It is $2e = 5.44$. You wrote no product rule for this function: it came from the fork at $x$.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 18 makes hand-written layers fast.
#
# - Baydin et al. (2018), *Automatic differentiation in machine learning: a survey*,
#   arXiv:1502.05767.
# - Paszke et al. (2019), *PyTorch: an imperative style, high-performance deep learning library*,
#   arXiv:1912.01703.
