# %% [markdown]
# # 6. AP-MPCNN, and judging a ranker honestly
#
# You have every layer that a published answer selector needs. What should it be trained to do, and
# how do you know whether it is any good?
#
# You will write its loss and its metric.

# %%
REAL = False  # True moves the lesson to WikiQA, where it takes a few minutes
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        "scratchqa is not installed. In a clone of it, run: pip install '.[lessons]'. In Colab, "
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import numpy as np

from scratchqa import layers, losses, plots
from scratchqa.course import show_source, your_turn
from scratchqa.models.ap_mpcnn.network import Network, PairEncoder

name = "wikiqa" if REAL else "sample"

# %% [markdown]
# ## The model
#
# AP-MPCNN, the attention-based pairwise multi-perspective CNN, turns a question of $m$ words and an
# answer of $n$ into one score. The shapes are for one pair.

# %%
plots.diagram("ap-mpcnn")

# %% [markdown]
# The whole model is in `scratchqa/models/ap_mpcnn/network.py`. Its forward pass follows the
# diagram, and keeps each step's backward function in `back`. `PairEncoder` is lessons 3 to 5, and
# `Network` goes on from the pooled vectors.

# %%
show_source(PairEncoder.forward, Network.forward)

# %% [markdown]
# Only the comparison is new. It takes pairs of pooled vectors $p$ and $r$, along the windows and
# along the filters, and measures each pair in several ways. With $g = p - r$:
#
# - **Absolute difference**, $y_f = \lvert g_f \rvert$. Its slope is the sign, so
#   $\bar g_f = \bar y_f \, \mathrm{sign}(g_f)$. Then $\bar p = \bar g$ and $\bar r = -\bar g$.
# - **Distance**, $y = \sqrt{\sum_f g_f^2}$. The root has slope $1 / 2y$ and each square $2 g_f$, so
#   $\bar g = \bar y \, g / y$.
# - **Cosine**, $y = \mathrm{unit}(p) \cdot \mathrm{unit}(r)$. Each unit vector gains $\bar y$ times
#   the other, which goes back through lesson 4's `Normalize`.
#
# Each vector is used by several measures, so its gradients add up.

# %%
show_source(layers.Distance, layers.MultiPerspective)

# %% [markdown]
# ## A loss for ranking
#
# A score need not mean anything by itself. It is enough that a right answer, a **positive**, scores
# $s^+$ above the $s^-$ of a wrong one, a **negative**. The **hinge** asks for a lead of a margin
# $M$, over $N$ such pairs:
#
# $$L = \frac{1}{N} \sum_n \max(0,\; M - s^+_n + s^-_n).$$
#
# With $M = 1$, scores of 0.7 and 0.4 cost 0.7. Scores of 2 and 0.4 cost nothing.

# %%
lead = np.linspace(-1, 2.5, 50)
plots.curves(lead, {"hinge": np.maximum(0, 1 - lead)}, "lead of the positive", "loss")

# %% [markdown]
# Where a pair still costs something, its term has slope $-1$ in $s^+_n$ and $+1$ in $s^-_n$.
# Elsewhere it is flat, so training learns most from **hard negatives**: those that the model scores
# highly. A loss is a layer like any other, so it is handed a gradient $\bar L$, one number:
#
# $$\bar s^-_n = \frac{\bar L}{N}\,[M - s^+_n + s^-_n > 0], \qquad \bar s^+_n = -\bar s^-_n.$$
#
# ## Your turn: the hinge
#
# `positive` and `negative` have shape (N,), and $M$ is `self.margin`. With two inputs, backward
# returns two gradients.


# %% tags=["exercise"]
@your_turn
class Hinge(losses.Hinge):
    def forward(self, positive, negative):
        raise NotImplementedError

    def backward(self, saved, d_loss):
        raise NotImplementedError  # return d_positive, d_negative


