# %% [markdown]
# # 9. Paraphrase by entailment both ways
#
# A shop has a list of questions with answers. A customer asks in other words. Is it one of those
# questions? If none fits, the shop should say so, and not guess.
#
# You will write soft alignment, and build a FAQ that declines.

# %%
REAL = False  # True moves the lesson to Quora, where it takes about ten minutes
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
from scipy.special import softmax

from scratchqa import Ragged, check_gradients, layers, plots
from scratchqa.course import show_source, your_turn
from scratchqa.models.dual_entailment.network import Network

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Covered, both ways
#
# All of "Can I return shoes?" is found in "Can I return shoes that I have worn?", but not the other
# way round. Two questions mean the same only if **each covers the other**. Papers say that a text
# **entails** what it covers. So the model asks twice, with the same weights, and adds the two
# scores.

# %%
plots.diagram("dual-entailment")

# %% [markdown]
# The whole model is in `scratchqa/models/dual_entailment/network.py`. Its forward pass runs both
# directions as one batch. `self.align` is the layer that you will write.

# %%
show_source(Network.forward)

# %% [markdown]
# ## On paper
#
# To see whether a word is covered, find its counterpart in the other sentence. Picking the best
# match would give no gradient to the choice, so we take a weighted mean.
#
# For the word $h = (2, 0)$ and the other sentence's words $(1, 0)$ and $(0, 1)$, the dot products
# are $(2, 0)$. Their softmax is $(0.88, 0.12)$, and so the counterpart is $a = (0.88, 0.12)$.
#
# ## The backward pass
#
# Put one sentence's $m$ words in the rows of $H$, and the other's $n$ in the rows of $O$. It is two
# matrix products with a softmax between them, and you know all three.
#
# | forward | shape | backward, read from the bottom up |
# |---|---|---|
# | $S = H O^\top$ | (m, n) | $\bar H = \bar S\,O$, and $\bar O$ gains $\bar S^\top H$ |
# | $P$ = softmax of each row of $S$ | (m, n) | $\bar S_{ij} = P_{ij}\,(\bar P_{ij} - \sum_k \bar P_{ik} P_{ik})$ |
# | $A = P\,O$ | (m, D) | $\bar P = \bar A\,O^\top$, and $\bar O$ gains $P^\top \bar A$ |
#
# This is the attention of a Transformer too, where the two uses of $O$ are called keys and values.
#
# ## Your turn: soft alignment
#
# `h` and `other` are `Ragged`, and sequence `s` of one is paired with sequence `s` of the other.
# `self.weights` gives $P$ for one pair. Against an empty sentence it has no columns, so $A$ comes
# out as zeros.


# %% tags=["exercise"]
@your_turn
class SoftAlignment(layers.SoftAlignment):
    def weights(self, own, others):
        return softmax(own @ others.T, axis=1) if len(others) else own @ others.T

    def forward(self, h, other):
        raise NotImplementedError

    def backward(self, saved, d_a):
        raise NotImplementedError  # return d_h, d_other


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Loop over `zip(h, other)`, collect each pair's result in a list, and finish with `Ragged.of`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The sum over `k` is `(d_p * p).sum(axis=1, keepdims=True)`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class SoftAlignment(layers.SoftAlignment):
#     def weights(self, own, others):
#         return softmax(own @ others.T, axis=1) if len(others) else own @ others.T
#
#     def forward(self, h, other):
#         ps = [self.weights(own, others) for own, others in zip(h, other)]
#         return Ragged.of([p @ others for p, others in zip(ps, other)]), (h, other, ps)
#
#     def backward(self, saved, d_a):
#         d_h, d_other = [], []
#         for own, others, p, d_mix in zip(*saved, d_a):
#             d_p = d_mix @ others.T
#             d_s = p * (d_p - (d_p * p).sum(axis=1, keepdims=True))
#             d_h.append(d_s @ others)
#             d_other.append(d_s.T @ own + p.T @ d_mix)
#         return Ragged.of(d_h), Ragged.of(d_other)
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# $O$ is used twice, and it is easy to remember only that it was mixed.


# %%
class MixedOnly(layers.SoftAlignment):
    def backward(self, saved, d_a):
        d_h, d_other = super().backward(saved, d_a)
        (pair,) = saved[1]
        return d_h, d_other.like(pair.weights[0].T @ d_a.values)


h, other = Ragged(rng.normal(size=(3, 2)), [3]), Ragged(rng.normal(size=(4, 2)), [4])
report = check_gradients(MixedOnly(), h, other)
print(report)

# %% [markdown]
# The library's version pads pairs of like length together, to spare the loop:

# %%
show_source(layers.SoftAlignment)

# %% [markdown]
# ## Train it
#
# The summed score $z$ becomes a probability $p = \sigma(z)$. The loss is the **cross-entropy**:
# $-\log p$ for a paraphrase, and $-\log(1 - p)$ otherwise. With a label $t$ of 1 or 0, both are
# $\log(1 + e^z) - tz$, whose slope is $p - t$: what the model believed, less what was true.

# %%
name = "quora" if REAL else "sample-pairs"
settings = {} if REAL else {"width": 64, "batch_size": 32, "epochs": 8}
trained = scratchqa.train(
    "dual-entailment", name, layers=[SoftAlignment], settings=settings, seed=SEED, progress=REAL
)
result = scratchqa.evaluate(trained, name)
print(result)

a, b = "How do I return these shoes?", "Can I send my shoes back?"
there, back_again = trained.score(a, [b])[0], trained.score(b, [a])[0]
print(f"a with b: {there:.4f}   b with a: {back_again:.4f}")
plots.explain(trained, scratchqa.Example(a, [b]))

# %% [markdown]
# The score is the same in either order, by construction. **AUC** is the chance that a paraphrase
# outscores a pair that is none, and the model's is above the 0.5 of guessing.
#
# ## A FAQ that declines
#
# The model is too slow to read ten thousand stored questions for each one asked. So BM25 retrieves
# three, and the model verifies those. It answers only if the best probability reaches a threshold.

# %%
entries = {
    "How long does a wheel repair take?": "About two days.",
    "Do you deliver e-bikes?": "Yes, fully built.",
    "How do I cancel a repair?": "Use the link in your booking.",
    "How do I change my password?": "Open your account, and choose Security.",
}
faq = scratchqa.Faq(trained, entries)
questions = ["How can I call off a repair I booked?", "Who won the football?"]
replies = [faq.ask(question) for question in questions]
for question, reply in zip(questions, replies):
    print(f"{question}\n  {reply.answer}  (probability {reply.nearest[0].probability:.2f})")

# %% [markdown]
# It answers the first, and `None` means that it declines the second. Where should the threshold be?
# Raising it trades missed matches for fewer false ones. The default is the value that was right
# most often on dev data.

# %%
dev = scratchqa.load_data(name, "dev").examples
p, same = np.ravel(list(trained.predict(dev))), np.ravel([e.labels for e in dev]) == 1
thresholds = np.linspace(0, 1, 51)
lines = {
    "paraphrases declined": [np.mean(p[same] < cut) for cut in thresholds],
    "other questions answered": [np.mean(p[~same] >= cut) for cut in thresholds],
}
plots.curves(thresholds, lines, "threshold", "share")

# %% [markdown]
# **Try it.** Suppose that a wrong answer costs five times as much as a decline. Find the best
# threshold from these lines, and pass it as `Faq(trained, entries, threshold=...)`.
