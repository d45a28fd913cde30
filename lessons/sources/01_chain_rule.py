# %% [markdown]
# # 1. The chain rule, as code
#
# **Question answering** is finding the answer to a question in some documents, and showing where it
# stands. If the documents do not have it, the right answer is to say so. In this course you build
# such a system, down to its last derivative. This lesson shows it at work, and then starts on the
# rule by which all its parts learn.
#
# You will write two layers and a training step. Run the cells in order. The first one is the same
# in every lesson: `REAL` chooses between a small bundled sample, which needs no download, and real
# data. `SEED` fixes the random numbers.

# %%
REAL = False  # True moves the lesson to pretrained models, and to WikiQA
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import textwrap

import numpy as np

from scratchqa import check_gradients, layers, plots
from scratchqa.course import NOTES, figures, show_source, your_turn
from scratchqa.text import tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## A question, answered
#
# `NOTES` is a folder with three short files of an invented bicycle shop, which a language model
# wrote. An `Index` cuts them into **passages** of a few sentences each. Ask it what one of the
# bicycles costs.

# %% tags=["real"]
question = "How much does the Heron cost?"
if REAL:
    found = scratchqa.Index(NOTES).ask(question)  # its first run downloads 508 MB
    print(found)
else:
    (found,) = scratchqa.Index(NOTES, retriever="bm25").search(question, 1)
    print(found.place, textwrap.fill(found.text), sep="\n")

# %% [markdown]
# With `REAL = True`, the answer is "350 pounds", and below it is the passage of `catalogue.md` that
# says so. Three stages found it:
#
# 1. A **search** gives every passage a quick score, and keeps the best few.
# 2. A **reranker** reads each of those together with the question, and sorts them again.
# 3. A **reader** marks the words that answer. If it finds none, the system declines.
#
# Each stage has a trained model, which must be downloaded. On the sample, the cell therefore runs
# only the half of the search that needs none: BM25, a formula that counts shared words. That finds
# the right passage by the word "Heron". To pick out the price, though the passage never says
# "cost", takes a model that has learned some English.
#
# ## The map
#
# Here is the whole system, with the lessons that build each part.

# %%
figures.system_map(1)

# %% [markdown]
# There are two ways through. **The full course** takes every lesson in order. **The short path**
# takes those with a dot, in about 12 hours, and needs none of the others. Both start here, and both
# end with this system answering from your own documents, on layers that you wrote.
#
# ## How a model learns
#
# Each of those models is a **network**: a function with many adjustable numbers, its **weights**.
# The **loss** is one number that says how wrong its output is. To **train** it is to move the
# weights so that the loss falls.
#
# A network has millions of weights and one loss. Which way should each weight move? Trying them one
# at a time would take millions of passes through the network. The chain rule gets all the answers
# from one more pass, run backwards.
#
# ## One weight, on paper
#
# Take an input $x = 2$, a weight $w = 0.5$ and a target $t = 1$. The function tanh squeezes any
# number into the range from $-1$ to 1, and its derivative is $1 - \tanh^2$. The **forward pass**
# computes the loss in three steps:
#
# $$z = wx = 1, \qquad y = \tanh z = 0.762, \qquad L = (y - t)^2 = 0.057.$$
#
# Write $\bar v$ for $\partial L / \partial v$: how fast the loss $L$ grows with $v$. We call it the
# **gradient** of $v$, and in code it is `d_v`. The **backward pass** visits the same steps, last to
# first. The chain rule says that if $z$ reaches the loss through $y$, then
#
# $$\frac{\partial L}{\partial z} = \frac{\partial L}{\partial y}\,\frac{\partial y}{\partial z},
# \qquad \text{that is} \qquad \bar z = \bar y\,\frac{\partial y}{\partial z}.$$
#
# So each step multiplies the gradient that it was handed by its own derivative. The figures are
# computed before rounding.
#
# | step | its derivative | the gradient that it hands back |
# |---|---|---|
# | $L = (y - t)^2$ | $2(y - t)$ | $\bar y = 2 \times (0.762 - 1) = -0.477$ |
# | $y = \tanh z$ | $1 - y^2$ | $\bar z = -0.477 \times 0.420 = -0.200$ |
# | $z = wx$ | $x$ | $\bar w = -0.200 \times 2 = -0.401$ |
#
# In the picture, values go to the right in blue, and gradients come back in brown.

# %%
figures.graph(
    {"w": (0, 0), "times x": (1, 0), "tanh": (2, 0), "(y - t)²": (3, 0), "L": (4, 0)},
    [
        ("w", "times x", "w = 0.5", "d_w = -0.401"),
        ("times x", "tanh", "z = 1", "d_z = -0.200"),
        ("tanh", "(y - t)²", "y = 0.762", "d_y = -0.477"),
        ("(y - t)²", "L", "L = 0.057", "d_L = 1"),
    ],
)

# %% [markdown]
# If that is right, a line of slope $-0.401$ touches the loss at $w = 0.5$.

