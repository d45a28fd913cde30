# %% [markdown]
# # 8. AP-MPCNN, and judging a ranker honestly
#
# You have nearly every layer that a published answer selector needs. What should it be trained to
# do, and how do you know whether it is any good?
#
# You will write its backward pass, its loss and its metric.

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
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.models.ap_mpcnn.network import Network, PairEncoder

name = "wikiqa" if REAL else "sample"

# %% [markdown]
# ## The model
#
# AP-MPCNN, the attention-based pairwise multi-perspective CNN (convolutional neural network), turns
# a question of $m$ words and an answer of $n$ into one score. The shapes are for one pair.

# %%
plots.diagram("ap-mpcnn")

# %% [markdown]
# Box by box, with $d$ the width of a word vector:
#
# - **Attention.** Lesson 5's `CosineAttention` puts a weighted copy beside each word.
#   `MaxAttention` adds a second, weighted by the word's highest cosine with any word of the other
#   sentence. So a word is $3d$ wide.
# - **Convolutions and max pooling** are lesson 6's, with 100 filters for each of the windows of 1,
#   2 and 3 words. A sentence becomes 3 rows of 100 numbers.
# - **`MultiPerspective`** compares the question's 3 rows with the answer's. For each of the 100
#   filters, it takes the cosine and the distance of the two columns of 3: 200 numbers. For each of
#   the $3 \times 3$ pairs of rows, it takes a cosine, a distance and 100 absolute differences:
#   $9 \times 102 = 918$. That makes 1,118.
# - **Overlap features** are **hand-crafted**: a fixed rule computes them, and nothing in them is
#   learned. Twenty measure **n-gram overlap**, such as the share of the question's words that the
#   answer has; an n-gram is a run of $n$ words or letters. Two measure **soft overlap**, which
#   gives part of the credit for a similar word, by the cosine of its vector.
# - **Cues** are 12 more hand-crafted features, such as "the question asks when, and the answer has
#   a year that the question lacks". Word vectors hardly tell one year from another.
# - **Two dense layers** turn those 1,152 numbers into a score.
#
# Here is the real code. `PairEncoder` is the boxes down to the pooling. `pieces` lists the batch's
# distinct words, and `Gather` copies each one's vector to the places where it occurs. Read its
# backward pass against its forward pass, by lesson 7's rules.

# %%
show_source(PairEncoder.forward, PairEncoder.backward)

# %% [markdown]
# `Network` goes on from the pooled vectors to the scores. They have a column for each class, and to
# rank, one column is enough. The network knows nothing of labels: a loss, which you will write
# below, takes the scores and hands back their gradient.

# %%
show_source(Network.forward)

# %% [markdown]
# ## Your turn: the model's backward pass
#
# Write the backward pass for that forward pass. Three things are new:
#
# - A step with two inputs returns two gradients, even where one is not wanted. The hand-crafted
#   features have nothing to learn, so discard theirs: `d_kept, _ = ...`.
# - A step with two outputs takes their two gradients as one tuple.
# - A batch is data and has no gradient, so return nothing.


# %% tags=["exercise"]
@your_turn
class AnswerNetwork(Network):
    def backward(self, back, d_scores):
        raise NotImplementedError  # begin with back.head, and end with back.encoder


# %% [markdown]
# <details><summary>Hint</summary>
#
# Forward has five steps, and so has backward. The first is `d_joined = back.head(d_scores)`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class AnswerNetwork(Network):
#     def backward(self, back, d_scores):
#         d_joined = back.head(d_scores)
#         d_kept, _ = back.join(d_joined)
#         d_similarities = back.drop(d_kept)
#         d_q, d_a = back.compare(d_similarities)
#         back.encoder((d_q, d_a))
# ```
#
# </details>

# %%
show_source(Network.backward, folded="The library's own backward pass")

# %% [markdown]
# ## The comparison
#
# `MultiPerspective` measures a pair of pooled vectors $p$ and $r$ in three ways. With $g = p - r$:
#
# - **Absolute difference**, $y_f = \lvert g_f \rvert$. Its slope is the sign, so
#   $\bar g_f = \bar y_f \, \mathrm{sign}(g_f)$. Then $\bar p = \bar g$ and $\bar r = -\bar g$.
# - **Distance**, $y = \sqrt{\sum_f g_f^2}$. The root has slope $1 / (2y)$ and each square $2 g_f$,
#   so $\bar g = \bar y \, g / y$.
# - **Cosine**, $y = \mathrm{unit}(p) \cdot \mathrm{unit}(r)$. Each unit vector gains $\bar y$ times
#   the other, which goes back through lesson 5's `Normalize`.
#
# For $p = (4, 4)$ and $r = (1, 0)$, the gap is $g = (3, 4)$ and the distance 5. With $\bar y = 1$,
# the distance gives $\bar p = (0.6, 0.8)$: the direction that leads straight away from $r$. Each
# vector is used by several measures, so its gradients add up.

