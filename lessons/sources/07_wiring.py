# %% [markdown]
# # 7. Wiring: a whole model, forward and backward
#
# So far every network has been a chain. A real one forks, joins, and uses one layer for two inputs.
# How does the gradient find its way back through all that?
#
# You will write a whole model, check it, and train it.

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
from types import SimpleNamespace

import numpy as np

from scratchqa import Ragged, check_gradients, layers, plots
from scratchqa.course import figures, my_layers, your_turn

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## On paper
#
# Let $h = 2x$, and use $h$ twice: $a = h^2$ and $b = 3h$. The loss is $L = a + b$. At $x = 1$ the
# values are $h = 2$, $a = 4$, $b = 6$ and $L = 10$.
#
# Go back from $\bar L = 1$. A sum has slope 1 in each term, so $\bar a = \bar b = 1$. The square
# hands back $2h\,\bar a = 4$, and the product $3\,\bar b = 3$. Both are gradients of the same $h$,
# so $\bar h = 4 + 3 = 7$. Only now can we go on: $\bar x = 2\,\bar h = 14$.

# %%
figures.graph(
    {"x": (0, 1), "h = 2x": (1, 1), "a = h²": (2.2, 0), "b = 3h": (2.2, 2), "L = a + b": (3.4, 1)},
    [
        ("x", "h = 2x", "1", "2 (4 + 3) = 14"),
        ("h = 2x", "a = h²", "2", "4"),
        ("h = 2x", "b = 3h", "2", "3"),
        ("a = h²", "L = a + b", "4", "1"),
        ("b = 3h", "L = a + b", "6", "1"),
    ],
)

# %% [markdown]
# As a check, $L = 4x^2 + 6x$, whose slope at 1 is 14. Four rules cover every model in this course:
#
# | forward | backward |
# |---|---|
# | steps in a row | the same steps, last to first |
# | a **fork**: one value is used twice | add its two gradients, and then go on |
# | a **join**: several inputs give one output | that step's `back` returns a tuple, with a gradient for each input |
# | a **shared** layer: one layer is called twice | each call has its own `back`; call both, and they add to the same weights |
#
# Write forward first, one step to a line, and keep every `back`. Then write backward by reading
# forward from its last line up. A `SimpleNamespace` is an object that takes any attribute, so it
# can keep each `back` under the name of its step:
#
# ```python
# back = SimpleNamespace()
# h, back.dense = self.dense(x)
# ```
#
# ## Your turn: an encoder
#
# An **encoder** turns a sentence into one vector. This one has a fork and a join:
#
# | step | layer | shape |
# |---|---|---|
# | `h` = a dense layer and tanh, on each word of `x` | `self.dense` | Ragged (words, H) |
# | `largest` = the maximum of `h` over each sentence | `self.max` | (sentences, H) |
# | `mean` = the mean of `h` over each sentence | `self.mean` | (sentences, H) |
# | `y` = `largest` and then `mean`, side by side | `self.join` | (sentences, 2H) |
#
# $H$ is `hidden`, and **dense** is another word for linear. `self.join(first, second)` puts two
# arrays side by side, and its `back` cuts a gradient in two again. Two `Ragged`s add with `+`.


# %% tags=["exercise"]
@your_turn
class Encoder(scratchqa.Layer):
    def __init__(self, width, hidden, rng):
        self.dense = layers.Chain(layers.Linear(width, hidden, rng), layers.Tanh())
        self.max, self.mean, self.join = layers.MaxPool(), layers.MeanPool(), layers.Join()

    def forward(self, x):
        back = SimpleNamespace()
        raise NotImplementedError  # return y, back

    def backward(self, back, d_y):
        raise NotImplementedError  # return d_x


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Forward is four lines of the form `output, back.name = self.name(inputs)`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Backward starts with `d_largest, d_mean = back.join(d_y)`. Each pool then gives a gradient of `h`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Encoder(scratchqa.Layer):
#     def __init__(self, width, hidden, rng):
#         self.dense = layers.Chain(layers.Linear(width, hidden, rng), layers.Tanh())
#         self.max, self.mean, self.join = layers.MaxPool(), layers.MeanPool(), layers.Join()
#
#     def forward(self, x):
#         back = SimpleNamespace()
#         h, back.dense = self.dense(x)
#         largest, back.max = self.max(h)
#         mean, back.mean = self.mean(h)
#         y, back.join = self.join(largest, mean)
#         return y, back
#
#     def backward(self, back, d_y):
#         d_largest, d_mean = back.join(d_y)
#         d_h = back.max(d_largest) + back.mean(d_mean)
#         return back.dense(d_h)
# ```
#
# </details>

# %% [markdown]
# ## Your turn: the model
#
# Encode the question and the answer with the same encoder, so that like sentences get like vectors.
# A network with two such halves is called **Siamese**. Then compare the two vectors, entry by
# entry. A model's last layers, which give the score, are its **head**.
#
# | step | shape |
# |---|---|
# | `q` = the encoded question, and `a` = the encoded answer | (pairs, 2H) each |
# | `both` = the join of `q * a` and `abs(q - a)` | (pairs, 4H) |
# | `scores` = `self.head(both)`, of which the model returns the one column | (pairs, 1), and then (pairs,) |
#
# The comparison is plain arithmetic with no `back`, so derive it. For $p = qa$, each factor gets
# $\bar p$ times the other. For $d = \lvert q - a \rvert$, the slope in $q$ is the sign of $q - a$,
# and the slope in $a$ is the opposite. Both $q$ and $a$ fork:
#
# $$\bar q = \bar p\,a + \bar d\,\mathrm{sign}(q - a), \qquad \bar a = \bar p\,q - \bar d\,\mathrm{sign}(q - a).$$
#
# With $q = 3$, $a = 2$, $\bar p = 1$ and $\bar d = 10$, that is $\bar q = 12$ and $\bar a = -7$.
# Backward needs $q$ and $a$, so keep them in `back` too.


