# %% [markdown]
# # 10. Batch norm and maxout
#
# Each layer's output is the next one's input, and nothing keeps it at a size that the next can use.
# Could a layer hold it there? And must the activation be chosen by hand?
#
# You will write the two layers with which lesson 11's model makes its decision.

# %%
REAL = False  # True moves the lesson to MRPC and pretrained word vectors
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import numpy as np

from scratchqa import check_gradients, layers, plots
from scratchqa.course import my_layers, show_source, your_turn

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## On paper
#
# Take one column of a batch, $x = (10, 20, 30)$. Its mean is 20 and its standard deviation 8.16.
# **Batch norm** subtracts the first and divides by the second, which gives $z = (-1.22, 0, 1.22)$.
# So does $x = (1, 2, 3)$: the size that came in no longer matters.
#
# Here is a signal on its way through ten layers whose weights are a little too small.

# %%
sizes = {"plain": [], "with batch norm": []}
for name, measured in sizes.items():
    x = rng.normal(size=(64, 32))
    for _ in range(10):
        x = x @ rng.normal(size=(32, 32)) / 10
        x = np.tanh(x if name == "plain" else layers.BatchNorm(32)(x)[0])
        measured.append(x.std())
plots.curves(range(1, 11), sizes, "layer", "standard deviation")

# %% [markdown]
# The plain signal dies away, and the other keeps its size.
#
# ## The backward pass
#
# Each column is normalised by itself, so take one, with $N$ rows. A trained gain $\gamma$ and bias
# $\beta$ let the network choose another size, and $\epsilon$ prevents a division by zero:
#
# $$\mu = \frac{1}{N} \sum_i x_i, \qquad s = \sqrt{\frac{1}{N} \sum_i (x_i - \mu)^2 + \epsilon},$$
#
# $$z_i = \frac{x_i - \mu}{s}, \qquad y_i = \gamma z_i + \beta.$$
#
# The last step is lesson 1 again: $\bar\beta = \sum_i \bar y_i$, $\bar\gamma = \sum_i \bar y_i z_i$
# and $\bar z_i = \gamma\,\bar y_i$.
#
# Now $x_j$ is inside $\mu$ and $s$ too, so we need their slopes. That of $\mu$ is $1 / N$. In
# $s^2$, the term for row $j$ has slope $2 (x_j - \mu) / N$, and a root has slope $1 / (2s)$. So
# that of $s$ is $(x_j - \mu) / (N s) = z_j / N$. And $z_i = (x_i - \mu) / s$ has slope
# $-(x_i - \mu) / s^2 = -z_i / s$ in $s$. So $x_j$ reaches the $z_i$ by three paths:
#
# - **Directly**, with $\partial z_j / \partial x_j = 1/s$. That gives $\bar z_j / s$.
# - **Through the mean**, with $\partial \mu / \partial x_j = 1/N$ and
#   $\partial z_i / \partial \mu = -1/s$. Summed over $i$, that gives $-\mathrm{mean}(\bar z) / s$.
# - **Through the standard deviation**, with $\partial s / \partial x_j = z_j / N$ and
#   $\partial z_i / \partial s = -z_i / s$. That gives $-z_j\,\mathrm{mean}(\bar z z) / s$.
#
# ($\mu$ is inside $s$ too, but that slope is a multiple of $\sum_i (x_i - \mu)$, which is zero.)
# Add them:
#
# $$\bar x = \frac{\bar z - \mathrm{mean}(\bar z) - z\,\mathrm{mean}(\bar z z)}{s}.$$
#
# For the column on paper and $\bar z = (3, 0, 0)$: the mean of $\bar z$ is 1, and that of
# $\bar z z$ is $-1.22$. So
# $\bar x = ((3, 0, 0) - 1 + (-1.5, 0, 1.5)) / 8.16 = (0.06, -0.12, 0.06)$. The entries add up to
# zero, since shifting a whole column changes nothing.
#
# In prediction there may be no batch, so the layer uses running averages of the mean and the
# variance from training. Those are constants, and only the direct path is left.
#
# ## Your turn: batch norm
#
# `x` has shape (N, width), and `self.gain` and `self.bias` (width,). The choice of statistics is
# written for you. In training, it also moves the running averages towards the batch's, by the share
# `momentum`, which has nothing to do with the optimiser's. `ddof=1` makes a variance **unbiased**
# by the factor $N / (N - 1)$, since a sample lies closer to its own mean than to the true one.


# %% tags=["exercise"]
@your_turn
class BatchNorm(layers.BatchNorm):
    def statistics(self, x):
        if not self.training:
            return self.mean.value, self.variance.value
        if len(x) > 1:  # one row shows no variance
            self.mean.value += self.momentum * (x.mean(axis=0) - self.mean.value)
            self.variance.value += self.momentum * (x.var(axis=0, ddof=1) - self.variance.value)
        return x.mean(axis=0), x.var(axis=0)

    def forward(self, x):
        mean, variance = self.statistics(x)
        raise NotImplementedError  # epsilon is self.epsilon

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Save `z` and `s`. Every sum and mean is over `axis=0`. The two extra paths exist only
# `if self.training`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class BatchNorm(layers.BatchNorm):
#     def statistics(self, x):
#         if not self.training:
#             return self.mean.value, self.variance.value
#         if len(x) > 1:  # one row shows no variance
#             self.mean.value += self.momentum * (x.mean(axis=0) - self.mean.value)
#             self.variance.value += self.momentum * (x.var(axis=0, ddof=1) - self.variance.value)
#         return x.mean(axis=0), x.var(axis=0)
#
#     def forward(self, x):
#         mean, variance = self.statistics(x)
#         s = np.sqrt(variance + self.epsilon)
#         z = (x - mean) / s
#         return self.gain.value * z + self.bias.value, (z, s)
#
#     def backward(self, saved, d_y):
#         z, s = saved
#         self.bias.grad += d_y.sum(axis=0)
#         self.gain.grad += (d_y * z).sum(axis=0)
#         d_z = d_y * self.gain.value
#         if self.training:
#             d_z = d_z - d_z.mean(axis=0) - z * (d_z * z).mean(axis=0)
#         return d_z / s
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# Treat the batch's mean and variance as constants, and two of the three paths are lost.


