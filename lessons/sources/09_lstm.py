# %% [markdown]
# # 9. LSTM and BiLSTM: gradients through time
#
# A convolution sees three words at once. What if the word that matters came ten words ago? A
# recurrent layer carries a state along the sentence. To learn, it must carry a gradient all the way
# back.
#
# You will write an LSTM's step, its loop, and both directions.

# %%
REAL = False  # True moves the lesson to WikiQA, MRPC and pretrained word vectors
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

from scratchqa import Ragged, check_gradients, layers, losses, optim, plots
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.functions import sigmoid
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Why gradients vanish
#
# The simplest state is one number: $h_t = \tanh(x_t + u\,h_{t-1})$. Each step back multiplies the
# gradient by $u\,(1 - h_t^2)$. If that is about one half, then after 20 steps a millionth is left,
# and nothing so far back can be learned.
#
# Beside this **hidden state** $h$, the **LSTM**, or long short-term memory, keeps a **cell state**
# $c$, which it changes only by scaling and adding. It has three gates, each between 0 and 1. The
# **input gate** $i$ decides how much of a candidate $g$ is added to $c$. The **forget gate** $f$
# decides how much of the old $c$ stays: despite the name, 1 keeps all of it. The **output gate**
# $o$ decides how much of $c$ reaches $h$. Each comes from a sum $z_k$ that a linear layer makes
# from the word and the $h$ before. With $\sigma$ lesson 4's sigmoid:
#
# $$i = \sigma(z_0), \quad f = \sigma(z_1), \quad o = \sigma(z_2), \quad g = \tanh z_3,$$
#
# $$c = f\,c_{\text{before}} + i\,g, \qquad h = o \tanh c.$$

# %%
figures.lstm_cell()

# %% [markdown]
# Along $c$, the thick line, a step back multiplies the gradient by $f$, and the network can set
# that near 1. The layer takes the words and a first $h$ and $c$. It returns every step's $h$, which
# we call $y$, and then the last $h$ and $c$. Below, the forget gate's bias holds it more or less
# open, and we see how much gradient reaches each of 40 words from the last output.

# %%
x, zero = Ragged(rng.normal(size=(40, 8)), [40]), np.zeros((1, 16))
lstm, norms = layers.LSTM(8, 16, rng), {}
for bias in (4, 1, -2):
    lstm.bias.value[1] = bias
    (y, _, _), back = lstm(x, zero, zero)
    d_x, _, _ = back((y.like(0 * y.values), np.ones((1, 16)), zero))
    norms[f"f near {sigmoid(bias):.2f}"] = np.linalg.norm(d_x.values, axis=1)
plots.gradient_norms(norms)

# %% [markdown]
# With the gate nearly shut, the gradient shrinks more than a millionfold on its way back. With it
# open, the first word still gets a useful share.
#
# ## One step, backwards
#
# Everything here is entry by entry, with shape (rows, H). We are handed $\bar h$ and $\bar c$.
#
# 1. $c$ was used twice: it went out, and into $h$. So its whole gradient is
#    $\hat c = \bar c + \bar h\,o\,(1 - \tanh^2 c)$.
# 2. Each factor of a product gets the gradient times the other factor:
#
# $$\bar i = \hat c\,g, \quad \bar f = \hat c\,c_{\text{before}}, \quad \bar o = \bar h \tanh c,
# \quad \bar g = \hat c\,i, \quad \bar c_{\text{before}} = \hat c\,f.$$
#
# 3. A sigmoid $s = 1 / (1 + e^{-z})$ has slope $e^{-z} / (1 + e^{-z})^2 = s(1 - s)$. So
#    $\bar z_0 = \bar i\,i\,(1 - i)$, likewise for $f$ and $o$, and $\bar z_3 = \bar g\,(1 - g^2)$.
#
# In small numbers, let all four $z$ be 0 and $c_{\text{before}} = 2$. Then $i = f = o = 0.5$ and
# $g = 0$, so $c = 1$ and $h = 0.5 \tanh 1 = 0.38$. With $\bar h = 1$ and $\bar c = 0$,
# $\hat c = 0.5 \times 0.42 = 0.21$. So $\bar f = 0.42$, $\bar z_1 = 0.42 \times 0.25 = 0.105$, and
# $\bar c_{\text{before}} = 0.105$.
#
# ## Your turn: the cell
#
# `z` has shape (4, rows, H). There are two outputs, so forward returns `(h, c), saved`, and `d_y`
# is the pair `(d_h, d_c)`.


