# %% [markdown]
# # 4. Training, and what to do when it fails
#
# Every gradient is right, and still the network learns nothing. Or it learns its training data
# perfectly, and is no use on any other. What went wrong, and how can you see it?
#
# You will write the optimiser Adam and the dropout layer, and diagnose three runs that fail.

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
import numpy as np

from scratchqa import layers, losses, plots
from scratchqa.course import UNKNOWN_RUNS, figures, my_layers, your_turn
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## The task
#
# Does this sentence answer the question? Average each text's word vectors, and multiply the two
# averages entry by entry. That gives one row `x` for each pair, with a label `t` of 1 or 0.
#
# The network learns from the **train** split. The **dev** split (or validation set) holds other
# questions, and tells us whether what it learned is of any use.

# %%
name = "wikiqa" if REAL else "sample"
vectors = load_vectors(scratchqa.load_data(name, "dev").vectors)


def rows_of(split):
    def mean(text):
        return np.mean([vectors.vector(word) for word in tokenize(text)], axis=0)

    examples = scratchqa.load_data(name, split).scorable()  # those with a right answer
    x = np.array([mean(e.context[0]) * mean(text) for e in examples for text in e.candidates])
    return x / x.std(), np.concatenate([e.labels for e in examples])


(x, t), (x_dev, t_dev) = rows_of("train"), rows_of("dev")
print(f"{len(x)} rows of {x.shape[1]} numbers to train on, and {len(x_dev)} for dev")

# %% [markdown]
# ## A loss for yes or no
#
# The network gives a score $z$ of any size, called the **log-odds** or **logit**. The **sigmoid**,
# $p = \sigma(z) = 1 / (1 + e^{-z})$, turns it into a probability of "yes". The loss is the
# **cross-entropy**: $-\log p$ if the label is 1, and $-\log(1 - p)$ if it is 0. A confident mistake
# costs a lot.
#
# Put the sigmoid in, and multiply above and below by $e^z$: $p = e^z / (1 + e^z)$. Then
# $-\log p = \log(1 + e^z) - z$, and $-\log(1 - p) = \log(1 + e^z)$. One formula covers both:
#
# $$L = \log(1 + e^z) - tz, \qquad \bar z = \frac{e^z}{1 + e^z} - t = p - t.$$
#
# The gradient is what the network believed, less what was true. At $z = 0$ and $t = 1$: $p = 0.5$,
# $L = 0.69$ and $\bar z = -0.5$. In the library this is `losses.BinaryCrossEntropy`, which takes
# the mean over rows.
#
# ## Momentum and Adam
#
# Gradient descent has one rate for all weights. Take the loss $L = 10\,w_1^2 + 0.1\,w_2^2$, whose
# gradient is $(20\,w_1,\; 0.2\,w_2)$. A step multiplies $w_1$ by $1 - 20 \times \text{rate}$, so
# any rate above 0.1 makes it grow. But at that rate, $w_2$ shrinks by only 2% a step.
#
# **Momentum** steps along a moving average $m$ of the gradients $g$. Where their sign keeps
# changing they cancel, and where it stays they do not, so the rate can be larger. **Adam** also
# keeps a moving average $v$ of their squares, and divides by its root. Each weight then moves at
# about the rate, however large or small its gradient is. At step $t = 1, 2, \dots$:
#
# $$m \leftarrow 0.9\,m + 0.1\,g, \qquad v \leftarrow 0.999\,v + 0.001\,g^2,$$
#
# $$\hat m = \frac{m}{1 - 0.9^t}, \qquad \hat v = \frac{v}{1 - 0.999^t},$$
#
# $$w \leftarrow w - \text{rate}\;\frac{\hat m}{\sqrt{\hat v} + 10^{-8}}.$$
#
# The middle line is the **bias correction**. Both averages start at zero, so at first they are too
# small. With $g = 4$ at step 1, $m = 0.4$ and $v = 0.016$. Corrected, $\hat m = 4$ and
# $\hat v = 16$, and the step is the rate times $4 / 4$. The $10^{-8}$ prevents a division by zero.
#
# ## Your turn: Adam
#
# All but `t` and `rate` are arrays of one shape. Here `t` is the number of the step.


