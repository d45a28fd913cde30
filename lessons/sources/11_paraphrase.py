# %% [markdown]
# # 11. Paraphrase by entailment both ways
#
# A shop has a list of questions with answers. A customer asks in other words. Is it one of those
# questions? If none fits, the shop should say so, and not guess.
#
# You will write soft alignment and part of a model's backward pass, and build a FAQ that declines.

# %%
REAL = False  # True moves the lesson to Quora and pretrained word vectors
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

from scratchqa import Ragged, check_gradients, layers, plots
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.models.dual_entailment.network import Network, swapped

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Covered, both ways
#
# All of "Can I return shoes?" is found in "Can I return shoes that I have worn?", but not the other
# way round. Two questions mean the same only if **each covers the other**. One text **entails**
# another if whoever accepts the first must accept the second: "I have worn these shoes" entails "I
# have shoes". Covering is the same idea, for questions. Two texts that entail each other are
# **paraphrases**. So the model asks twice, with the same weights, and adds the two scores.

# %%
plots.diagram("dual-entailment")

# %% [markdown]
# Box by box, for one direction:
#
# - **`HybridEmbedding`** gives a word two vectors and adds them. One is its pretrained vector,
#   frozen, and brought to a width of 128 by a linear layer. The other is a row of lesson 3's
#   embedding, which starts near zero and is trained. So a word starts at its usual meaning, and can
#   move.
# - **Two BiLSTMs** from lesson 9, one after the other, tell each word about its neighbours. Their
#   outputs are added to the word itself.
# - **`SoftAlignment`** finds each word's counterpart in the other question. You will write it.
# - **`Merge`** asks how well that counterpart $a$ covers the word $h$. It is a dense layer with
#   ReLU on $[h\,;\,a\,;\,h - a\,;\,h\,a]$, where the product is taken entry by entry.
# - **An LSTM** reads those verdicts in order. **`LastStep`** keeps its last output, which has seen
#   them all.
# - **Dense layers**, with lesson 10's batch norm and maxout, turn that into a score. They are also
#   given ten hand-crafted features of n-gram overlap, like lesson 8's.

# %% [markdown]
# ## On paper
#
# To see whether a word is covered, find its counterpart in the other sentence. Picking the best
# match would give no gradient to the choice, so we take a weighted mean.
#
# For the word $h = (2, 0)$ and the other sentence's words $(1, 0)$ and $(0, 1)$, the dot products
# are $(2, 0)$. Their softmax is $(0.88, 0.12)$, and so the counterpart is
# $a = 0.88\,(1, 0) + 0.12\,(0, 1) = (0.88, 0.12)$.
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
# The two products follow lesson 1's rule: for $Y = XW$, $\bar X = \bar Y W^\top$ and
# $\bar W = X^\top \bar Y$. The softmax follows lesson 5's, row by row.
#
# Go on with the example, and let $\bar A = (1, 0)$. Then $\bar P = (1, 0)$, whose weighted mean is
# 0.88. So $\bar S = (0.88 \times 0.12,\; 0.12 \times -0.88) = (0.1, -0.1)$, and
# $\bar H = (0.1, -0.1)$. To get more of the first word, $h$ should turn towards it.
#
# ## Your turn: soft alignment
#
# `h` and `other` are `Ragged`, and sequence `s` of one is paired with sequence `s` of the other.
# `self.weights` is written for you, and gives $P$ for one pair. Against an empty sentence it has no
# columns, so $A$ comes out as zeros.


# %% tags=["exercise"]
@your_turn
class SoftAlignment(layers.SoftAlignment):
    def weights(self, own, others):
        s = own @ others.T
        exps = np.exp(s - s.max(axis=1, keepdims=True)) if len(others) else s
        return exps / exps.sum(axis=1, keepdims=True)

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
#         s = own @ others.T
#         exps = np.exp(s - s.max(axis=1, keepdims=True)) if len(others) else s
#         return exps / exps.sum(axis=1, keepdims=True)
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
        d_h, both_uses = super().backward(saved, d_a)
        (pair,) = saved[1]
        d_other = both_uses.like(pair.weights[0].T @ d_a.values)
        return d_h, d_other


h, other = Ragged(rng.normal(size=(3, 2)), [3]), Ragged(rng.normal(size=(4, 2)), [4])
report = check_gradients(MixedOnly(), h, other)
print(report)

# %% [markdown]
# ## Your turn: the model's backward pass
#
# Here is the model's real forward pass. It runs both directions as one batch: every first question,
# and then every second. `Ragged.joined` puts one batch after the other, and `self.directions` is 2
# unless a setting turns one off. `swapped` exchanges the two halves, so that each sentence's
# `other` is its partner. `self.aggregate` is the LSTM and `LastStep`.

# %%
show_source(Network.forward, Network.encode, Network.entail)

# %% [markdown]
# The two directions' scores were added, and a sum hands its whole gradient to each term. So
# backward begins with `np.tile`, which repeats `d_scores` for each direction.
#
# Write backward from `d_m` on. Look for the forks first. `own` is used twice. `e` and `h_1` each go
# both into the sum `h` and into a BiLSTM. The line for `d_h` is written for you.


