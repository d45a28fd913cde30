# %% [markdown]
# # 15. Self-attention and the transformer block
#
# In "The Heron has a carbon frame, and it is red", what is red? A word's vector from lesson 3 is
# the same wherever it stands, and lesson 4's average forgets which word went with which. What if
# every word could read every other, and choose which?
#
# You will write self-attention, positions, layer norm and the block that is made of them. That is
# the **transformer**, on which every stage of the answering system is built. If you come by the
# full course, you know the softmax, forks and the norm's derivation already, and can skim those.

# %%
REAL = False  # True moves the lesson to WikiQA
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
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.models.transformer.network import Network

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Attention
#
# Let a word give a **score** $s_j$ to each word $j$ of its sentence. The **softmax** turns those
# scores into shares that are positive and add up to 1. They are called **attention weights**,
# though unlike a layer's weights they are computed anew for each sentence:
#
# $$p_j = \frac{e^{s_j}}{\sum_k e^{s_k}}.$$
#
# The scores $(0, 2)$ give $(1, 7.39) / 8.39 = (0.12, 0.88)$. The word then takes the mean of the
# words' vectors under those weights, which we call its **mix**. To score, take a softmax and mix is
# **attention**. Simply picking the best word would give the scores no gradient, and so nothing
# could learn them.
#
# The plainest score is the dot product of two words' vectors. But then each word would mostly find
# itself. So **self-attention** first makes three vectors of each word, with three linear layers.
# The **query** $q$ is what the word looks for. The **key** $k$ is what it can be found by. The
# **value** $v$ is what it hands over. With $d$ numbers in each, word $i$ gives word $j$ the score
#
# $$s_{ij} = q_i \cdot k_j / \sqrt d.$$
#
# A dot product of $d$ terms is about $\sqrt d$ times the size of one, by lesson 4's rule for
# variances. Dividing by $\sqrt d$ keeps the softmax from starting out saturated, with one weight
# near 1 and almost no gradient.
#
# ## On paper
#
# Let $d = 1$, so that each is one number. The first of two words has $q_1 = 1$, $k_1 = 0$ and
# $v_1 = 10$. The second has $q_2 = 0$, $k_2 = 2$ and $v_2 = 20$.
#
# - The first word's scores are $(1 \times 0,\; 1 \times 2) = (0, 2)$, and their softmax is
#   $(0.12, 0.88)$. Its mix is $1.2 + 17.6 = 18.8$.
# - The second word's scores are $(0, 0)$, so it takes the plain mean, 15.
#
# One softmax can stress only one thing at a time. So the columns are cut into several **heads** of
# $d$ columns each, and each head attends by itself. A last linear layer combines their mixes.
#
# A model that writes text must not see the words that it has yet to write. With a **causal mask**,
# the scores of later words are set to $-\infty$, so their weights are 0. The first word above would
# then keep its own value, 10.
#
# ## The softmax, backwards
#
# Raising $s_j$ raises $p_j$ and lowers all the others. Call the denominator $Z$. Its slope in $s_j$
# is $e^{s_j}$. Let $[i = j]$ be 1 if the two are equal, and 0 if not. By the quotient rule,
#
# $$\frac{\partial p_i}{\partial s_j} = \frac{[i = j]\,e^{s_i}}{Z} - \frac{e^{s_i}\,e^{s_j}}{Z^2}
# = p_i\,([i = j] - p_j).$$
#
# $s_j$ is used in every $p_i$, so by lesson 1's rule it gets the sum over $i$:
#
# $$\bar s_j = \sum_i \bar p_i\,p_i\,([i = j] - p_j)
# = p_j \Big(\bar p_j - \sum_i \bar p_i\,p_i\Big).$$
#
# In words: take the weighted mean off the gradient, and multiply by $p$. On paper, let the first
# word's mix have a gradient of 1. Its slope in each weight is that word's value, so
# $\bar p = (10, 20)$, whose weighted mean is 18.8. Then
# $\bar s = (0.12 \times -8.8,\; 0.88 \times 1.2) = (-1.05, 1.05)$. To get a larger mix, look more
# at the second word.
#
# ## The whole backward pass
#
# Take one head and a sequence of $n$ words. Put their queries, keys and values in the rows of $Q$,
# $K$ and $V$, and let $c = 1 / \sqrt d$. Attention is then two matrix products with a softmax
# between them. Each product follows lesson 1's rule: for $Y = XW$, $\bar X = \bar Y W^\top$ and
# $\bar W = X^\top \bar Y$. In the first, $W$ is $K^\top$, so its gradient is transposed once more.
#
# | forward | shape | backward, read from the bottom up |
# |---|---|---|
# | $S = c\,Q K^\top$ | (n, n) | $\bar Q = c\,\bar S K$ and $\bar K = c\,\bar S^\top Q$ |
# | $P$ = softmax of each row of $S$ | (n, n) | $\bar S_{ij} = P_{ij}\,(\bar P_{ij} - \sum_k \bar P_{ik} P_{ik})$ |
# | $M = P\,V$ | (n, d) | $\bar P = \bar M V^\top$ and $\bar V = P^\top \bar M$ |
#
# A masked place has $P_{ij} = 0$, so its $\bar S_{ij}$ is zero too, and backward needs no mask.
#
# ## Your turn: self-attention
#
# The four linear layers, the cutting into heads and the masked softmax `self.weights` are written
# for you. That softmax first subtracts each row's largest score, which changes no weight and keeps
# `exp` from overflowing.
#
# Write the table, for all heads of one sequence at once: `q`, `k` and `v` have shape (heads, n, d).
# `@` takes the first axis for a stack, and multiplies each head's matrices. `.mT` transposes each,
# and $c$ is `self.scale`.