# %% tags=["exercise"]
@your_turn
def adam_step(value, grad, m, v, t, rate):
    """Return the new value, the new m and the new v."""
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Write the three lines of mathematics in their order. Return `m` and `v` as they were before the
# correction, since the next step goes on from those.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def adam_step(value, grad, m, v, t, rate):
#     m, v = 0.9 * m + 0.1 * grad, 0.999 * v + 0.001 * grad**2
#     m_hat, v_hat = m / (1 - 0.9**t), v / (1 - 0.999**t)
#     return value - rate * m_hat / (np.sqrt(v_hat) + 1e-8), m, v
# ```
#
# </details>

# %%
steepness, paths = np.array([10, 0.1]), {"gradient descent": [], "momentum": [], "Adam": []}
for method, path in paths.items():
    w, m, v = np.ones(2), np.zeros(2), np.zeros(2)
    for step in range(1, 61):
        path.append(w[1])
        g = 2 * steepness * w
        if method == "gradient descent":
            w = w - 0.09 * g
        elif method == "momentum":
            m = 0.9 * m + 0.1 * g
            w = w - 0.5 * m
        else:
            w, m, v = adam_step(w, g, m, v, step, 0.09)
plots.curves(range(60), paths, "step", "the second weight")

# %% [markdown]
# The best value is 0. Gradient descent is still far from it after 60 steps, at nearly the highest
# rate that it can bear. The other two get there within 25 steps, overshoot, and turn back.
#
# ## Mini-batches
#
# The gradient over all rows is costly, and that over a few random ones points nearly the same way.
# So shuffle the rows, and take a step for each **mini-batch** of 32. One pass through all rows is
# an **epoch**.
#
# This is the whole training loop. `network.train()` and `network.eval()` tell the layers whether
# they are being trained or used, which will matter for dropout. **Weight decay** shrinks every
# weight a little at each step, so that a weight stays large only if the gradient keeps pushing it
# there.


# %%
def loss_of(network, x, t):
    scores, back = network(x)
    loss, back_loss = losses.BinaryCrossEntropy()(scores[:, 0], t)

    def backward():
        d_scores, _ = back_loss(1.0)  # the loss's own gradient is 1, and the labels get none
        back(d_scores[:, None])  # the network's output was a column

    return loss, backward


def fit(network, x, t, epochs, rate=0.003, decay=0.0):
    """Returns the loss on the training rows and on the dev rows, after each epoch."""
    parameters, steps, history = list(network.parameters().values()), 0, []
    moments = [(0 * p.value, 0 * p.value) for p in parameters]
    for _ in range(epochs):
        network.train()
        order = rng.permutation(len(x))
        for start in range(0, len(x), 32):
            batch, steps = order[start : start + 32], steps + 1
            _, backward = loss_of(network, x[batch], t[batch])
            backward()
            for p, (m, v) in zip(parameters, moments):
                p.value, m[:], v[:] = adam_step(p.value, p.grad, m, v, steps, rate)
                p.value *= 1 - rate * decay
                p.zero_grad()
        network.eval()
        history.append([loss_of(network, x, t)[0], loss_of(network, x_dev, t_dev)[0]])
    return np.transpose(history)


def small_network(*extra):
    dense, output = layers.Linear(x.shape[1], 64, rng), layers.Linear(64, 1, rng)
    return layers.Chain(*extra, dense, layers.Tanh(), output)


# %% [markdown]
# ## Overfit one batch first
#
# Before any long run, train on one batch again and again. A network with thousands of weights can
# fit 32 rows exactly. If its loss does not go to zero there, more data will not help: look for a
# bug.

# %%
one_batch, _ = fit(small_network(), x[:32], t[:32], epochs=150)
print(f"loss on the one batch: from {one_batch[0]:.3f} to {one_batch[-1]:.3f}")

# %% [markdown]
# ## The classic mistake: trusting the training loss
#
# Now train on all the rows.

# %%
train_loss, dev_loss = fit(small_network(), x, t, epochs=40)
plots.curves(range(1, 41), {"train": train_loss, "dev": dev_loss}, "epoch", "loss")