# %%
w = np.linspace(0.2, 1.0, 50)
loss, tangent = (np.tanh(2 * w) - 1) ** 2, 0.057 - 0.401 * (w - 0.5)
plots.curves(w, {"loss": loss, "slope -0.401": tangent}, "w", "L")

# %% [markdown]
# The slope is negative, so a larger $w$ gives a smaller loss.
#
# ## A step is a layer
#
# No step needed to know what came before or after it. So each can be an object, a **layer**, with
# two methods:
#
# | method | takes | returns |
# |---|---|---|
# | `forward` | the input `x` | a pair: the output `y`, and whatever backward will need |
# | `backward` | that saved thing, and `d_y` | `d_x` |
#
# Calling a layer runs `forward`, and gives you `y` and a function `back` that already holds the
# saved thing. A gradient always has the shape of the array that it belongs to.
#
# ## Your turn: tanh
#
# On an array, $y_i = \tanh x_i$. Entry $x_i$ reaches the loss through $y_i$ alone, so
#
# $$\bar x_i = \bar y_i\,(1 - y_i^2).$$
#
# Replace each `raise` with your code, and run the cell. `@your_turn` checks it at once. Until it is
# right, the lesson goes on with the library's layer. When it is, run the later cells again, and
# they use yours. Below each exercise, hints and a solution unfold when you click them.
#
# A right layer is saved as a file in `my_layers`, beside the notebook, and that file is what all
# the lessons run. If you break the cell later, the lesson goes on with the saved file. You may edit
# the file too: it is checked before it runs, and no cell then replaces it. The last line under each
# exercise says what runs.


# %% tags=["exercise"]
@your_turn
class Tanh(layers.Tanh):
    def forward(self, x):
        raise NotImplementedError  # return y, saved

    def backward(self, saved, d_y):
        raise NotImplementedError  # return d_x


# %% [markdown]
# <details><summary>Hint</summary>
#
# The formula for backward mentions `y` and not `x`, so save `y`. Forward returns it twice.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Tanh(layers.Tanh):
#     def forward(self, x):
#         y = np.tanh(x)
#         return y, y
#
#     def backward(self, y, d_y):
#         return d_y * (1 - y**2)
# ```
#
# </details>

# %%
y, back = Tanh()(np.array([1.0]))
d_z = back(2 * (y - 1))
print(y.round(3), d_z.round(3))  # y and the gradient of z, as on paper

# %% [markdown]
# ## A layer with weights
#
# A linear layer takes $R$ rows of $I$ numbers, and gives $R$ rows of $J$:
#
# $$y_{rj} = \sum_i x_{ri} W_{ij} + b_j.$$
#
# One more rule is all that this course needs: **a value that is used in several places gets the sum
# of the gradients from all of them.** If $L = 2v + 3v$, then one path gives 2 and the other 3, and
# $\bar v = 5$. So ask of each value where it went.
#
# - $b_j$ went into $y_{rj}$ for every row $r$, with slope 1. So $\bar b_j = \sum_r \bar y_{rj}$.
# - $W_{ij}$ went into $y_{rj}$ for every row $r$, with slope $x_{ri}$. So
#   $\bar W_{ij} = \sum_r x_{ri}\,\bar y_{rj}$.
# - $x_{ri}$ went into $y_{rj}$ for every column $j$, with slope $W_{ij}$. So
#   $\bar x_{ri} = \sum_j \bar y_{rj} W_{ij}$.
#
# The last two sums are matrix products. The shapes show where the transposes go:
#
# | gradient | formula | shapes |
# |---|---|---|
# | $\bar W$ | $x^\top \bar y$ | (I, R) @ (R, J) gives (I, J) |
# | $\bar x$ | $\bar y\,W^\top$ | (R, J) @ (J, I) gives (R, I) |
#
# In small numbers: one row $x = (1, 2)$, one column $W = (3, 4)^\top$ and $b = 5$ give
# $y = 3 + 8 + 5 = 16$. If $\bar y = 10$, then $\bar b = 10$, $\bar W = (10, 20)^\top$ and
# $\bar x = (30, 40)$. Each factor of a product gets the gradient times the other factor.
#
# ## Your turn: the linear layer
#
# The `__init__` that you inherit makes `self.weight` and `self.bias`. They are $W$ and $b$, which
# is called the **bias**. Each is a `Parameter`, with its numbers in `.value` and its gradient in
# `.grad`. Backward **adds** to `.grad`, and returns `d_x`.


