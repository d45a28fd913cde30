# %% [markdown]
# # 5. Cosine attention
#
# In "A travel box is 35 pounds per trip", which words matter? That depends on the question.
# **Attention** lets one sentence decide how much each word of another counts.
#
# You will write the softmax, and then cosine attention. This is the longest backward pass of the
# first model, so we take it in three pieces.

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
from collections import Counter

import numpy as np

from scratchqa import Ragged, check_gradients, layers, plots
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## On paper
#
# Let the question have two words, $q_1 = (1, 0)$ and $q_2 = (0, 1)$, and the answer one,
# $a_1 = (3, 0)$.
#
# 1. Sum each question word's cosines with the answer's words: $E = (1, 0)$.
# 2. Turn the sums into weights that add up to 1: $A = (e^1, e^0) / (e^1 + e^0) = (0.73, 0.27)$.
# 3. Put each word beside its weighted self: $q_1$ becomes $(1, 0, 0.73, 0)$.
#
# The answer is treated likewise. Here are steps 1 and 2 on a pair of sentences: the grid holds the
# cosines, and the bars beside it the weights.

# %%
data = scratchqa.load_data("wikiqa" if REAL else "sample", "dev")
vectors = load_vectors(data.vectors)


def embedded(text):
    words = tokenize(text)
    return words, np.array([vectors.vector(word) for word in words])


question = embedded("Where can I hire travel boxes")
answer = embedded("We keep travel boxes near our front desk")
plots.cosine_attention(question, answer)

# %% [markdown]
# The two words that both sentences have, "travel" and "boxes", get the largest weights.
#
# ## First piece: the softmax
#
# Step 2 is $y_i = e^{x_i} / \sum_k e^{x_k}$. This is the **softmax**. Raising $x_j$ raises $y_j$
# and lowers all the others. Call the denominator $Z$. Its slope in $x_j$ is $e^{x_j}$. The
# numerator's is $e^{x_i}$ if $i = j$, and otherwise 0. By the quotient rule,
#
# $$\frac{\partial y_i}{\partial x_j} = \frac{[i = j]\,e^{x_i}}{Z} - \frac{e^{x_i}\,e^{x_j}}{Z^2},$$
#
# and since $e^{x_i} / Z$ is $y_i$,
#
# $$\frac{\partial y_i}{\partial x_j} = y_i\,([i = j] - y_j),$$
#
# where $[i = j]$ is 1 if they are equal and 0 if not. The matrix of all these slopes, one for each
# output and input, is the **Jacobian**. Backward multiplies the gradient by it, without building
# it. $x_j$ is used in every $y_i$, so sum over $i$:
#
# $$\bar x_j = \sum_i \bar y_i\,y_i\,([i = j] - y_j)
# = y_j \Big(\bar y_j - \sum_i \bar y_i\,y_i\Big).$$
#
# In words: take the weighted mean off the gradient, and multiply by $y$. With $y = (0.73, 0.27)$
# and $\bar y = (1, 0)$, that mean is 0.73, and
# $\bar x = (0.73 \times 0.27,\; 0.27 \times -0.73) = (0.2, -0.2)$. The two add up to zero, because
# raising all scores alike changes nothing.
#
# ## Your turn: the softmax
#
# `x` is a `Ragged` with one number for each word, and each sequence has a softmax of its own. Some
# sequences may be empty. Scores may be as large as 100, where `exp` overflows a float32.
# Subtracting a sequence's largest score from all of them prevents that, and changes no weight.


# %% tags=["exercise"]
@your_turn
class SequenceSoftmax(layers.SequenceSoftmax):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `for row in x` gives each sequence as an array, and `Ragged.of(list_of_arrays)` joins them again.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# An empty row has no maximum, so treat it apart: `np.exp(row - row.max()) if len(row) else row`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class SequenceSoftmax(layers.SequenceSoftmax):
#     def forward(self, x):
#         exps = [np.exp(row - row.max()) if len(row) else row for row in x]
#         y = Ragged.of([row / row.sum() for row in exps])
#         return y, y
#
#     def backward(self, y, d_y):
#         return Ragged.of([row * (d_row - d_row @ row) for row, d_row in zip(y, d_y)])
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# It is tempting to treat the softmax like tanh, entry by entry, and keep only the Jacobian's
# diagonal, $i = j$. That forgets that all entries share one denominator.


# %%
class Diagonal(layers.SequenceSoftmax):
    def backward(self, y, d_y):
        return y.like(d_y.values * y.values * (1 - y.values))


report = check_gradients(Diagonal(), Ragged(rng.normal(size=5), [2, 3]))
print(report)

