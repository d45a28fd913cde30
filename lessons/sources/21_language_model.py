# %% [markdown]
# # 21. A language model from nothing
#
# A reader can only point at words that are already there. How can a network write? It needs just
# one skill: given a text so far, to say which token comes next. Choose one, add it to the text, and
# ask again.
#
# A network with that skill is a **language model**. You will write the attention, the positions and
# the norm of Llama, a family of language models whose design many others share. Then you will train
# one from random weights, and have it write.

# %%
REAL = False  # True moves the lesson to Tiny Shakespeare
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
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.data import PlainText

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## The next token, on paper
#
# Here a token is one byte, which in English is one character. Take the text "abaab", and count what
# follows each letter. After "a" comes "b" twice and "a" once, and after "b" comes "a". That table
# is a language model, the **bigram** model, which looks back by one token.
#
# | so far | next | its probability $P$ | $-\log P$ |
# |---|---|---|---|
# | a | b | 2/3 | 0.41 |
# | ab | a | 1 | 0 |
# | aba | a | 1/3 | 1.10 |
# | abaa | b | 2/3 | 0.41 |
#
# The loss is the mean of the last column, 0.48. With the natural log, its unit is the **nat**.
# Every token is the label of those before it, so any text is training data.
#
# The **perplexity** is $e^{\text{loss}}$, here 1.61. A model that guessed evenly among $n$ tokens
# would have a perplexity of $n$. So it is the number of choices among which the model is, in
# effect, still torn.
#
# A network gives a logit for each possible token, and a softmax makes them probabilities. The loss
# is then the cross-entropy of a choice among several, as in lesson 19. Its gradient by the logits
# is $P$, less 1 at the true token.
#
# ## Causal attention
#
# One pass over a text of $n$ tokens makes all $n$ predictions at once: row $i$ predicts token
# $i + 1$. So row $i$ must not see any later token. That is lesson 15's **causal mask**. A network
# of such blocks is a **decoder**.
#
# Its attention differs from lesson 15's in two more ways, both for the sake of writing quickly.
#
# - **There may be more keys than queries.** When it writes, only the newest token has a query, and
#   all $m$ tokens so far have keys. So the $n$ queries are those of the last $n$ tokens.
# - **Several heads share their keys and values.** They form a **group**, and this is
#   **grouped-query attention**. There are then fewer keys and values to keep.
#
# For one head, the table is lesson 15's, with $c = 1 / \sqrt d$:
#
# | forward | shape | backward, read from the bottom up |
# |---|---|---|
# | $S = c\,Q K^\top$, masked | (n, m) | $\bar Q = c\,\bar S K$ and $\bar K = c\,\bar S^\top Q$ |
# | $P$ = softmax of each row of $S$ | (n, m) | $\bar S_{ij} = P_{ij}\,(\bar P_{ij} - \sum_k \bar P_{ik} P_{ik})$ |
# | $Y = P\,V$ | (n, d) | $\bar P = \bar Y V^\top$ and $\bar V = P^\top \bar Y$ |
#
# A group's $K$ and $V$ are used by each of its heads. So they get the sum of those heads'
# gradients.
#
# ## Your turn: causal attention
#
# `q` has the shape (groups, heads, n, d), where heads counts those of one group. `k` and `v` have
# (groups, m, d). `k[:, None]` is (groups, 1, m, d), which `@` repeats for each head. `.mT` swaps
# the last two axes. `self.later(q, k)` is true where a score must be masked. A row of scores now
# lies along `axis=-1`. Subtract its maximum before `np.exp`. Write $c$ as `d ** -0.5`, since
# `np.sqrt` would turn float32 into the slower float64.