# %% tags=["exercise"]
@your_turn
class ParaphraseNetwork(Network):
    def backward(self, back, d_scores):
        d_joined = back.head(np.tile(d_scores, (self.directions, 1)))
        d_covered, _ = back.join(d_joined)
        d_m = back.aggregate(d_covered)
        raise NotImplementedError  # find d_own and d_other
        d_h = d_own + swapped(d_other) if self.directions == 2 else Ragged.joined(d_own, d_other)
        raise NotImplementedError  # go on, and end with back.embed


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `back.merge` and `back.align` each return two gradients, and the first of each belongs to `own`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `d_h_1` is `d_h` plus what `back.bilstm_2(d_h)` returns. `back.gather` returns two gradients, and
# the second is `None`, for the ids.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class ParaphraseNetwork(Network):
#     def backward(self, back, d_scores):
#         d_joined = back.head(np.tile(d_scores, (self.directions, 1)))
#         d_covered, _ = back.join(d_joined)
#         d_m = back.aggregate(d_covered)
#         d_own_merged, d_aligned = back.merge(d_m)
#         d_own_aligned, d_other = back.align(d_aligned)
#         d_own = d_own_merged + d_own_aligned
#         d_h = d_own + swapped(d_other) if self.directions == 2 else Ragged.joined(d_own, d_other)
#         d_h_1 = d_h + back.bilstm_2(d_h)
#         d_e = d_h + back.bilstm_1(d_h_1)
#         d_vectors, _ = back.gather(back.drop(d_e))
#         back.embed(d_vectors)
# ```
#
# </details>

# %%
show_source(Network.backward, folded="The library's own backward pass")

# %% [markdown]
# ## Train it
#
# The two directions' scores add up to the log-odds of a paraphrase, and the loss is lesson 4's
# cross-entropy.

# %% tags=["real"]
name = "quora" if REAL else "sample-pairs"
settings = {"epochs": 1} if REAL else {"width": 64, "batch_size": 32, "epochs": 8}
mine = my_layers("dual-entailment")
trained = scratchqa.train(
    "dual-entailment", name, layers=mine, settings=settings, seed=SEED, progress=REAL
)
result = scratchqa.evaluate(trained, name)
result

# %% [markdown]
# **Accuracy** is the share of right decisions. **F1** balances two things: how many paraphrases the
# model finds, and how often its "yes" is right. **AUC** is the chance that a paraphrase outscores a
# pair that is none, and the model's is above the 0.5 of guessing.

# %%
a, b = "How do I cancel a repair?", "How can I call off a repair I booked?"
there, back_again = trained.score(a, [b])[0], trained.score(b, [a])[0]
print(f"a with b: {there:.4f}   b with a: {back_again:.4f}")
plots.explain(trained, scratchqa.Example(a, [b]))

# %% [markdown]
# The probability is the same in either order. Trained on the sample, which is about a bicycle shop,
# the model takes this pair for a paraphrase. After one epoch of Quora it does not: a model knows the
# kind of question that it was trained on. Each row of a grid is one word's weights over the other
# question. The words that both have find each other.
#
# ## A FAQ that declines
#
# A **FAQ** is a list of frequently asked questions with their answers. The model is too slow to
# read ten thousand stored questions for each one asked. So BM25 retrieves three, and the model
# verifies those. It answers only if the best probability reaches a **threshold**.

# %%
entries = {
    "How long does a wheel repair take?": "About two days.",
    "Do you deliver e-bikes?": "Yes, fully built.",
    "How do I cancel a repair?": "Use the link in your booking.",
    "How do I change my password?": "Open your account, and choose Security.",
}
faq = scratchqa.Faq(trained, entries)
questions = ["How can I call off a repair I booked?", "Who won the football?"]
questions.append("Do you repair e-bikes?")
replies = [faq.ask(question) for question in questions]
for question, reply in zip(questions, replies):
    best = reply.nearest[0].probability
    print(f"{question}\n  {reply.answer}  (probability {best:.2f})")

# %% [markdown]
# `None` means that it declines. On the sample it answers the first and declines the second. It gets
# the third wrong, and is sure of it. That question shares the word "repair" with a stored one, and a
# few hundred pairs with random word vectors have taught the model little more. A high probability is
# no proof. Questions that nearly match are the hard ones, and a test should hold many. Trained on
# Quora, the model declines all three, and so misses the one true match.
#
# Where should the threshold be? Raising it trades missed matches for fewer false ones. The default
# is the most accurate value on dev data that gives up neither answer, or 0.5 if that is higher.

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
# threshold from these two lines, and build a FAQ with it.
#
# <details><summary>Answer</summary>
#
# ```python
# declined, wrong = (np.array(line) for line in lines.values())
# costs = declined * same.mean() + 5 * wrong * (~same).mean()
# cautious = scratchqa.Faq(trained, entries, threshold=thresholds[costs.argmin()])
# print(f"threshold: {cautious.threshold:.2f}, where the default is {faq.threshold:.2f}")
# ```
#
# Each line is a share of its own kind of pair, so it is weighted by how common that kind is. The
# threshold rises: the FAQ declines more, in order to be wrong less.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 12 uses the same attention between a document and its title.
#
# - Parikh et al. (2016), *A decomposable attention model for natural language inference*,
#   arXiv:1606.01933. Align, compare and add up, with no LSTM at all.
# - Chen et al. (2017), *Enhanced LSTM for natural language inference*, arXiv:1609.06038. A close
#   relative of this model, with the same merge.