# %% [markdown]
# ## Second piece: unit vectors
#
# A cosine is the dot product of two unit vectors, $u = x / \lVert x \rVert$. The length is
# $\sqrt{\sum_k x_k^2}$, so its slope in $x_j$ is $2 x_j / (2 \lVert x \rVert) = u_j$. The quotient
# rule gives the first formula below, and summing $\bar u_i$ times that over $i$ gives the second:
#
# $$\frac{\partial u_i}{\partial x_j} = \frac{[i = j] - u_i u_j}{\lVert x \rVert},
# \qquad \bar x = \frac{\bar u - u\,(u \cdot \bar u)}{\lVert x \rVert}.$$
#
# Stretching $x$ does not move $u$, so the part of the gradient that points along $u$ is dropped.
# For $x = (3, 0)$ and $\bar u = (1, 6)$: $u = (1, 0)$, $u \cdot \bar u = 1$, and
# $\bar x = (0, 6) / 3 = (0, 2)$. This piece is given:

# %%
show_source(layers.Normalize)

# %% [markdown]
# ## Third piece: wiring them up
#
# Let $u_i$ be the question's unit vectors and $v_j$ the answer's. A sum of dot products is a dot
# product with a sum, so the matrix in the picture need never be made. For a question of $m$ words
# of width $D$:
#
# 1. $s = \sum_j v_j$, of shape (D,).
# 2. $E_i = u_i \cdot s$, of shape (m,).
# 3. $A = \mathrm{softmax}(E)$, of shape (m,).
# 4. $y_i = [q_i \,;\, A_i q_i]$, of shape (m, 2D).
#
# Backward undoes them, last to first:
#
# - Step 4. Split $\bar y_i$ into halves $[l_i \,;\, r_i]$. Then $\bar A_i = r_i \cdot q_i$, and
#   $\bar q_i$ gains $l_i + A_i r_i$.
# - Step 3. $\bar E$ comes from the softmax's `back`.
# - Step 2. $\bar u_i$ gains $\bar E_i\,s$. Every word used $s$, so $\bar s = \sum_i \bar E_i\,u_i$.
# - Step 1. Every $\bar v_j$ gains $\bar s$.
#
# The answer has the same steps, with the roles swapped. So each unit vector gains twice: from its
# own weight, and from the sum that the other sentence saw. Add both, and only then go back through
# the normalisation.
#
# ## Your turn: cosine attention
#
# `self.softmax` is your softmax from above, and `self.normalize` the library's `Normalize`. Call
# each as any layer, for its output and its `back`. The wiring of the two sides is written for you.
# Write one side, which is the four steps above, for a whole batch: sequence $k$ of `words` is
# paired with sequence $k$ of `v`. `v.sum()` has each pair's $s$, and `words.spread` puts it beside
# each word.


# %% tags=["exercise"]
@your_turn
class CosineAttention(layers.CosineAttention):
    def __init__(self):
        self.normalize, self.softmax = layers.Normalize(), SequenceSoftmax()

    def attend(self, words, u, v):
        """One side's words, their unit vectors and the other's, all Ragged. Returns the Ragged y, and
        what attend_back will need."""
        raise NotImplementedError

    def attend_back(self, saved, d_y):
        """From the Ragged d_y, what words, u and v gain: three plain arrays."""
        raise NotImplementedError

    def forward(self, q, a):
        (unit_q, back_u), (unit_a, back_v) = self.normalize(q.values), self.normalize(a.values)
        y_q, saved_q = self.attend(q, q.like(unit_q), a.like(unit_a))
        y_a, saved_a = self.attend(a, a.like(unit_a), q.like(unit_q))
        return (y_q, y_a), (back_u, back_v, saved_q, saved_a)

    def backward(self, saved, d_y):
        back_u, back_v, saved_q, saved_a = saved
        d_q, d_u_own, d_v_seen = self.attend_back(saved_q, d_y[0])
        d_a, d_v_own, d_u_seen = self.attend_back(saved_a, d_y[1])
        d_q, d_a = d_q + back_u(d_u_own + d_u_seen), d_a + back_v(d_v_own + d_v_seen)
        return d_y[0].like(d_q), d_y[1].like(d_a)


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# With `s = v.sum()`, `words.spread(s)` puts beside each word the sum of its partner sentence. Then
# `E` is `(u.values * words.spread(s)).sum(axis=1)`, and
# `A, back_softmax = self.softmax(words.like(E))`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# To multiply each row by its own number, make the numbers a column: `A.values[:, None]`.
# `np.hstack` joins two halves, and `np.hsplit(d_y.values, 2)` parts them.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# Backward swaps `sum` and `spread`: what `v` gains is `v.spread(words.like(...).sum())`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class CosineAttention(layers.CosineAttention):
#     def __init__(self):
#         self.normalize, self.softmax = layers.Normalize(), SequenceSoftmax()
#
#     def attend(self, words, u, v):
#         s = v.sum()
#         E = (u.values * words.spread(s)).sum(axis=1)
#         A, back_softmax = self.softmax(words.like(E))
#         y = np.hstack([words.values, A.values[:, None] * words.values])
#         return words.like(y), (words, u, v, s, A, back_softmax)
#
#     def attend_back(self, saved, d_y):
#         words, u, v, s, A, back_softmax = saved
#         left, right = np.hsplit(d_y.values, 2)
#         d_A = (right * words.values).sum(axis=1)
#         d_E = back_softmax(words.like(d_A)).values[:, None]
#         d_s = words.like(d_E * u.values).sum()
#         return left + A.values[:, None] * right, d_E * words.spread(s), v.spread(d_s)
#
#     def forward(self, q, a):
#         (unit_q, back_u), (unit_a, back_v) = self.normalize(q.values), self.normalize(a.values)
#         y_q, saved_q = self.attend(q, q.like(unit_q), a.like(unit_a))
#         y_a, saved_a = self.attend(a, a.like(unit_a), q.like(unit_q))
#         return (y_q, y_a), (back_u, back_v, saved_q, saved_a)
#
#     def backward(self, saved, d_y):
#         back_u, back_v, saved_q, saved_a = saved
#         d_q, d_u_own, d_v_seen = self.attend_back(saved_q, d_y[0])
#         d_a, d_v_own, d_u_seen = self.attend_back(saved_a, d_y[1])
#         d_q, d_a = d_q + back_u(d_u_own + d_u_seen), d_a + back_v(d_v_own + d_v_seen)
#         return d_y[0].like(d_q), d_y[1].like(d_a)
# ```
#
# </details>