# %% tags=["exercise"]
@your_turn
class CausalAttention(layers.CausalAttention):
    def later(self, q, k):
        """(n, m). Query i is that of token m - n + i, and must not see the tokens after it."""
        n, m = q.shape[2], k.shape[1]
        return np.arange(m, like=q) > np.arange(m - n, m, like=q)[:, None]

    def forward(self, q, k, v):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError  # return d_q, d_k, d_v


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Start with `k, v = k[:, None], v[:, None]`. Mask with `np.where(mask, -np.inf, scores)`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The table gives $\bar K$ and $\bar V$ the shape (groups, heads, m, d). Sum them over `axis=1`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class CausalAttention(layers.CausalAttention):
#     def later(self, q, k):
#         """(n, m). Query i is that of token m - n + i, and must not see the tokens after it."""
#         n, m = q.shape[2], k.shape[1]
#         return np.arange(m, like=q) > np.arange(m - n, m, like=q)[:, None]
#
#     def forward(self, q, k, v):
#         c, mask = q.shape[-1] ** -0.5, self.later(q, k)
#         k, v = k[:, None], v[:, None]
#         s = np.where(mask, -np.inf, c * q @ k.mT)
#         exps = np.exp(s - s.max(axis=-1, keepdims=True))
#         p = exps / exps.sum(axis=-1, keepdims=True)
#         return p @ v, (q, k, v, p, c)
#
#     def backward(self, saved, d_y):
#         q, k, v, p, c = saved
#         d_p = d_y @ v.mT
#         d_s = p * (d_p - (d_p * p).sum(axis=-1, keepdims=True))
#         return c * d_s @ k, (c * d_s.mT @ q).sum(axis=1), (p.mT @ d_y).sum(axis=1)
# ```
#
# </details>

# %% [markdown]
# ## Rotary positions
#
# Lesson 15 added a vector for "place 7" to the seventh token. But what matters in a text is mostly
# how far back a token is, and that would have to be learned again at every place.
#
# **Rotary positions** add nothing. They take two entries of a query or a key, $(a, b)$, as a point
# in a plane, and turn it by the angle $t$, which is the position times a frequency:
#
# $$a' = a \cos t - b \sin t, \qquad b' = a \sin t + b \cos t.$$
#
# Let a query and a key both be $(1, 0)$, and the frequency 0.5. At positions 3 and 1, they are
# turned by 1.5 and by 0.5. The angle between them is then 1, and their dot product is
# $\cos 1 = 0.54$. At positions 103 and 101 it is the same. **The positions affect the score only
# through their distance.**
#
# A head of $d$ entries has $d/2$ such points: entry $k$ of the first half goes with entry $k$ of
# the second. Each has its own frequency. The quick ones tell near tokens apart, and the slow ones
# far tokens.
#
# In backward, $a$ and $b$ were each used twice:
#
# $$\bar a = \bar a' \cos t + \bar b' \sin t, \qquad \bar b = -\bar a' \sin t + \bar b' \cos t.$$
#
# That is the turn back, by $-t$. For the angle, differentiate the first two equations:
# $\partial a' / \partial t = -b'$, and $\partial b' / \partial t = a'$. So
#
# $$\bar t = \bar b'\,a' - \bar a'\,b', \qquad \overline{\text{frequency}} = \sum_{\text{rows}} \text{position} \times \bar t.$$
#
# ## Your turn: rotary positions
#
# `x`, the output and `d_y` are each a `Ragged` of shape (tokens, d). The `Parameter`
# `self.frequency` has $d/2$ entries. `x.positions` has each row's position. Llama leaves the
# frequencies fixed. Give them their gradient all the same, so that another model could train them.
# `np.split(rows, 2, axis=1)` gives the two halves.