# %% [markdown]
# The training loss falls to nearly zero. The dev loss is lowest in the first few epochs, and then
# rises. The network is **overfitting**: it fits accidents of its training rows, which other rows do
# not share. The simplest remedy is **early stopping**: keep the weights of the epoch that was best
# on dev data. Weight decay is a second, and dropout a third. Such measures are called
# **regularisation**.
#
# ## Dropout
#
# In training, **dropout** sets each entry to zero with probability $r$, afresh at each step. The
# network then cannot rely on any one entry. What is kept is divided by $1 - r$, so that the mean
# stays as it was, and in prediction the layer can do nothing at all.
#
# With $r = 0.5$ and $x = (2, 3, 5)$, one draw keeps the first and the last. The **mask** is
# $(2, 0, 2)$, and $y = x \times \text{mask} = (4, 0, 10)$. To the backward pass the mask is a
# constant, so $\bar x = \bar y \times \text{mask}$. It must be the mask that forward drew, and not
# a new one.
#
# ## Your turn: dropout
#
# $r$ is `self.rate`. The draw is written for you. When `self.training` is false, the output is `x`
# itself.


# %% tags=["exercise"]
@your_turn
class Dropout(layers.Dropout):
    def kept(self, x):
        """True for each entry that survives, in an array like x."""
        return np.asarray(self.rng.random(x.shape, np.float32) >= self.rate, like=x)

    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Save the mask. In prediction, a mask of 1 will do.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `self.kept(x).astype(x.dtype)` turns true and false into 1 and 0, in the same kind of float as
# `x`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Dropout(layers.Dropout):
#     def kept(self, x):
#         return np.asarray(self.rng.random(x.shape, np.float32) >= self.rate, like=x)
#
#     def forward(self, x):
#         mask = self.kept(x).astype(x.dtype) / (1 - self.rate) if self.training else 1
#         return x * mask, mask
#
#     def backward(self, mask, d_y):
#         return d_y * mask
# ```
#
# </details>

# %%
dev_losses = {
    "neither": dev_loss,
    "dropout": fit(small_network(Dropout(0.7, rng)), x, t, epochs=40)[1],
    "weight decay": fit(small_network(), x, t, epochs=40, decay=10)[1],
}
plots.curves(range(1, 41), dev_losses, "epoch", "dev loss")

# %% [markdown]
# Both keep the dev loss from rising so far. Neither gives the network anything new to see: averaged
# vectors say little, and later lessons read the words one by one.
#
# ## Initialisation
#
# A **unit** is one column of a layer's output. Weights must start random, or all units of a layer
# would get the same gradient and stay alike for ever. But how large should they be?
#
# A unit adds up $n$ terms $x_i W_i$. The **variance** of a number is the mean of its squared
# distance from its mean, and the **standard deviation** is the root of that. Variances of
# independent terms add, so if the $x_i$ have variance 1 and the weights mean 0 and variance $s^2$,
# the sum has $n s^2$. To hand on a signal of the size that came in, $s$ must be $1 / \sqrt n$. For
# $n = 64$ that is 0.125. With $s = 0.025$, each layer leaves a fifth, and six layers leave 0.00006.
# The library's layers start by a rule of this kind.
#
# To see inside a network, measure three things in each layer: the size of its outputs, or
# **activations**; that of the gradient that reaches them; and how far one step would move its
# weights, as a share of their own size. A healthy share is around a thousandth.


# %%
def measured(scale, rate):
    """Six layers whose weights are `scale` times 1 / sqrt(n), on one batch of gradient descent."""
    h, record = x[:64], []
    for _ in range(6):
        dense = layers.Linear(h.shape[1], 64, rng)
        dense.weight.value = scale * rng.normal(size=(h.shape[1], 64)) / np.sqrt(h.shape[1])
        h, back = layers.Chain(dense, layers.Tanh())(h)
        record.append((dense.weight, h, back))
    scores, back_output = layers.Linear(64, 1, rng)(h)
    d_h, rows = (
        back_output(losses.BinaryCrossEntropy()(scores[:, 0], t[:64])[1](1.0)[0][:, None]),
        [],
    )
    for weight, h, back in reversed(record):
        size, d_h = d_h.std(), back(d_h)
        rows.insert(0, [h.std(), size, rate * weight.grad.std() / weight.value.std()])
    return dict(zip(["activations", "gradients", "update / weight"], np.transpose(rows)))