# %%
(y, _), _ = CosineAttention()(Ragged(np.eye(2), [2]), Ragged(np.array([[3.0, 0.0]]), [1]))
print(y.values.round(2))  # as on paper

# %% [markdown]
# ## On the data
#
# Attention has no parameters to train, so we can ask at once what it does. Across the right
# answers, compare the weight of words that the question has too with that of the others. A weight
# of 1 here is an even share.

# %% tags=["real"]
weights, heaviest = {True: [], False: []}, Counter()
for example in data.scorable():
    asked, q = embedded(example.context[0])
    words, a = embedded(example.candidates[example.labels.index(1)])
    (_, y), _ = CosineAttention()(Ragged.of([q]), Ragged.of([a]))
    plain, weighted = (np.linalg.norm(half, axis=1) for half in np.hsplit(y.values, 2))
    attention = weighted / plain.clip(1e-9)
    heaviest[words[attention.argmax()]] += 1
    for word, weight in zip(words, attention):
        weights[word in asked].append(weight * len(words))
shared, others = np.mean(weights[True]), np.mean(weights[False])
print(f"shared words: {shared:.2f}   other words: {others:.2f}")
print("most often the heaviest:", *(word for word, _ in heaviest.most_common(3)))

# %% [markdown]
# Shared words get more. But the words that answer, such as a price or a date, are the ones that the
# question lacks. That is a reason to keep each plain word beside its weighted copy.
#
# No word is the heaviest as often as "the", which says little. Both sentences have it, and often
# more than once. A sum also rewards a word that is a little like many others, so even a full stop
# can get a large weight. Lesson 8's model therefore has a second attention beside this one, which
# takes each word's best match alone.

# %% [markdown]
# ## In a model
#
# Now train lesson 8's model with your attention and your softmax inside it. Attention has no
# parameters, so its backward pass matters only if the word vectors before it are trained. By
# default they are frozen, as in lesson 3, so we turn that off.

# %%
settings = {"epochs": 1 if REAL else 4, "freeze_vectors": False}
trained = scratchqa.train(
    "ap-mpcnn", data.name, layers=my_layers("ap-mpcnn"), settings=settings, seed=SEED
)
print("training loss of each epoch:", [round(epoch.loss, 2) for epoch in trained.history])

# %% [markdown]
# **Try it.** A cosine is at most 1, so the weights are seldom sharp. Multiply $E$ by 5 before the
# softmax. Which line of backward changes? `@your_turn` compares with the library's layer, and would
# call any other function wrong. So write a new class without it, and use `check_gradients`.
#
# <details><summary>Answer</summary>
#
# Only that for $\bar E$, which gains a factor of 5. The shortest way is to change the softmax:
#
# ```python
# class SharpSoftmax(layers.SequenceSoftmax):
#     def forward(self, x):
#         return super().forward(5 * x)
#
#     def backward(self, saved, d_y):
#         return 5 * super().backward(saved, d_y)
#
#
# sharp = CosineAttention()
# sharp.softmax = SharpSoftmax()
# sharp_report = check_gradients(sharp, *(Ragged(rng.normal(size=(n, 3)), [n]) for n in (2, 4)))
# (y_sharp, _), _ = sharp(Ragged(np.eye(2), [2]), Ragged(np.array([[3.0, 0.0]]), [1]))
# print(sharp_report, y_sharp.values.round(2), sep="\n")
# ```
#
# The weights of the example on paper go from $(0.73, 0.27)$ to $(0.99, 0.01)$.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 6 finds phrases among these weighted words.
#
# - Bahdanau, Cho and Bengio (2015), *Neural machine translation by jointly learning to align and
#   translate*, arXiv:1409.0473. Where attention came from.
# - dos Santos et al. (2016), *Attentive pooling networks*, arXiv:1602.03609. It takes each word's
#   highest match in place of the sum.