# %% tags=["exercise"]
@your_turn
class Rotary(layers.Rotary):
    def turned(self, rows, t):
        """rows: (tokens, d), turned by the angles t: (tokens, d / 2)."""
        raise NotImplementedError

    def forward(self, x):
        positions = np.asarray(x.positions[:, None], x.values.dtype, like=x.values)
        t = positions * self.frequency.value
        y = self.turned(x.values, t)
        return x.like(y), (positions, t, y)

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# The halves of the saved `y` are $a'$ and $b'$, and those of `d_y.values` are their gradients.
# `self.turned` makes the turn back too. Wrap the result with `d_y.like`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Rotary(layers.Rotary):
#     def turned(self, rows, t):
#         """rows: (tokens, d), turned by the angles t: (tokens, d / 2)."""
#         (a, b), cos, sin = np.split(rows, 2, axis=1), np.cos(t), np.sin(t)
#         return np.concatenate([a * cos - b * sin, a * sin + b * cos], axis=1)
#
#     def forward(self, x):
#         positions = np.asarray(x.positions[:, None], x.values.dtype, like=x.values)
#         t = positions * self.frequency.value
#         y = self.turned(x.values, t)
#         return x.like(y), (positions, t, y)
#
#     def backward(self, saved, d_y):
#         positions, t, y = saved
#         (a, b), (d_a, d_b) = np.split(y, 2, axis=1), np.split(d_y.values, 2, axis=1)
#         self.frequency.grad += (positions * (d_b * a - d_a * b)).sum(axis=0)
#         return d_y.like(self.turned(d_y.values, -t))
# ```
#
# </details>

# %% [markdown]
# Put one and the same vector at six positions, turn it, and take every dot product.

# %%
turned = Rotary(8)(Ragged(np.ones((6, 8)), [6]))[0].values
by_distance = turned @ turned.T
places = [f"position {n}" for n in range(6)]
figures.grid(by_distance, places, places, "dot product")

# %% [markdown]
# Each diagonal holds one value: that of its distance.
#
# ## RMS norm
#
# Llama keeps only half of layer norm. It takes no mean off, and adds no bias. It divides each row
# by its **root mean square**, $s$, and multiplies by a gain $\gamma$:
#
# $$s = \sqrt{\mathrm{mean}(x^2) + \epsilon}, \qquad z = x / s, \qquad y = \gamma\,z.$$
#
# The row $(1, 7)$ has $s = 5$, and becomes $(0.2, 1.4)$. An entry $x_i$ of a row of $w$ entries
# reaches the loss by two paths.
#
# - Directly, through $z_i$. That gives $\bar z_i / s$, where $\bar z = \gamma\,\bar y$.
# - Through $s$, which every $z_j$ uses. Since $\partial z_j / \partial s = -z_j / s$, we have
#   $\bar s = -\sum_j \bar z_j z_j / s$. And $\partial s / \partial x_i = x_i / (w s) = z_i / w$.
#
# Add the two, with the mean taken along the row:
#
# $$\bar x = \frac{\bar z - z\,\mathrm{mean}(\bar z z)}{s}, \qquad \bar\gamma = \sum_{\text{rows}} \bar y\,z.$$
#
# ## Your turn: RMS norm
#
# `x` has shape (rows, width). You inherit the `Parameter` `self.gain`, and `self.epsilon`.


# %% tags=["exercise"]
@your_turn
class RMSNorm(layers.RMSNorm):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Start from your layer norm, and delete. Both means need `axis=1, keepdims=True`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class RMSNorm(layers.RMSNorm):
#     def forward(self, x):
#         s = np.sqrt((x * x).mean(axis=1, keepdims=True) + self.epsilon)
#         z = x / s
#         return self.gain.value * z, (z, s)
#
#     def backward(self, saved, d_y):
#         z, s = saved
#         self.gain.grad += (d_y * z).sum(axis=0)
#         d_z = d_y * self.gain.value
#         return (d_z - z * (d_z * z).mean(axis=1, keepdims=True)) / s
# ```
#
# </details>

# %% [markdown]
# ## The block
#
# Lesson 15's block normalised each sum. This one normalises only what each half reads, so the
# gradient goes from the last block to the first through nothing but sums. `self.attention` makes
# the queries, keys and values, turns the first two with your `Rotary`, and gives all three to your
# `CausalAttention`. The feed-forward half is **gated**: one linear layer says what to write, and a
# second how much of each entry to let through.

# %%
show_source(layers.DecoderBlock.forward)

# %% [markdown]
# The whole model is an embedding, a stack of these blocks, and one more norm. A token's logit is
# then the dot product of the row with that token's own embedding, so the output needs no weights of
# its own. The two are said to be **tied**.
#
# ## Train it
#
# The sample's text is the model-written announcements and answers of a bicycle shop. Tiny
# Shakespeare is a million characters of his plays, gathered by Andrej Karpathy. The last tenth is
# held out. Training cuts the rest into windows of 64 characters.