# %% tags=["exercise"]
@your_turn
class Siamese(scratchqa.Layer):
    def __init__(self, width, rng, hidden=64):
        self.encode, self.join = Encoder(width, hidden, rng), layers.Join()
        self.head = layers.Linear(4 * hidden, 1, rng)

    def forward(self, question, answer):
        back = SimpleNamespace()
        raise NotImplementedError  # return scores, back

    def backward(self, back, d_scores):
        raise NotImplementedError  # return d_question, d_answer


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# The two calls of `self.encode` need two names in `back`. With one, the second would replace the
# first.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `scores[:, 0]` drops the column's axis, and `d_scores[:, None]` puts it back.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Siamese(scratchqa.Layer):
#     def __init__(self, width, rng, hidden=64):
#         self.encode, self.join = Encoder(width, hidden, rng), layers.Join()
#         self.head = layers.Linear(4 * hidden, 1, rng)
#
#     def forward(self, question, answer):
#         back = SimpleNamespace()
#         q, back.question = self.encode(question)
#         a, back.answer = self.encode(answer)
#         both, back.join = self.join(q * a, abs(q - a))
#         scores, back.head = self.head(both)
#         back.q, back.a = q, a
#         return scores[:, 0], back
#
#     def backward(self, back, d_scores):
#         d_both = back.head(d_scores[:, None])
#         d_product, d_distance = back.join(d_both)
#         d_gap = d_distance * np.sign(back.q - back.a)
#         d_q, d_a = d_product * back.a + d_gap, d_product * back.q - d_gap
#         return back.question(d_q), back.answer(d_a)
# ```
#
# </details>

# %% [markdown]
# A model is a layer like any other, so lesson 2's checker takes it whole. Check a tiny one: the
# wiring is the same at any size.

# %%
question, answer = Ragged(rng.normal(size=(5, 3)), [2, 3]), Ragged(rng.normal(size=(6, 3)), [4, 2])
whole = check_gradients(Siamese(3, rng, hidden=2), question, answer)
print(whole)

# %% [markdown]
# ## The classic mistake
#
# At a fork, one branch is forgotten. All shapes fit, and the model even learns, from the other
# branch alone.


# %%
class OneBranch(scratchqa.Layer):
    """y = x + tanh(x), which is the fork on paper in its smallest form."""

    def forward(self, x):
        change, back_tanh = layers.Tanh()(x)
        return x + change, back_tanh

    def backward(self, back_tanh, d_y):
        return back_tanh(d_y)  # should be d_y + back_tanh(d_y)


report = check_gradients(OneBranch(), rng.normal(size=3))
print(report)

# %% [markdown]
# To avoid it, count. Each name in forward is read some number of times, and its gradient must have
# as many terms.
#
# ## Train it
#
# `scratchqa.train` takes any class with the form of yours. It is built from the width of a word
# vector and a generator, takes two `Ragged`s of word vectors, and gives a score for each pair.
# `train` supplies the vectors, the batches, a loss and lesson 4's loop.

# %%
name = "wikiqa" if REAL else "sample"
settings = {"epochs": 5 if REAL else 12, "patience": 12, "learning_rate": 0.01}
mine = my_layers(Siamese)
trained = scratchqa.train(Siamese, name, layers=mine, settings=settings, seed=SEED, progress=REAL)
plots.learning_curves(trained)

# %% tags=["real"]
result = scratchqa.evaluate(trained, name, "dev")
result

# %% [markdown]
# The training loss falls to a fraction of where it began, so the wiring works. In the table,
# **P@1** is how often the best-scored sentence is a right one, and lesson 8 explains the rest. The
# interval is wide, since there are few questions.
#
# On WikiQA the dev score does not rise as the loss falls, and the model's lead over simply keeping
# the file's order, the row `position`, could be luck. Once a sentence is one vector, it is hard to
# tell whether it held one particular word. That is why the published models let the two sentences
# meet before they are pooled.

# %% [markdown]
# **Try it.** Encode the answer with an encoder of its own. What changes in backward? How many
# weights does the model gain?
#
# <details><summary>Answer</summary>
#
# Nothing changes in backward: each call had its own `back` already. The second `back` now adds to
# different weights. Here is such a model, with a plain dot product for its comparison:
#
# ```python
# class TwoEncoders(scratchqa.Layer):
#     def __init__(self, width, rng):
#         self.question, self.answer = Encoder(width, 64, rng), Encoder(width, 64, rng)
#
#     def forward(self, question, answer):
#         (q, back_q), (a, back_a) = self.question(question), self.answer(answer)
#         return (q * a).sum(axis=1), (q, a, back_q, back_a)
#
#     def backward(self, saved, d_scores):
#         q, a, back_q, back_a = saved
#         return back_q(d_scores[:, None] * a), back_a(d_scores[:, None] * q)
#
#
# apart = check_gradients(TwoEncoders(3, rng), question, answer)
# print(apart)
# ```
#
# The second encoder costs $64 \times (\text{width} + 1)$ weights. It also loses something, since a
# word that both sentences have no longer starts with the same vector in both.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 8 reads a published model that is wired in the same way.
#
# - Bromley et al. (1993), *Signature verification using a "Siamese" time delay neural network*.
# - Conneau et al. (2017), *Supervised learning of universal sentence representations from natural
#   language inference data*, arXiv:1705.02364. It compares two sentences by this product and this
#   distance.