# %% tags=["exercise"]
@your_turn
class LSTMCell(scratchqa.Layer):
    def forward(self, z, c_before):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError  # return d_z, d_c_before


# %% [markdown]
# <details><summary>Hint</summary>
#
# `i, f, o = sigmoid(z[:3])` unpacks the gates, and `np.stack` packs their four gradients.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class LSTMCell(scratchqa.Layer):
#     def forward(self, z, c_before):
#         (i, f, o), g = sigmoid(z[:3]), np.tanh(z[3])
#         c = f * c_before + i * g
#         return (o * np.tanh(c), c), (i, f, o, g, c_before, np.tanh(c))
#
#     def backward(self, saved, d_y):
#         (i, f, o, g, c_before, tanh_c), (d_h, d_c) = saved, d_y
#         d_c = d_c + d_h * o * (1 - tanh_c**2)
#         d_gates = np.stack([d_c * g, d_c * c_before, d_h * tanh_c, d_c * i])
#         return d_gates * np.stack([i * (1 - i), f * (1 - f), o * (1 - o), 1 - g**2]), d_c * f
# ```
#
# </details>

# %% [markdown]
# ## Through time
#
# The four sums come from the word and the state before: $z_k = x_t W_k + h_{t-1} U_k + b_k$. That
# is two linear layers. With $D$ the width of a word, $H$ that of the state, and $n$ the number of
# sequences that are still running at this step, walk the steps last to first, carrying $\bar h$ and
# $\bar c$:
#
# | at step $t$ | shape |
# |---|---|
# | $h_t$ went out and went on, so add $\bar y_t$ to the $\bar h$ that you carry | (n, H) |
# | the cell gives $\bar z$, and the next $\bar c$ to carry | (4, n, H) |
# | $\bar W_k$ gains $x_t^\top \bar z_k$ | (4, D, H) |
# | $\bar U_k$ gains $h_{t-1}^\top \bar z_k$, and $\bar b_k$ gains the sum of the rows of $\bar z_k$ | (4, H, H), (4, 1, H) |
# | $\bar x_t = \sum_k \bar z_k W_k^\top$ | (n, D) |
# | the next $\bar h$ to carry is $\sum_k \bar z_k U_k^\top$ | (n, H) |
#
# The same weights serve every step, so they gain at every step. This is **back-propagation through
# time**.
#
# ## Your turn: the sequence
#
# Forward is given, as a plain loop. It notes each step, and backward replays the notes in reverse.
# At a step, `s` lists the sequences that are running, and `rows` their words' rows in `x.values`.
# `d_h[s]` and `d_c[s]` are what those sequences carry. $W$ is `self.weight`, $U$ is
# `self.recurrent` and $b$ is `self.bias`.
#
# `@` treats a first axis of 4 as a stack of matrices, and takes each one's product. `.mT`
# transposes each matrix of a stack.