# %% tags=["real"]
if REAL:
    train, dev = (scratchqa.load_data("tinyshakespeare", split) for split in ("train", "dev"))
    settings, prompt = {"preset": "small", "epochs": 1}, "ROMEO:\n"
else:
    sets = [scratchqa.load_data(name, "train") for name in ("sample", "sample-documents")]
    sentences = {text: None for data in sets for e in data.examples for text in e.candidates}
    text = " ".join(rng.permutation(list(sentences)))
    cut = len(text) * 9 // 10
    train, dev = PlainText.of("shop", text[:cut]), PlainText.of("shop", text[cut:])
    settings, prompt = {"preset": "tiny", "window": 64, "epochs": 12}, "The "
mine = my_layers("generator", settings=settings)
trained = scratchqa.train("generator", train, dev=dev, layers=mine, settings=settings, seed=SEED)
result = scratchqa.evaluate(trained, dev).metrics
for scorer, found in result.items():
    print(f"{scorer:8} dev loss {found['loss']:.2f}, perplexity {found['perplexity']:.1f}")

# %% [markdown]
# Its perplexity is lower than the bigram model's, so it uses more than the last character. This is
# what it expected at each character of a held-out line. The first letters of a word are hard, and
# its last ones easier.

# %% tags=["real"]
plots.explain(trained, dev.text[100:120])

# %% [markdown]
# ## Choosing the next token
#
# To take the likeliest token every time is **greedy decoding**. It suits a question with one right
# answer, but in free text it soon goes round in a loop. To draw from the softmax is **sampling**,
# which now and then draws nonsense. Two settings lie between them.
#
# - The logits are divided by a **temperature** before the softmax. Below 1 it favours the likely
#   tokens, and near 0 it is greedy.
# - **Top-p** then keeps the fewest likeliest tokens whose probabilities add up to $p$ or more. The
#   others get 0, and those that are kept are scaled to add up to 1.
#
# Take the probabilities $(0.15, 0.5, 0.3, 0.05)$, and $p = 0.7$. The likeliest has 0.5, which is
# too little. With the next it is 0.8, which is enough. So the result is $(0, 0.625, 0.375, 0)$.
#
# ## Your turn: temperature and top-p
#
# `logits` is one row, and the temperature is above 0. Return a probability for each token, in the
# tokens' own order.


# %% tags=["exercise"]
@your_turn
def next_token_probabilities(logits, temperature, top_p):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Subtract the maximum first, since a low temperature makes the logits large. Go through
# `order = np.argsort(-p)`. A token is dropped if those before it already add up to `top_p`, and
# their sum is `np.cumsum(p[order]) - p[order]`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def next_token_probabilities(logits, temperature, top_p):
#     p = np.exp((logits - logits.max()) / temperature)
#     p /= p.sum()
#     order = np.argsort(-p)
#     before = np.cumsum(p[order]) - p[order]
#     p[order[before >= top_p]] = 0
#     return p / p.sum()
# ```
#
# </details>

# %%
logits = np.log([0.15, 0.5, 0.3, 0.05])
choices = {"as it is": (1, 1), "top-p 0.7": (1, 0.7), "temperature 0.5": (0.5, 1)}
choices |= {"temperature 3": (3, 1)}
shaped = np.array([next_token_probabilities(logits, *choice) for choice in choices.values()])
figures.grid(shaped, list(choices), list("abcd"), "probability of each of four tokens")

# %% [markdown]
# `generate` does the same at each step.

# %% tags=["real"]
for temperature, top_p in (0, 1), (0.7, 0.9), (2, 1):
    written = trained.generate(prompt, 56, temperature, top_p=top_p, seed=SEED)
    print(f"temperature {temperature}, top-p {top_p}: {prompt + written!r}")

