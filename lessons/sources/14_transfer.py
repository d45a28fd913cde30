# %% [markdown]
# # 14. Adversarial transfer: shared and private features
#
# The shop has fifty conversations about repairs, and four about hiring a bicycle. Each such kind of
# data is a **domain**. Much is alike in both: greetings, days, prices. How can the large **source**
# domain teach the small **target** what they share, and no more?
#
# You will write the loss that keeps the domain out of the shared features.

# %%
REAL = False  # True moves the lesson to Flights and Buses
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import warnings

import numpy as np

from scratchqa import layers, losses, optim, plots
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.models.mt_hcnn.network import DomainLosses, Network

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Three networks and a discriminator
#
# Take three copies of lesson 13's `Matcher`. The **shared** one reads both domains. Each domain has
# a **private** one too, and scores replies from both sets of features.
#
# Nothing yet keeps the shared features general. So a **discriminator**, a linear layer, learns to
# predict the domain from them, and so is a **classifier**. Meanwhile they learn to leave it
# undecided. Training two parts against each other is called **adversarial** training.
#
# ## On paper
#
# How undecided is a guess $p$? Its **entropy** is $-\sum_k p_k \log p_k$. That is 0.33 for
# $(0.9, 0.1)$, and 0.69, the most there can be, for $(0.5, 0.5)$. Training minimises, so the loss
# is the negative entropy. Used like this, it is called the **confusion loss**.

# %%
p = np.linspace(0.001, 0.999, 200)
negative_entropy = p * np.log(p) + (1 - p) * np.log(1 - p)
plots.curves(p, {"negative entropy": negative_entropy}, "the discriminator's p(source)", "loss")

# %% [markdown]
# ## The backward pass
#
# For one row of scores $z$, let $p = \mathrm{softmax}(z)$ and $\ell = \sum_k p_k \log p_k$. By the
# product rule, $\partial \ell / \partial p_k = \log p_k + 1$. Put that into lesson 5's rule for the
# softmax:
#
# $$\frac{\partial \ell}{\partial z_j}
# = p_j \Big(\log p_j + 1 - \sum_k p_k (\log p_k + 1)\Big) = p_j\,(\log p_j - \ell).$$
#
# The ones cancel because $p$ adds up to 1. For $p = (0.9, 0.1)$, $\ell = -0.33$, and the slopes are
# $(0.9 \times 0.22,\; 0.1 \times -1.98) = (0.2, -0.2)$. A step against them evens the two scores.
# The loss is the mean over $N$ rows, so multiply by $\bar L / N$.
#
# ## Your turn: the confusion loss
#
# `logits`, the scores before the softmax, has shape (N, domains). The logarithm of a $p$ that has
# rounded to 0 would be infinite. So `self.log_softmax` computes
# $\log p_j = z_j - \log \sum_k e^{z_k}$ directly. Get $p$ from that.


# %% tags=["exercise"]
@your_turn
class NegativeEntropy(losses.NegativeEntropy):
    def log_softmax(self, logits):
        z = logits - logits.max(axis=1, keepdims=True)
        return z - np.log(np.exp(z).sum(axis=1, keepdims=True))

    def forward(self, logits):
        raise NotImplementedError

    def backward(self, saved, d_loss):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Each row has its own sum. Keep it as a column, with `keepdims=True`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class NegativeEntropy(losses.NegativeEntropy):
#     def log_softmax(self, logits):
#         z = logits - logits.max(axis=1, keepdims=True)
#         return z - np.log(np.exp(z).sum(axis=1, keepdims=True))
#
#     def forward(self, logits):
#         log_p = self.log_softmax(logits)
#         each = (np.exp(log_p) * log_p).sum(axis=1, keepdims=True)
#         return each.mean(), (log_p, each)
#
#     def backward(self, saved, d_loss):
#         log_p, each = saved
#         return np.exp(log_p) * (log_p - each) * d_loss / len(each)
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# Why not add this loss to the rest, and let it train everything that it touches? Try it on features
# whose first column gives the domain away.

# %%
domains = np.arange(200) % 2
features = rng.normal(size=(200, 2)) + np.outer(domains, [6, 0])
features -= features.mean(axis=0)
discriminator = layers.Linear(2, 2, rng)
adam = optim.Adam(discriminator.parameters(), 0.03)
for _ in range(200):
    logits, back = discriminator(features)
    loss, back_loss = NegativeEntropy()(logits)
    back(back_loss(1.0))
    adam.step()
accuracy = np.mean((features[:, 0] > 0) == domains)
print(f"loss {loss:.3f}, yet the first column gives the domain for {accuracy:.0%} of the rows")