# %% tags=["exercise"]
@your_turn
class LSTM(layers.LSTM):
    def forward(self, x, h, c):
        h, c, notes = h.copy(), c.copy(), []
        y = np.zeros_like(h, shape=(len(x.values), h.shape[1]))
        for t in range(x.lengths.max()):
            s = np.flatnonzero(x.lengths > t)  # the sequences that have a step t
            rows = x.starts[s] + (x.lengths[s] - 1 - t if self.reverse else t)
            z = x.values[rows] @ self.weight.value + h[s] @ self.recurrent.value + self.bias.value
            (y[rows], c[s]), back_cell = LSTMCell()(z, c[s])
            notes.append((rows, s, h[s], back_cell))
            h[s] = y[rows]
        return (x.like(y), h, c), (x, notes)

    def backward(self, saved, d_outputs):
        (x, notes), (d_y, d_h, d_c) = saved, d_outputs
        d_x, d_h, d_c = np.zeros_like(x.values), d_h.copy(), d_c.copy()
        for rows, s, h_before, back_cell in reversed(notes):
            raise NotImplementedError  # the table above
        return x.like(d_x), d_h, d_c


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Begin with `d_z, d_c[s] = back_cell((d_h[s] + d_y.values[rows], d_c[s]))`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The sum over the gates is `(d_z @ self.weight.value.mT).sum(axis=0)`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class LSTM(layers.LSTM):
#     def forward(self, x, h, c):
#         h, c, notes = h.copy(), c.copy(), []
#         y = np.zeros_like(h, shape=(len(x.values), h.shape[1]))
#         for t in range(x.lengths.max()):
#             s = np.flatnonzero(x.lengths > t)  # the sequences that have a step t
#             rows = x.starts[s] + (x.lengths[s] - 1 - t if self.reverse else t)
#             z = x.values[rows] @ self.weight.value + h[s] @ self.recurrent.value + self.bias.value
#             (y[rows], c[s]), back_cell = LSTMCell()(z, c[s])
#             notes.append((rows, s, h[s], back_cell))
#             h[s] = y[rows]
#         return (x.like(y), h, c), (x, notes)
#
#     def backward(self, saved, d_outputs):
#         (x, notes), (d_y, d_h, d_c) = saved, d_outputs
#         d_x, d_h, d_c = np.zeros_like(x.values), d_h.copy(), d_c.copy()
#         for rows, s, h_before, back_cell in reversed(notes):
#             d_z, d_c[s] = back_cell((d_h[s] + d_y.values[rows], d_c[s]))
#             self.weight.grad += x.values[rows].T @ d_z
#             self.recurrent.grad += h_before.T @ d_z
#             self.bias.grad += d_z.sum(axis=1, keepdims=True)
#             d_x[rows] = (d_z @ self.weight.value.mT).sum(axis=0)
#             d_h[s] = (d_z @ self.recurrent.value.mT).sum(axis=0)
#         return x.like(d_x), d_h, d_c
# ```
#
# </details>

# %% [markdown]
# The library's is the same mathematics, but it sorts the sequences so that each step is a slice,
# and leaves the weights' gradients until after the loop.

# %%
show_source("back_through_time")

# %% [markdown]
# ## Your turn: both directions
#
# So far a word knows only what came before it. A **BiLSTM** reads the sentence from both ends, and
# puts the two outputs side by side, (rows, 2H). Backward splits the gradient. Both halves read $x$,
# so $\bar x$ is the sum of what they return.
#
# `self.onward` and `self.reverse` are layers from a `Ragged` to a `Ragged`, in the order of the
# words.


# %% tags=["exercise"]
@your_turn
class BiLSTM(layers.BiLSTM):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Save both `back` functions. `np.hstack` and `np.hsplit` work on `.values`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class BiLSTM(layers.BiLSTM):
#     def forward(self, x):
#         (onward, back_onward), (reverse, back_reverse) = self.onward(x), self.reverse(x)
#         return x.like(np.hstack([onward.values, reverse.values])), (back_onward, back_reverse)
#
#     def backward(self, backs, d_y):
#         halves = np.hsplit(d_y.values, 2)
#         return sum(back(d_y.like(half)) for back, half in zip(backs, halves))
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake
#
# This BiLSTM reads forwards twice, and its gradient is perfect. To catch it, test what it is for:
# changing the last word must change the first word's output.