# %% [markdown]
# At a temperature of 2 the spelling falls apart. Below 1, most words are words, though so small a
# model makes no sense with them.
#
# ## The classic mistake: a model that sees its answer
#
# Leave the mask out. Nothing crashes, and the gradient is right. A model takes a layer by its name,
# so this one is made inside a function, where it does not replace yours.


# %% tags=["real"]
def with_no_mask():
    class CausalAttention(layers.CausalAttention):
        def forward(self, q, k, v):
            # Each query is passed as if it were the last token's, which may see every key.
            groups, heads, n, d = q.shape
            y, saved = super().forward(q.reshape(groups, heads * n, 1, d), k, v)
            return y.reshape(q.shape), saved

    return CausalAttention


k, v = rng.normal(size=(2, 1, 3, 2))
report = check_gradients(with_no_mask()(), rng.normal(size=(1, 2, 3, 2)), k, v)
print(report)
small = {"preset": "tiny", "window": 64, "epochs": 1 if REAL else 12, "examples": 3_000}
cheat = scratchqa.train(
    "generator", train, dev=dev, layers=[with_no_mask()], settings=small, seed=SEED
)
too_good = scratchqa.evaluate(cheat, dev).metrics["model"]["perplexity"]
print(f"dev perplexity {too_good:.1f}")
unmasked_text = cheat.generate(prompt, 56, 0.7, top_p=0.9, seed=SEED)
print(repr(prompt + unmasked_text))

# %% [markdown]
# Its perplexity is far below the honest model's, and on held-out text too. It has learned to copy
# the next token from its input. When it must write, there is no next token to copy. Distrust a
# figure that is too good, and always read what a model writes.
#
# ## The cache
#
# To write token 101, must the model read the first 100 again? No token sees a later one, so their
# keys and values have not changed. The model keeps them, in a **key-value cache**, and runs only
# the newest token through its layers. This is why your attention takes fewer queries than keys.

# %%
q, (k, v) = rng.normal(size=(1, 2, 100, 8)), rng.normal(size=(2, 1, 100, 8))
attend = CausalAttention()
at_once, _ = attend(q, k, v)
steps = [attend(q[:, :, [n]], k[:, : n + 1], v[:, : n + 1])[0] for n in range(100)]
cache_gap = np.abs(np.concatenate(steps, axis=2) - at_once).max()
print(f"one token at a time, against all at once: the largest difference is {cache_gap:.0e}")

# %% [markdown]
# For 100 tokens, the linear layers then work on 100 rows, and not on
# $1 + 2 + \dots + 100 = 5{,}050$. The price is memory. SmolLM2, the model of the next lesson, has
# 30 blocks with 3 groups of 64 entries. So a token's keys are $30 \times 3 \times 64$ numbers, and
# its values as many. At 4 bytes a number, that is 46 kB. Each group has 3 heads, and if they did
# not share, it would be three times as much.

# %% [markdown]
# **Try it.** Rotary positions exist for any distance. The model was trained on windows of 64
# characters. Is it as good at the end of a text of 400?
#
# <details><summary>Answer</summary>
#
# ```python
# from tempfile import TemporaryDirectory
#
# by_window = {}
# with TemporaryDirectory() as folder:
#     scratchqa.export(trained, folder)
#     for window in (64, 400):
#         as_it_is = {"pretrained": folder, "epochs": 0, "rank": 0, "window": window}
#         longer = scratchqa.train("generator", train, dev=dev, settings=as_it_is)
#         by_window[window] = scratchqa.evaluate(longer, dev).metrics["model"]["perplexity"]
# print("the perplexity in windows of each length:", by_window)
# ```
#
# It is worse, though it has more to go on. The slow frequencies now turn through angles that
# training never showed it. A model is good only up to about the length at which it was trained.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 22 puts weights into these layers that were trained on two trillion tokens, and teaches
# them to answer.
#
# - Touvron et al. (2023), *LLaMA: open and efficient foundation language models*, arXiv:2302.13971.
# - Su et al. (2021), *RoFormer: enhanced transformer with rotary position embedding*,
#   arXiv:2104.09864.
# - Holtzman et al. (2020), *The curious case of neural text degeneration*, arXiv:1904.09751. It
#   brought in top-p.