# %%
show_source(layers.Distance)

# %% [markdown]
# ## A loss for ranking
#
# A score need not mean anything by itself. It is enough that a right answer, a **positive**, scores
# $s^+$ above the $s^-$ of a wrong one, a **negative**. The **hinge** asks for a lead of a margin
# $M$, over $N$ such pairs of answers:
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
# positive it is $(1/1 + 2/3) / 2 = 0.83$. Its mean over questions is **MAP**. **MRR**, the mean
# reciprocal rank, looks at the first positive alone, and gives it 1 for first place, 1/2 for
# second, and so on.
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
# the hyperparameters, and **test** data only reports. Dev data also picks the epoch, by lesson 4's
# early stopping, so a dev score is a little too high. That is why there is a third split.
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
# Train on your layers three times, changing only the seed. `settings` holds the hyperparameters.

# %%
mine, settings = my_layers("ap-mpcnn"), {"epochs": 2 if REAL else 6}
seeds = range(SEED, SEED + 3)
runs = {
    f"seed {seed}": scratchqa.train("ap-mpcnn", name, layers=mine, settings=settings, seed=seed)
    for seed in seeds
}
plots.learning_curves(runs)

# %% tags=["real"]
results = [scratchqa.evaluate(trained, name, "test") for trained in runs.values()]
print("MAP of each seed:", [round(result.metrics["model"]["MAP"], 3) for result in results])
results[0]

# %% [markdown]
# The model beats chance. The harder baseline is BM25, which only counts shared words, weighted by
# their **IDF** (inverse document frequency), which is larger for a word that fewer texts have. The
# row `position` ranks the candidates in the file's order. Before you believe a gap, look at two
# kinds of luck. The **seeds** differ from each other. And the **interval** shows how far the figure
# would move with other test questions: on the sample it is over 0.1 wide. It comes from the
# **bootstrap**: draw as many questions as there are, allowing repeats, and compute MAP on those. Do
# that many times, and keep the middle 95% of the results.
#
# ## What does the network earn?
#
# To learn what a part of a model is worth, take it out and train again. That is an **ablation**.
# Here we take out the hand-crafted features. `compare` draws the same questions for both sides,
# and draws the seeds again too. If its interval holds zero, the lead could be luck. This is a
# choice between models, so it is made on dev data.

# %% tags=["real"]
no_features = settings | {"overlap": False, "cues": False}
network_only = [
    scratchqa.train("ap-mpcnn", name, settings=no_features, seed=seed) for seed in seeds
]
comparison = scratchqa.compare(runs.values(), network_only, name, "dev")
comparison

# %% [markdown]
# A is the whole model, and B the network alone. On the sample the interval is over 0.1 wide, so
# only a very large lead could show. On WikiQA, after these two epochs, the network alone is a
# little ahead, and that could be luck. On TrecQA, those 34 features with no network at all do
# nearly as well as the whole model. A fair report gives all three figures: the features alone, the
# network alone, and both.

# %% [markdown]
# ## Why that score?
#
# Look at what the model saw in the answer that it ranked first. The upper picture is lesson 5's
# attention, and the lower ones lesson 6's winning phrases.

# %%
plots.explain(runs[f"seed {SEED}"], dev[0])

# %% [markdown]
# **Try it.** Turn both kinds of attention off, with `"attention": False`. Does that change the dev
# score by more than luck could?
#
# <details><summary>Answer</summary>
#
# ```python
# blind = settings | {"attention": False}
# without = [scratchqa.train("ap-mpcnn", name, settings=blind, seed=seed) for seed in seeds]
# attention_lead = scratchqa.compare(runs.values(), without, name, "dev")
# print(attention_lead)
# ```
#
# On the sample, the interval is several hundredths wide and holds zero. That does not show that
# attention is useless. It shows that these few questions cannot tell. The hand-crafted features
# already say which words match, so try it on `no_features` too.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 9 reads a sentence in order, with a memory.
#
# - Rao, He and Lin (2016), *Noise-contrastive estimation for answer selection with deep neural
#   networks*. It trains this kind of model on pairs of answers.
# - Yang, Yih and Meek (2015), *WikiQA: a challenge dataset for open-domain question answering*.
# - Dror et al. (2018), *The hitchhiker's guide to testing statistical significance in natural
#   language processing*.