runs = {"healthy": measured(1.0, 0.03)}
runs |= {label: measured(*settings) for label, settings in UNKNOWN_RUNS.items()}
for label, run in runs.items():
    print(
        f"{label:8}",
        *(f"{name} {sizes[0]:.0e} to {sizes[-1]:.0e}  " for name, sizes in run.items()),
    )
figures.by_layer(runs)

# %% [markdown]
# ## Your turn: three runs that fail
#
# Each of A, B and C differs from the healthy run in one way: `"rate too high"`, `"rate too low"`,
# `"weights too small"` or `"weights too large"`. Say which, from the pictures. Their scales are
# logarithmic.


# %% tags=["exercise"]
@your_turn
def diagnosis():
    raise NotImplementedError  # return {"A": ..., "B": ..., "C": ...}


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# The rate plays no part in the first forward or backward pass. It can show in the third picture
# alone.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A tanh's output cannot pass 1. If the activations' size stays near 1, nearly all units are at
# $\pm 1$, where the slope is almost zero: they are **saturated**.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def diagnosis():
#     return {"A": "rate too high", "B": "weights too small", "C": "weights too large"}
# ```
#
# </details>

# %% [markdown]
# ## In a real model
#
# `scratchqa.train` runs a loop like yours, with Adam and early stopping. It stops after `patience`
# epochs with no gain on dev data. `my_layers` finds the layers that you have written so far, in any
# lesson, and the model then runs your code in place of the library's.
#
# The model here is AP-MPCNN, a published reranker that gives each candidate a score. Lesson 8 looks
# inside it, but for now it is enough that your linear layer, your embedding and your dropout are
# among its parts. It is trained without and with that dropout.

# %% tags=["real"]
mine, trained = my_layers("ap-mpcnn"), {}
for label, changes in {
    "no dropout": {"dropout": 0, "similarity_dropout": 0},
    "dropout": {},
}.items():
    settings = {"epochs": 4 if REAL else 8, "patience": 8, **changes}
    trained[label] = scratchqa.train("ap-mpcnn", name, layers=mine, settings=settings, seed=SEED)
plots.learning_curves(trained)

# %% [markdown]
# Dropout keeps the training loss higher, since it makes training harder on purpose. Only the dev
# score, in the lower plot, can say whether that pays. It measures how near the top the right
# answers are ranked, so higher is better. The dots mark the epochs that early stopping keeps.
#
# On WikiQA it pays: the run without dropout is at its best after one epoch, and the other goes on
# to pass it. The sample's dev questions are too few to tell, and either run may lead.

# %% [markdown]
# **Try it.** Start all weights of `small_network()` at zero, and train it. What does it learn?
#
# <details><summary>Answer</summary>
#
# ```python
# zeros = small_network()
# for parameter in zeros.parameters().values():
#     parameter.value *= 0
# fit(zeros, x, t, epochs=3)
# moved = [path for path, p in zeros.parameters().items() if p.value.any()]
# print(moved)
# ```
#
# Only the last bias. The first layer's units are all 0, so the last weights get no gradient. Those
# weights are all 0, so no gradient reaches the first layer.
#
# </details>

# %% [markdown]
# ## What to read next
#
# - **The full course** goes on with lesson 5, which lets a question decide which words of an answer
#   matter.
# - **The short path** goes on with lesson 15, which lets every word read every other.
#
# And further:
#
# - Kingma and Ba (2015), *Adam: a method for stochastic optimization*, arXiv:1412.6980.
# - Srivastava et al. (2014), *Dropout: a simple way to prevent neural networks from overfitting*.
# - Glorot and Bengio (2010), *Understanding the difficulty of training deep feedforward neural
#   networks*. It has pictures like these, and the rule that our layers start by.