# %% tags=["exercise"]
@your_turn
class Linear(layers.Linear):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# The weights are `self.weight.value`, and `@` is the matrix product. Backward needs `x`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A sum over the rows is `d_y.sum(axis=0)`. Write `self.bias.grad += ...`, with the plus.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Linear(layers.Linear):
#     def forward(self, x):
#         return x @ self.weight.value + self.bias.value, x
#
#     def backward(self, x, d_y):
#         self.bias.grad += d_y.sum(axis=0)
#         self.weight.grad += x.T @ d_y
#         return d_y @ self.weight.value.T
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# Why add? Our models read a question and an answer with the same layer. Its weights are then used
# twice, so their gradient is a sum. With `=`, the second backward pass wipes out the first.
#
# Nothing crashes, but `check_gradients` notices. It nudges each input and each weight, measures how
# the output moves, and compares those slopes with the ones that `backward` gives. Such a measured
# slope is called a **finite difference**.


# %%
class Overwriting(layers.Linear):
    def backward(self, x, d_y):
        self.bias.grad += d_y.sum(axis=0)
        self.weight.grad = x.T @ d_y  # should be +=
        return d_y @ self.weight.value.T


report = check_gradients(Overwriting(3, 2, rng), rng.normal(size=(4, 3)))
print(report)

# %% [markdown]
# ## Layers in a row
#
# A network is a layer made of layers. This is the library's, and all that there is to
# back-propagation:

# %%
show_source(layers.Chain)

# %% [markdown]
# ## Your turn: a training step
#
# The loss is the **mean squared error**, $L = \frac{1}{N} \sum_{r,j} (y_{rj} - t_{rj})^2$, where
# $N$ counts all entries of $y$: rows times columns. Each entry is in one term, so
# $\bar y = 2(y - t) / N$. One step is:
#
# 1. Run the network forward.
# 2. Hand $\bar y$ to `back`.
# 3. Move each parameter of `network.parameters().values()` against its gradient: subtract `rate`
#    times `.grad` from `.value`.
# 4. Call each parameter's `zero_grad()`, so that the next step starts from zero.
#
# This is **gradient descent**, and `rate` is its **learning rate**. A number that you choose and
# training does not, such as this one, is a **hyperparameter**.


# %% tags=["exercise"]
@your_turn
def train_step(network, x, target, rate):
    """Take one step, and return the loss from before it."""
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Start with `y, back = network(x)`. The parameters are `network.parameters().values()`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def train_step(network, x, target, rate):
#     y, back = network(x)
#     back(2 * (y - target) / y.size)
#     for parameter in network.parameters().values():
#         parameter.value -= rate * parameter.grad
#         parameter.zero_grad()
#     return np.mean((y - target) ** 2)
# ```
#
# </details>

# %% [markdown]
# ## Does this sentence answer the question?
#
# Here is a first reranker. It sees two numbers about a question and a sentence: how many words they
# share, and how long the sentence is. The target is 1 if the sentence answers the question, and 0
# if not. The sample's questions are about the same shop. WikiQA's were typed into a search engine,
# and its sentences are Wikipedia's.

# %%
data = scratchqa.load_data("wikiqa" if REAL else "sample", "train")
rows = []
for example in data.examples:
    asked = set(tokenize(example.context[0]))
    for sentence, label in zip(example.candidates, example.labels):
        words = tokenize(sentence)
        rows.append([len(asked & set(words)), len(words), label])
x, target = np.hsplit(np.array(rows, float), [2])
x = (x - x.mean(axis=0)) / x.std(axis=0)  # tanh learns best from inputs around zero

network = layers.Chain(Linear(2, 8, rng), Tanh(), Linear(8, 1, rng))
errors = [train_step(network, x, target, 0.1) for _ in range(200)]
guessing = np.full(200, target.var())  # the loss of always answering the mean
plots.curves(range(200), {"the network": errors, "the best constant": guessing}, "step", "loss")

# %% [markdown]
# The loss falls below that of the best constant, so the two numbers say something. It stays far
# from zero, so they do not say enough. To do better, a model must read the words.

# %% [markdown]
# **Try it.** Raise the rate until training fails. Then take `Tanh` out: what can two linear layers
# in a row do that one cannot?
#
# <details><summary>Answer</summary>
#
# ```python
# last_losses = {}
# for rate in (0.1, 0.3, 1.0):
#     network = layers.Chain(Linear(2, 8, rng), Tanh(), Linear(8, 1, rng))
#     last_losses[rate] = [train_step(network, x, target, rate) for _ in range(30)][-1]
# print(last_losses)
# ```
#
# At a rate of 1 the loss explodes. Each step jumps over the lowest point, and lands higher on the
# other side.
#
# Two linear layers can do nothing that one cannot: $(x W_1 + b_1) W_2 + b_2$ is the linear layer
# with weights $W_1 W_2$ and bias $b_1 W_2 + b_2$. That is why a function such as tanh, an
# **activation function**, stands between them.
#
# </details>

# %% [markdown]
# ## What to read next
#
# - **The full course** goes on with lesson 2, which shows how to be sure that a backward pass is
#   right.
# - **The short path** goes on with lesson 3, which turns text into arrays.
#
# And further:
#
# - Rumelhart, Hinton and Williams (1986), *Learning representations by back-propagating errors*.
#   The four pages that made the method known.
