# %% [markdown]
# # 12. Adversarial transfer: shared and private features
#
# The shop has fifty conversations about repairs, and four about hiring a bicycle. Much is alike in
# both: greetings, days, prices. How can the large **source** domain teach the small **target** what
# they share, and no more?
#
# You will write the loss that keeps the domain out of the shared features.

# %%
REAL = False  # True moves the lesson to Flights and Buses, where it takes about five minutes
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
from scipy.special import log_softmax

from scratchqa import layers, losses, optim, plots
from scratchqa.course import show_source, your_turn
from scratchqa.models.mt_hcnn.network import DomainLosses, Network

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Three networks and a discriminator
#
# Take three copies of lesson 11's `Matcher`. The **shared** one reads both domains. Each domain has
# a **private** one too, and scores replies from both sets of features.
#
# Nothing yet keeps the shared features general. So a **discriminator**, a linear layer, learns to
# predict the domain from them, while they learn to leave it undecided. Training two parts against
# each other is called **adversarial** training.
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
# product rule, $\partial \ell / \partial p_k = \log p_k + 1$. Put that into lesson 4's rule for the
# softmax:
#
# $$\frac{\partial \ell}{\partial z_j}
# = p_j \Big(\log p_j + 1 - \sum_k p_k (\log p_k + 1)\Big) = p_j\,(\log p_j - \ell).$$
#
# The ones cancel because $p$ adds up to 1. The loss is the mean over $N$ rows, so multiply by
# $\bar L / N$.
#
# ## Your turn: the confusion loss
#
# `logits`, the scores before the softmax, has shape (N, domains). Take
# `log_softmax(logits, axis=1)`, and get $p$ from that: the logarithm of a $p$ that has rounded to 0
# would be infinite.


# %% tags=["exercise"]
@your_turn
class NegativeEntropy(losses.NegativeEntropy):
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
#     def forward(self, logits):
#         log_p = log_softmax(logits, axis=1)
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
# where it should:

# %%
show_source(DomainLosses)

# %% [markdown]
# That class and the rest of the model are in `scratchqa/models/mt_hcnn/network.py`. `o_c` is the
# shared (common) features, and `o_p` the private ones. The forward pass returns each term of the
# loss, and the hyperparameter `lambda_adversary` weighs the confusion loss in their sum.

# %%
show_source(Network.forward)

# %% [markdown]
# ## Does transfer help?
#
# Train on the target alone, and then with the source and your loss.

# %%
source, target = ("sgd-flights", "sgd-buses-small") if REAL else ("sample-repairs", "sample-hire")
small = {} if REAL else {"filters": 32, "turn_filters": 32, "hidden": 32, "learning_rate": 0.005}
options = {"seed": SEED, "progress": REAL}
alone = scratchqa.train("mt-hcnn", target, settings=small | {"epochs": 30}, **options)
helped = scratchqa.train(
    "mt-hcnn", target, source=source, layers=[NegativeEntropy], settings=small, **options
)
first = [scratchqa.evaluate(model, target).metrics["model"]["R@1"] for model in (alone, helped)]
print(f"R@1 of the target alone: {first[0]:.2f}   with the source: {first[1]:.2f}")

# %% [markdown]
# The source helps. Now pass both domains through the shared network, and both through the target's
# private one. Each point is a reply in its conversation.

# %%
model = helped.model.eval()


def features_from(matcher, name):
    batch = model.scoring_batches(model.prepare(scratchqa.load_data(name, "dev").examples))[0]
    return matcher(batch.pairs)[0]


matchers = {"shared": model.network.shared, "private": model.network.private[0]}
kinds = {k: {d: features_from(m, d) for d in (source, target)} for k, m in matchers.items()}
plots.features_by_domain(kinds)

# %% [markdown]
# Two axes out of many can hide a difference, so such a picture proves nothing. The fair test is a
# fresh classifier, which took no part in training: `docs/results.md` reports one on real data. It
# also shows whether all this beats the plain alternative, one shared network with two output
# layers.
#
# **Try it.** Add `"transfer": "shared"` to the settings of `helped`, and compare the two over
# several seeds.