# %% tags=["exercise"]
@your_turn
class SelfAttention(layers.SelfAttention):
    def heads_of(self, rows):
        """One sequence, from (n, width) to (heads, n, d)."""
        return rows.reshape(len(rows), self.heads, rows.shape[1] // self.heads).swapaxes(0, 1)

    def rows_of(self, heads):
        """And back again."""
        return heads.swapaxes(0, 1).reshape(heads.shape[1], len(heads) * heads.shape[2])

    def weights(self, s):
        """The softmax of each row of the scores, (heads, n, n), after any mask."""
        if self.causal:
            s = np.where(np.tril(np.ones_like(s)) > 0, s, -np.inf)
        exps = np.exp(s - s.max(axis=2, keepdims=True)) if s.size else s
        return exps / exps.sum(axis=2, keepdims=True)

    def attend(self, q, k, v):
        raise NotImplementedError  # return the mix, and what attend_back will need

    def attend_back(self, saved, d_mix):
        raise NotImplementedError  # return d_q, d_k, d_v

    def forward(self, x):
        projected, backs = zip(self.query(x), self.key(x), self.value(x))
        mixes, notes = zip(*(self.attend(*map(self.heads_of, qkv)) for qkv in zip(*projected)))
        y, back_output = self.output(Ragged.of([self.rows_of(mix) for mix in mixes]))
        return y, (backs, notes, back_output)

    def backward(self, saved, d_y):
        backs, notes, back_output = saved
        d_qkv = zip(*map(self.attend_back, notes, map(self.heads_of, back_output(d_y))))
        d_projected = [Ragged.of([self.rows_of(d) for d in each]) for each in d_qkv]
        return sum(back(d) for back, d in zip(backs, d_projected))  # x was used three times


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `p = self.weights(self.scale * q @ k.mT)`. Backward needs `q`, `k`, `v` and `p`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The heads are axis 0, so a row of `p` lies along `axis=2`. The sum over $k$ is
# `(d_p * p).sum(axis=2, keepdims=True)`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class SelfAttention(layers.SelfAttention):
#     def heads_of(self, rows):
#         """One sequence, from (n, width) to (heads, n, d)."""
#         return rows.reshape(len(rows), self.heads, rows.shape[1] // self.heads).swapaxes(0, 1)
#
#     def rows_of(self, heads):
#         """And back again."""
#         return heads.swapaxes(0, 1).reshape(heads.shape[1], len(heads) * heads.shape[2])
#
#     def weights(self, s):
#         """The softmax of each row of the scores, (heads, n, n), after any mask."""
#         if self.causal:
#             s = np.where(np.tril(np.ones_like(s)) > 0, s, -np.inf)
#         exps = np.exp(s - s.max(axis=2, keepdims=True)) if s.size else s
#         return exps / exps.sum(axis=2, keepdims=True)
#
#     def attend(self, q, k, v):
#         p = self.weights(self.scale * q @ k.mT)
#         return p @ v, (q, k, v, p)
#
#     def attend_back(self, saved, d_mix):
#         q, k, v, p = saved
#         d_p = d_mix @ v.mT
#         d_s = p * (d_p - (d_p * p).sum(axis=2, keepdims=True))
#         return self.scale * d_s @ k, self.scale * d_s.mT @ q, p.mT @ d_mix
#
#     def forward(self, x):
#         projected, backs = zip(self.query(x), self.key(x), self.value(x))
#         mixes, notes = zip(*(self.attend(*map(self.heads_of, qkv)) for qkv in zip(*projected)))
#         y, back_output = self.output(Ragged.of([self.rows_of(mix) for mix in mixes]))
#         return y, (backs, notes, back_output)
#
#     def backward(self, saved, d_y):
#         backs, notes, back_output = saved
#         d_qkv = zip(*map(self.attend_back, notes, map(self.heads_of, back_output(d_y))))
#         d_projected = [Ragged.of([self.rows_of(d) for d in each]) for each in d_qkv]
#         return sum(back(d) for back, d in zip(backs, d_projected))  # x was used three times
# ```
#
# </details>

# %% [markdown]
# Here is which input moves which output in a sequence of six words, found by nudging each word in
# turn. A row is an output, and a column an input.

# %%
x, influence = rng.normal(size=(6, 8)), {}
for label, causal in {"no mask": False, "causal mask": True}.items():
    attention = SelfAttention(8, 2, rng, causal)
    y, *nudged = (
        attention(Ragged(x + nudge[:, None], [6]))[0].values for nudge in np.eye(7, 6, -1)
    )
    influence[label] = np.transpose([np.linalg.norm(other - y, axis=1) for other in nudged])
figures.matrices(influence, list("123456"))

# %% [markdown]
# With the mask, nothing above the diagonal has any effect.
#
# ## The classic mistake: no positions
#
# Nothing in the table mentions where a word stands. Reverse a sentence, and each word gets exactly
# the output that it got before.

# %%
attention = SelfAttention(8, 2, rng)
onward, reverse = (attention(Ragged(rows, [6]))[0].values for rows in (x, x[::-1]))
blind_to_order = np.allclose(onward, reverse[::-1], atol=1e-6)
print("each word gets the same output in either order:", blind_to_order)

# %% [markdown]
# So "from Leeds to York" and "from York to Leeds" look alike. The cure is a second embedding, with
# a trained row for each place, which is added to the word: $y_i = x_i + T_i$. A sum hands its
# gradient to both terms. So $\bar x = \bar y$, and $\bar y$ also goes to the table.
#
# ## Your turn: positions
#
# `x` is a `Ragged` (words, width). `self.lookup` is lesson 3's embedding of the table $T$: called
# with an array of ids, it gives their rows and its `back`. `self.places(x)` gives each row's place
# in its sequence.


# %% tags=["exercise"]
@your_turn
class PositionEmbedding(layers.PositionEmbedding):
    def places(self, x):
        return np.asarray(x.positions, like=x.values)

    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# The lookup gives a plain array, so its `back` wants `d_y.values`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class PositionEmbedding(layers.PositionEmbedding):
#     def places(self, x):
#         return np.asarray(x.positions, like=x.values)
#
#     def forward(self, x):
#         rows, back_lookup = self.lookup(self.places(x))
#         return x.like(x.values + rows), back_lookup
#
#     def backward(self, back_lookup, d_y):
#         back_lookup(d_y.values)
#         return d_y
# ```
#
# </details>

# %% [markdown]
# ## Layer norm
#
# Lesson 4 showed a signal dying away through six layers. **Layer norm** holds it at one size. From
# each row it subtracts the row's mean, and then it divides by the row's standard deviation. The row
# $(10, 20, 30)$ has mean 20 and standard deviation 8.16, and becomes $(-1.22, 0, 1.22)$. So does
# $(1, 2, 3)$. Lesson 10's batch norm does the same to each column.
#
# Take one row, with $N$ entries. A trained **gain** $\gamma$ and bias $\beta$ let the network
# choose another size for each column, and a tiny $\epsilon$ prevents a division by zero:
#
# $$\mu = \frac{1}{N} \sum_i x_i, \qquad s = \sqrt{\frac{1}{N} \sum_i (x_i - \mu)^2 + \epsilon},$$
#
# $$z_i = \frac{x_i - \mu}{s}, \qquad y_i = \gamma_i z_i + \beta_i.$$
#
# The last step is lesson 1 again: $\bar z_i = \gamma_i\,\bar y_i$. Every row uses the same $\gamma$
# and $\beta$, so $\bar\beta$ is the sum of $\bar y$ over the rows, and $\bar\gamma$ that of
# $\bar y z$.
#
# Now $x_j$ is inside $\mu$ and $s$ too. The slope of $\mu$ is $1 / N$. In $s^2$, the term for entry
# $j$ has slope $2 (x_j - \mu) / N$, and a root has slope $1 / (2s)$. So that of $s$ is $z_j / N$.
# And so $x_j$ reaches the $z_i$ by three paths:
#
# - **Directly**, with slope $1/s$. That gives $\bar z_j / s$.
# - **Through the mean**, in which every $z_i$ has slope $-1/s$. Summed over $i$ and times $1 / N$,
#   that gives $-\mathrm{mean}(\bar z) / s$.
# - **Through the standard deviation**, in which $z_i$ has slope $-z_i / s$. Summed over $i$ and
#   times $z_j / N$, that gives $-z_j\,\mathrm{mean}(\bar z z) / s$.
#
# ($\mu$ is inside $s$ too, but that slope is a multiple of $\sum_i (x_i - \mu)$, which is zero.)
# Add them, with each mean taken along the row:
#
# $$\bar x = \frac{\bar z - \mathrm{mean}(\bar z) - z\,\mathrm{mean}(\bar z z)}{s}.$$
#
# For the row above and $\bar z = (3, 0, 0)$, the mean of $\bar z$ is 1, and that of $\bar z z$ is
# $-1.22$. So $\bar x = ((3, 0, 0) - 1 + (-1.5, 0, 1.5)) / 8.16 = (0.06, -0.12, 0.06)$.
#
# ## Your turn: layer norm
#
# `x` has shape (rows, width). You inherit `self.gain`, `self.bias` and `self.epsilon`.


# %% tags=["exercise"]
@your_turn
class LayerNorm(layers.LayerNorm):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# A mean along each row is `x.mean(axis=1, keepdims=True)`. Without `keepdims`, it would be matched
# with the columns.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class LayerNorm(layers.LayerNorm):
#     def forward(self, x):
#         s = np.sqrt(x.var(axis=1, keepdims=True) + self.epsilon)
#         z = (x - x.mean(axis=1, keepdims=True)) / s
#         return self.gain.value * z + self.bias.value, (z, s)
#
#     def backward(self, saved, d_y):
#         z, s = saved
#         self.bias.grad += d_y.sum(axis=0)
#         self.gain.grad += (d_y * z).sum(axis=0)
#         d_z = d_y * self.gain.value
#         shift, stretch = (d.mean(axis=1, keepdims=True) for d in (d_z, d_z * z))
#         return (d_z - shift - z * stretch) / s
# ```
#
# </details>

# %% [markdown]
# ## The block
#
# A transformer is a stack of blocks. In each, the words first read one another. Then comes the
# **feed-forward** half, which works on each word alone: two linear layers, with an activation
# function between them. Each half's output is added to its input. Such a **residual connection**
# gives the gradient a path with no weights on it, so that it does not die away in a deep stack.
#
# The diagram is of a reranker, which gives a question `a` and a candidate `b` one score. Each box
# shows the shape of what it gives, in the sizes of the pretrained model that `ask` uses.

# %%
plots.diagram("transformer")

# %% [markdown]
# Box by box:
#
# - **The two texts become one sequence.** `[SEP]` ends each. `[CLS]` stands for no word, and its
#   row will sum up the pair. Attention inside this sequence is also attention between question and
#   answer.
# - **Three embeddings are added**: that of the token, that of its position, and that of its
#   **segment**, which says which text it is in.
# - **The next four boxes are one block**, and more such blocks follow. Their activation function is
#   **GELU**, a smooth curve that is near 0 for a negative $x$ and near $x$ for a positive one.
# - **The row of `[CLS]`** goes through a linear layer and tanh, the **pooler**, and a last linear
#   layer gives the score.
#
# ## Your turn: the block's backward pass
#
# Forward is written for you. It calls five layers, and keeps each one's `back` under that layer's
# name. (A `SimpleNamespace` is an object that takes any attribute.) Write backward by reading
# forward from its last line up, with two rules:
#
# - A sum hands its whole gradient to each of its terms.
# - A value that is used twice, at a **fork**, gets the sum of its two gradients. Add them before
#   you go further back.
#
# So for $y = x + f(x)$, backward is `d_y + back_f(d_y)`. Here both `x` and `h` fork, and two
# `Ragged`s add with `+`.


# %% tags=["exercise"]
@your_turn
class TransformerBlock(layers.TransformerBlock):
    def forward(self, x):
        back = SimpleNamespace()
        attended, back.attention = self.attention(x)
        kept, back.drop = self.drop(attended)
        h, back.attention_norm = self.attention_norm(x + kept)
        change, back.feed_forward = self.feed_forward(h)
        y, back.output_norm = self.output_norm(h + change)
        return y, back

    def backward(self, back, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# `back.output_norm(d_y)` is the gradient of the sum `h + change`, and so of each of its terms. `h`
# gets that, plus what comes back through the feed-forward half.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class TransformerBlock(layers.TransformerBlock):
#     def forward(self, x):
#         back = SimpleNamespace()
#         attended, back.attention = self.attention(x)
#         kept, back.drop = self.drop(attended)
#         h, back.attention_norm = self.attention_norm(x + kept)
#         change, back.feed_forward = self.feed_forward(h)
#         y, back.output_norm = self.output_norm(h + change)
#         return y, back
#
#     def backward(self, back, d_y):
#         d_change = back.output_norm(d_y)
#         d_h = d_change + back.feed_forward(d_change)
#         d_kept = back.attention_norm(d_h)
#         return d_kept + back.attention(back.drop(d_kept))
# ```
#
# </details>

# %% [markdown]
# The rest of the model is a chain. `self.encoder` is the blocks, and then the row of `[CLS]`.
# `self.head` is the scoring layer, and no head of the attention.

# %%
show_source(Network.forward, Network.backward)

# %% [markdown]
# ## Train it
#
# Train a transformer of two small blocks on your layers, from random weights.

# %%
name = "wikiqa" if REAL else "sample"
settings = {"preset": "tiny", "epochs": 3 if REAL else 15, "patience": 15}
trained = scratchqa.train(
    "transformer", name, layers=my_layers("transformer"), settings=settings, seed=SEED
)
plots.learning_curves(trained)

# %%
result = scratchqa.evaluate(trained, name, "dev")
result

# %% [markdown]
# Each row of the table is a way to rank a question's candidates, and higher is better.
#
# - **P@1** is how often the first is a right one.
# - **MAP**, the mean average precision, rewards right candidates for being near the top. A lone
#   right one earns 1 in first place, 1/2 in second, and so on. Of several, each earns the share of
#   right ones down to its place, and those are averaged. **MRR** counts only the first right one.
# - The **interval** shows how far the model's figure would move with other questions.
# - The rows below it are **baselines**, which learn nothing. **BM25** counts the words that a
#   candidate shares with the question, and gives more for a rare word. `position` keeps the file's
#   order.
#
# The training loss falls, and yet a baseline does better. On the sample that is BM25. On WikiQA it
# is the file's order, since an article's first sentence is so often the answer. BM25 was built to
# compare words. The transformer is built with no such idea, and must find even that in the data,
# for which a few hundred questions are far too few. The remedy is to start from weights that were
# trained on far more text, as every stage of `ask` does.

# %% [markdown]
# **Try it.** Self-attention scores every word against every other. Time its forward pass on one
# sequence of 100 words, and on one of 1,000. How much slower is the second?
#
# <details><summary>Answer</summary>
#
# ```python
# from timeit import timeit
#
# attention, seconds = layers.SelfAttention(8, 2, rng), []
# for n in (100, 1000):
#     long = Ragged(rng.normal(size=(n, 8)), [n])
#     seconds.append(min(timeit(lambda: attention(long), number=1) for _ in range(5)))
# print(f"{seconds[1] / seconds[0]:.0f} times as long")
# ```
#
# Ten times the words have a hundred times the scores. The time nears that ratio once the scores
# outweigh the linear layers, which grow only tenfold. That is one reason why a transformer has a
# limit on its length.
#
# </details>

# %% [markdown]
# ## What to read next
#
# - **The full course** goes on with lesson 16, which gives this network weights that already know
#   the language.
# - **The short path** goes on with lesson 19, which turns it into a search.
#
# And further:
#
# - Vaswani et al. (2017), *Attention is all you need*, arXiv:1706.03762.
# - Ba, Kiros and Hinton (2016), *Layer normalization*, arXiv:1607.06450.