# %% [markdown]
# <details><summary>Hint</summary>
#
# `np.maximum` works entry by entry, where `np.max` would reduce. Save what is inside the mean.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Hinge(losses.Hinge):
#     def forward(self, positive, negative):
#         costs = np.maximum(0, self.margin - positive + negative)
#         return costs.mean(), costs
#
#     def backward(self, costs, d_loss):
#         d_negative = np.sign(costs) * d_loss / len(costs)
#         return -d_negative, d_negative
# ```
#
# </details>

# %% [markdown]
# ## A metric for ranking
#
# Sort the candidates by score. At each positive, note the **precision**: the share of positives so
# far. The mean of those shares is the **average precision**. For the order positive, negative,
# positive it is $(1/1 + 2/3) / 2 = 0.83$. Its mean over questions is **MAP**.
#
# ## Your turn: average precision
#
# Both arguments are arrays, and at least one label is 1. Leave ties aside for now.


# %% tags=["exercise"]
@your_turn
def average_precision(scores, labels):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# `labels[np.argsort(-scores)]` is the labels from best to worst, and `np.cumsum` counts the
# positives so far.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def average_precision(scores, labels):
#     ranked = labels[np.argsort(-scores)]
#     precisions = np.cumsum(ranked) / np.arange(1, len(ranked) + 1)
#     return precisions[ranked == 1].mean()
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake: a leak
#
# Many files list the positives first. A sort leaves ties in the file's order. So here is a perfect
# ranker, which gives everything the same score:

# %%
dev = scratchqa.load_data(name, "dev").scorable()
positives_first = [np.sort(example.labels)[::-1] for example in dev]
leaked = np.mean([labels[np.argsort(0 * labels, stable=True)[0]] for labels in positives_first])
print(f"The top candidate is right for {leaked:.0%} of the questions.")

# %% [markdown]
# The label leaked in through the order. The library gives tied candidates the mean over all their
# orders. Other leaks need care from you: the same question in train and test, or hyperparameters
# chosen by their test score. **Train** data sets the weights, **dev** (or validation) data picks
# the hyperparameters, and **test** data only reports. Dev data also says when to stop. A model that
# gets better on its training data and worse on other data is **overfitting**. So training ends once
# the dev score stops rising, and keeps the best **epoch**, or pass over the training data. That is
# **early stopping**.
#
# ## Baselines
#
# A MAP means little until you know what comes free. Random scores do far better than zero, since a
# question has few candidates.

# %%
rng = np.random.default_rng(SEED)
shuffles = [(rng.random(len(e.labels)), np.array(e.labels)) for e in dev * 20]
chance = np.mean([average_precision(scores, labels) for scores, labels in shuffles])
print(f"MAP of random scores: {chance:.2f}")

# %% [markdown]
# ## Train it
#
# Train on your hinge three times, changing only the seed. `settings` holds the hyperparameters.

# %%
settings = {} if REAL else {"epochs": 8}
runs = {
    f"seed {seed}": scratchqa.train(
        "ap-mpcnn", name, layers=[Hinge], settings=settings, seed=seed, progress=REAL
    )
    for seed in range(SEED, SEED + 3)
}
plots.learning_curves(runs)

# %%
results = [scratchqa.evaluate(trained, name) for trained in runs.values()]
print(results[0])
print("MAP of each seed:", [round(result.metrics["model"]["MAP"], 3) for result in results])

# %% [markdown]
# The model beats chance. The harder baseline is BM25, which only counts shared words, weighted by
# their **IDF** (inverse document frequency), which is larger for a word that fewer texts have.
# Before you believe a gap, look at two kinds of luck. The **seeds** differ from each other. And the
# **interval** shows how far the figure would move with other test questions: on the sample it is
# over 0.1 wide.
#
# ## Why that score?
#
# Look at what the model saw in the answer that it ranked first.

# %%
plots.explain(runs[f"seed {SEED}"], dev[0])

# %% [markdown]
# **Try it.** Add `"attention": False` to the settings. Is the change larger than the standard
# deviation over seeds? Decide on dev data: `scratchqa.evaluate(trained, name, "dev")`.