# %% [markdown]
# The loss is at its least, $-0.693$, and the features still give the domain away. The discriminator
# has simply learned to ignore them. So the two sides need different losses:
#
# | name | loss | trains |
# |---|---|---|
# | confusion loss | negative entropy of the discriminator's guess | the shared features alone |
# | **discriminator loss** | cross-entropy of that guess | the discriminator alone |
# | **domain loss** | cross-entropy of a second classifier, on the private features | those features, and that classifier |
#
# The cross-entropy is $-\log p_t$ for the true domain $t$, or $\log \sum_k e^{z_k} - z_t$. Its
# slope in $z_j$ is $p_j - [j = t]$. With a hand-written backward pass, each gradient simply goes
# where it should. The last two lines of `backward`, below, do it: the discriminator's `back` is
# given the discriminator loss alone, and what it returns is dropped. The features get the confusion
# loss alone, by lesson 1's $\bar y\,W^\top$. The code adds $\log 2$ to that loss, so that its least
# is 0, and `literal` turns on the classic mistake.

# %%
show_source(DomainLosses)

# %% [markdown]
# Here is the whole network, for a batch of one domain. `o_c` is the shared (common) features, and
# `o_p` the private ones. Each forks: into the score, and out to the domain losses. So the network
# has three outputs, and its backward pass is handed three gradients. `private_mask` is lesson 4's
# dropout, with one draw for all private features, so that the shared ones must often do alone.
#
# The losses lie outside the network. The score has two: a squared error, and a cross-entropy over
# each conversation's candidates, which is called **listwise**. Training adds those to the three
# above, for both domains. The hyperparameter `lambda_adversary` weighs the confusion loss in that
# sum.

# %%
show_source(Network.forward, Network.backward)

# %% [markdown]
# ## Does transfer help?
#
# Train on the target alone, and then with the source and your layers. This is a choice between two
# ways to train, so it is judged on dev data. An epoch of the target alone is only a step or two, so
# it gets many more epochs.

# %% tags=["real"]
warnings.filterwarnings("ignore", ".* turns that the model reads")  # as in lesson 13
source, target = ("sgd-flights", "sgd-buses-small") if REAL else ("sample-repairs", "sample-hire")
small = {"filters": 32, "turn_filters": 32, "hidden": 32, "learning_rate": 0.005}
small |= {"turns": 2, "pyramid_filters": 2, "epochs": 4}
chosen = {} if REAL else small  # the real dialogues get the model's defaults
options = {"seed": SEED, "progress": REAL}
alone = scratchqa.train("mt-hcnn", target, settings=chosen | {"epochs": 30}, **options)
mine = my_layers("mt-hcnn", source=True)
helped = scratchqa.train("mt-hcnn", target, source=source, layers=mine, settings=chosen, **options)
lead = scratchqa.compare(helped, alone, target, "dev")
lead

# %% [markdown]
# A is the model with the source. The sample's dev split is small, so the interval of the MAP is over
# 0.1 wide, and a modest gain could not show. On the real dialogues, the source raises the R@1 by
# more than 0.1, which is beyond luck.
#
# Now pass both domains through the shared network, and both through the target's private one. Each
# point is a reply in its conversation. Its features are drawn along the two directions in which
# they vary most, their **principal axes**.

# %% tags=["real"]
model = helped.model.eval()


def features_from(matcher, name):
    data = model.prepare(scratchqa.load_data(name, "dev").examples[:40])
    batch = model.batch(data, np.arange(len(data.labels)))  # of all its candidates
    return matcher(batch.pairs)[0]


matchers = {"shared": model.network.shared, "private": model.network.private[0]}
kinds = {k: {d: features_from(m, d) for d in (source, target)} for k, m in matchers.items()}
plots.features_by_domain(kinds)

# %% [markdown]
# If the losses work, the two colours mingle on the left and part on the right. Here most of them
# mingle on the right too. But two axes out of dozens can hide a difference, so such a picture proves
# nothing either way. The fair test is a fresh classifier, which took no part in training, and is
# called a **probe**.
#
# The manual's page of results has such a test, on the real dialogues. It finds that the confusion
# loss does take some of the domain out of the shared features. But the score does not rise for it:
# one plain network that trains on both domains does as well. What helps is the source's data.

# %% [markdown]
# **Try it.** Train with `"transfer": "shared"`: one network and two output layers, with no private
# networks and no discriminator. Compare it with `helped`.
#
# <details><summary>Answer</summary>
#
# ```python
# simple = chosen | {"transfer": "shared"}
# shared = scratchqa.train("mt-hcnn", target, source=source, settings=simple, **options)
# against_shared = scratchqa.compare(helped, shared, target, "dev")
# print(against_shared)
# ```
#
# The interval of the MAP reaches below zero, so nothing here speaks for three networks over one.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 15 begins the model that has replaced AP-MPCNN, dual entailment, XNet and MT-hCNN alike.
#
# - Ganin et al. (2016), *Domain-adversarial training of neural networks*, arXiv:1505.07818.
# - Liu, Qiu and Huang (2017), *Adversarial multi-task learning for text classification*,
#   arXiv:1704.05742. Shared and private features for text.