# %%
class DirectOnly(layers.BatchNorm):
    def backward(self, saved, d_y):
        z, s, _ = saved
        return super().backward((z, s, False), d_y)  # as in prediction


report = check_gradients(DirectOnly(3), rng.normal(size=(6, 3)))
print(report)
plots.gradient_map(report)

# %% [markdown]
# In the pictures, every entry is off, and not only some. The lost paths tie each row to all the
# others.
#
# ## Maxout
#
# ReLU is the larger of $x$ and 0. **Maxout** is the largest of $P$ numbers that a linear layer has
# made, so it learns its own shape. The pieces $-x$, $0.2x + 0.3$ and $2x - 1.5$ give a bowl:

# %%
x = np.linspace(-2, 2, 100)
pieces = {"-x": -x, "0.2 x + 0.3": 0.2 * x + 0.3, "2 x - 1.5": 2 * x - 1.5}
plots.curves(x, {"maxout": np.max(list(pieces.values()), axis=0), **pieces}, "x")

# %% [markdown]
# Each run of $P$ neighbouring columns makes one output: $y_{rj} = \max_k x_{r,\,jP + k}$. As in max
# pooling, the winner gets $\bar y_{rj}$, and the others get zero. With $P = 2$, the row
# $(1, 5, 4, 2)$ gives $(5, 4)$, and $\bar y = (7, 9)$ gives $\bar x = (0, 7, 9, 0)$.
#
# ## Your turn: maxout
#
# `x` has shape (rows, width * P), and $P$ is `self.pieces`.


# %% tags=["exercise"]
@your_turn
class Maxout(layers.Maxout):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `x.reshape(len(x), -1, self.pieces)` puts each run on the last axis.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `winners == k` is true wherever piece `k` won. `np.stack` can put those of all pieces on a last
# axis.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Maxout(layers.Maxout):
#     def forward(self, x):
#         runs = x.reshape(len(x), -1, self.pieces)
#         return runs.max(axis=2), runs.argmax(axis=2)
#
#     def backward(self, winners, d_y):
#         won = np.stack([winners == k for k in range(self.pieces)], axis=2)
#         return (won * d_y[..., None]).reshape(len(d_y), -1)
# ```
#
# </details>

# %% [markdown]
# The library's versions follow. In its code, read `array_module(x)` and `xp` as `np`: lesson 18
# says why they are there.

# %%
show_source(layers.BatchNorm, layers.Maxout)

# %% [markdown]
# ## In a model
#
# Train the next lesson's model on your layers. In prediction, a pair's score must not depend on
# what is scored beside it.

# %%
trained = scratchqa.train(
    "dual-entailment",
    "mrpc" if REAL else "sample-pairs",
    layers=my_layers("dual-entailment"),
    settings={"epochs": 2} if REAL else {"width": 32, "batch_size": 32},
    seed=SEED,
    progress=REAL,
)
others = ["What time do you open?", "Do you sell helmets?", "Where is my order?"]
alone, in_company = (trained.score("When do you open?", others[:n])[0] for n in (1, 3))
print(f"alone: {alone:.4f}   in a batch: {in_company:.4f}")

# %% [markdown]
# It does not, because prediction uses the running averages.
#
# ## A batch in parts
#
# To use all of a processor's cores, `train` cuts a large batch into two, four or more **parts**,
# and runs them side by side. Other layers treat each pair alone, so they cannot tell. Batch norm
# can: it is called once for each part, and normalises that part by its own mean and variance. This
# is known as **ghost batch norm**.

# %%
x = np.array([[10.0], [20.0], [30.0], [40.0]])
whole = BatchNorm(1)(x)[0].ravel()
in_parts = np.concatenate([BatchNorm(1)(part)[0].ravel() for part in (x[:2], x[2:])])
print(whole.round(2), in_parts.round(2), sep="\n")

# %% [markdown]
# These parts are small and sorted, so each has lost what set it apart: 10 and 30 both become $-1$.
# A part's statistics must be a fair sample of the batch's. So the parts of this model hold at least
# 40 pairs, in random order. Each part also moves its own copy of the running averages, and the
# layer then keeps the mean of those copies.
#
# The cut depends on how many words the batch has, and never on the number of cores, so a seed gives
# the same model on any number of them. The setting `"part_words": 0` keeps every batch whole.

# %% [markdown]
# **Try it.** What is $z$ for a training batch of one row? What can the layers before it learn then?
#
# <details><summary>Answer</summary>
#
# ```python
# z, back = BatchNorm(3)(np.array([[5.0, -2.0, 7.0]]))
# d_lone = back(np.array([[1.0, 2.0, 3.0]]))
# print(z, d_lone)
# ```
#
# One row is its own mean, so $z$ is zero whatever came in. The gradient is zero too, and the layers
# before it learn nothing. Batch norm needs batches. Lesson 15's layer norm does not.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 11 puts these layers and the LSTM into a model.
#
# - Ioffe and Szegedy (2015), *Batch normalization: accelerating deep network training by reducing
#   internal covariate shift*, arXiv:1502.03167.
# - Goodfellow et al. (2013), *Maxout networks*, arXiv:1302.4389.