# %%
two_way, one_way = BiLSTM(2, 2, rng), layers.BiLSTM(2, 2, rng)
one_way.reverse.lstm.reverse = False
x = Ragged(rng.normal(size=(3, 2)), [3])
changed = x.like(x.values + np.array([[0], [0], [1]]))
report = check_gradients(one_way, x)
moves = [abs(layer(x)[0][0][0] - layer(changed)[0][0][0]).max() for layer in (two_way, one_way)]
print(report, f"the first output moves by {moves[0]:.3f}, and by {moves[1]:.3f}", sep="\n")

# %% [markdown]
# ## Remembering, on the data
#
# Is a text a question or an answer? With the punctuation gone, the best clue is the first word, and
# your LSTM must carry it to the end. The library's `Adam` is lesson 4's, with its averages kept for
# you, and its `step` also zeroes the gradients.

# %%
data = scratchqa.load_data("wikiqa" if REAL else "sample", "dev")
vectors = load_vectors(data.vectors)
texts = [text for e in data.examples[:24] for text in (e.context[0], e.candidates[0])]
texts = [[word for word in tokenize(text) if word.isalnum()][:12] for text in texts]
x = Ragged.of([np.array([vectors.vector(word) for word in words]) for words in texts])
is_question, zero = np.arange(1, len(x) + 1) % 2, np.zeros((len(x), 8))

lstm, output = LSTM(vectors.width, 8, rng), layers.Linear(8, 1, rng)
adam = optim.Adam([*lstm.parameters().values(), *output.parameters().values()], 0.03)
for _ in range(20):
    (y, h, _), back_lstm = lstm(x, zero, zero)
    scores, back_output = output(h)
    loss, back_loss = losses.BinaryCrossEntropy()(scores[:, 0], is_question)
    d_h = back_output(back_loss(1.0)[0][:, None])
    back_lstm((y.like(0 * y.values), d_h, zero))
    adam.step()
fitted = np.mean((scores[:, 0] > 0) == is_question)
print(f"right on {fitted:.0%} of the texts that it trained on")
plots.gates((texts[0], x[0]), lstm)

# %% [markdown]
# It fits these texts. The picture shows the gates as it reads one question, with a row for each of
# the eight units. Dark is open, and most gates are. Along a row of dark forget gates, what the
# first word wrote into $c$ lasts to the end. The pale cells are the events: there a unit shuts a
# word out, drops what it held, or hides it from $h$.

# %% [markdown]
# ## In a model
#
# Lesson 11's model has five LSTMs. Train a small one on yours.

# %%
settings = {"epochs": 1} if REAL else {"width": 32, "batch_size": 32, "epochs": 3}
mine, pairs = my_layers("dual-entailment"), "mrpc" if REAL else "sample-pairs"
trained = scratchqa.train("dual-entailment", pairs, layers=mine, settings=settings, seed=SEED)
print("training loss of each epoch:", [round(epoch.loss, 2) for epoch in trained.history])

# %% [markdown]
# **Try it.** With so few texts, the LSTM that tells questions from answers may be overfitting.
# Score it on texts that it has not seen, such as those of the test split.
#
# <details><summary>Answer</summary>
#
# ```python
# unseen = scratchqa.load_data(data.name, "test").examples[:40]
# texts = [text for e in unseen for text in (e.context[0], e.candidates[0])]
# texts = [[word for word in tokenize(text) if word.isalnum()][:12] for text in texts]
# x_new = Ragged.of([np.array([vectors.vector(word) for word in words]) for words in texts])
# (_, h, _), _ = lstm(x_new, *np.zeros((2, len(x_new), 8)))
# held_out = np.mean((output(h)[0][:, 0] > 0) == np.arange(1, len(x_new) + 1) % 2)
# print(f"right on {held_out:.0%}")
# ```
#
# It is right far more often than a coin, since questions share their first words, but less often
# than on its training texts.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 10 has the other two layers that lesson 11's model needs.
#
# - Hochreiter and Schmidhuber (1997), *Long short-term memory*.
# - Gers, Schmidhuber and Cummins (2000), *Learning to forget: continual prediction with LSTM*. It
#   added the forget gate.
