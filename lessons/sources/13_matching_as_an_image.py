# %% [markdown]
# # 13. Matching as an image: MT-hCNN
#
# "Which day suits you?" "How about Monday?" What should the shop say next? A good reply picks up
# words and phrases from the turns before it. Set every word of a turn against every word of the
# reply, and those matches become shapes in a picture.
#
# You will write the 2-D convolution that reads it, and part of the model's backward pass.

# %%
REAL = False  # True moves the lesson to the Buses dialogues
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

from scratchqa import check_gradients, layers, plots
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.models.mt_hcnn.network import Matcher
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)
name = "sgd-buses-small" if REAL else "sample-repairs"
vectors = load_vectors(scratchqa.load_data(name, "dev").vectors)


# %%
def embedded(text):
    words = tokenize(text)
    return words, np.array([vectors.vector(word) for word in words])


turns = [embedded("Can you fix my rear wheel"), embedded("I could come on Monday")]
plots.interactions(turns, embedded("We will fix your rear wheel on Monday"))

# %% [markdown]
# A **turn** is one message of a conversation. In each grid, a shared word is a dot, and a shared
# phrase is a diagonal line. With the two texts' words in the rows of $A$ and $B$, the picture is
# $M = A B^\top$. So $\bar A = \bar M B$ and $\bar B = \bar M^\top A$, as in lesson 11.
#
# ## On paper
#
# A filter shaped like a short diagonal finds phrases of two words. Lay it on each 2 by 2 window,
# multiply, and add:
#
# $$\begin{pmatrix} 1 & 0 & 0 \\ 0 & 1 & 0 \\ 1 & 0 & 0 \end{pmatrix}
# \ \text{under}\ \begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}
# \ \text{gives}\ \begin{pmatrix} 2 & 0 \\ 0 & 1 \end{pmatrix}.$$

# %%
figures.sliding([[1, 0, 0], [0, 1, 0], [1, 0, 0]], np.eye(2))

# %% [markdown]
# The 2 marks the phrase, where a lone word earns at most 1.
#
# ## The backward pass
#
# A batch has $N$ pictures with $C$ **channels**, or numbers in a pixel: one at first, and after a
# convolution, one for each filter. There are $F$ filters of $K$ by $K$ pixels, which move by a
# **stride** of $S$. Flatten the window at row $r$ and column $c$ into a row of $KKC$ numbers, and
# $W$ into a matrix. Each place is then lesson 1's linear layer:
#
# | at each place $(r, c)$ | shapes |
# |---|---|
# | the window $X$ starts at pixel $(rS, cS)$ | (N, KKC) |
# | $y_{rc} = X W + b$ | (N, KKC) @ (KKC, F) |
# | $\bar b$ gains the sum of the rows of $\bar y_{rc}$ | (F,) |
# | $\bar W$ gains $X^\top \bar y_{rc}$ | (KKC, N) @ (N, F) |
# | the window's pixels gain $\bar y_{rc} W^\top$ | (N, F) @ (F, KKC) |
#
# Windows overlap, so a pixel adds up what it gets from each. In the example, let $\bar y$ be 1 in
# all four places. The middle pixel lies in all four windows, once under each entry of the filter,
# so it gets $1 + 0 + 0 + 1 = 2$. Zeros are first put round the picture, and their gradient is cut
# off at the end, as in lesson 6.
#
# ## Your turn: the 2-D convolution
#
# `x` is (N, height, width, C), the weights are (K, K, C, F), and `y` is (N, rows, columns, F). The
# padding and the windows are written for you: each of `places` is `(r, c, window)`, where
# `padded[window]` has shape (N, K, K, C). There are `self.padding[0]` zeros before the picture, on
# both axes.


# %% tags=["exercise"]
@your_turn
class Conv2D(layers.Conv2D):
    def layout(self, x):
        """The padded pictures, y's rows and columns, and each place with its window's index."""
        padded = np.pad(x, [(0, 0), self.padding, self.padding, (0, 0)])
        k, s = len(self.weight.value), self.stride
        size = tuple((length - k) // s + 1 for length in padded.shape[1:3])
        windows = [np.s_[:, r * s : r * s + k, c * s : c * s + k] for r, c in np.ndindex(size)]
        return padded, size, [(*place, w) for place, w in zip(np.ndindex(size), windows)]

    def forward(self, x):
        padded, size, places = self.layout(x)
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `for r, c, window in places`, the matrix `X` is `padded[window].reshape(len(x), -1)`, and its
# result goes to `y[:, r, c]`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Add into `d_padded[window]`. At the end, keep the part that starts at `self.padding[0]` and is as
# large as `x`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Conv2D(layers.Conv2D):
#     def layout(self, x):
#         padded = np.pad(x, [(0, 0), self.padding, self.padding, (0, 0)])
#         k, s = len(self.weight.value), self.stride
#         size = tuple((length - k) // s + 1 for length in padded.shape[1:3])
#         windows = [np.s_[:, r * s : r * s + k, c * s : c * s + k] for r, c in np.ndindex(size)]
#         return padded, size, [(*place, w) for place, w in zip(np.ndindex(size), windows)]
#
#     def forward(self, x):
#         padded, size, places = self.layout(x)
#         w = self.weight.value.reshape(-1, len(self.bias.value))
#         y = np.zeros_like(x, shape=(len(x), *size, w.shape[1]))
#         for r, c, window in places:
#             y[:, r, c] = padded[window].reshape(len(x), -1) @ w
#         return y + self.bias.value, (x, padded, places, w)
#
#     def backward(self, saved, d_y):
#         x, padded, places, w = saved
#         d_padded, d_w = np.zeros_like(padded), np.zeros_like(w)
#         for r, c, window in places:
#             d_w += padded[window].reshape(len(x), -1).T @ d_y[:, r, c]
#             d_padded[window] += (d_y[:, r, c] @ w.T).reshape(padded[window].shape)
#         self.weight.grad += d_w.reshape(self.weight.value.shape)
#         self.bias.grad += d_y.sum(axis=(0, 1, 2))
#         start = self.padding[0]
#         return d_padded[:, start : start + x.shape[1], start : start + x.shape[2]]
# ```
#
# </details>

# %%
diagonal = Conv2D(1, 1, 2, rng)
diagonal.weight.value[:, :, 0, 0] = np.eye(2)
picture = np.array([[1.0, 0, 0], [0, 1, 0], [1, 0, 0]])
found = diagonal(picture[None, :, :, None])[0].squeeze()
print(found)  # as on paper

# %% [markdown]
# The library flattens all windows at once, which is lesson 6's im2col, so that forward is a single
# product:

# %%
show_source(layers.Conv2D.forward)

# %% [markdown]
# ## The classic mistake
#
# A window of 4 at a stride of 3 fits twice into 8 pixels, and the last pixel is in neither. The
# gradient check passes, since the gradient there really is zero. But the model never sees the end
# of a long sentence. A map of where gradient arrives shows it, and padding fixes it.

# %%
x, unseen, arrived = rng.normal(size=(1, 8, 8, 1)), {}, {}
for padding in [(0, 0), (1, 1)]:
    layer = Conv2D(1, 1, 4, rng, 3, padding)
    y, back = layer(x)
    reached = arrived[f"padding {padding}"] = abs(back(np.ones_like(y))).squeeze()
    unseen[padding] = np.sum(reached == 0)
    print(f"padding {padding}: {unseen[padding]} pixels unseen;", check_gradients(layer, x))
figures.matrices(arrived)

# %% [markdown]
# On the left, the last row and the last column are blank.
#
# ## The model
#
# MT-hCNN, the multi-turn hybrid CNN, reads each of the last three turns against the reply.

# %%
plots.diagram("mt-hcnn")

# %% [markdown]
# Box by box:
#
# - **On the left**, lesson 6's convolution and pooling turn each text into a vector. `Compare` lays
#   out a turn's vector, the reply's, their difference and their product.
# - **In the middle**, `Interaction` makes the picture, 32 words a side. Two rounds of `Conv2D` and
#   `MaxPool2D` read it. That pooling keeps the largest pixel of each small square, and again the
#   winner takes the gradient. The picture shrinks at each round, so this part is called a
#   **pyramid**.
# - **On the right** are eight hand-crafted features, which count shared words.
# - Those three are joined into a row for each turn. **A convolution over the turns** treats each
#   row as a word, and is pooled.
# - **A dense layer** gives the features, and a linear layer the score. The private matcher is the
#   next lesson's.
#
# ## Your turn: the matcher's backward pass
#
# `Matcher` is the diagram down to the dense layer's output, `o`. Its join also flattens each small
# picture into a row, and groups the rows by candidate. A turn is compared with many replies, so
# each text is encoded once, and `Gather` copies its vector `h` to each pair. That is lesson 3's
# lookup: its `back` returns the gradient of `h`, and then `None` for the ids.

# %%
show_source(Matcher.forward)

# %% [markdown]
# Write backward from `d_rows` on. It has two branches. One ends at `back.grid`, and the other at
# `back.encoder`.


# %% tags=["exercise"]
@your_turn
class TurnMatcher(Matcher):
    def backward(self, back, d_o):
        d_rows = back.turns(back.dense(d_o)[:, None])
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# The join had three inputs, so `back.join` returns three gradients. That of the hand-crafted
# features is not needed.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `h` was gathered twice, so its gradient is `back.turn(...)[0] + back.reply(...)[0]`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class TurnMatcher(Matcher):
#     def backward(self, back, d_o):
#         d_rows = back.turns(back.dense(d_o)[:, None])
#         d_compared, d_matched, _ = back.join(d_rows)
#         back.grid(back.pyramid(d_matched))
#         d_h_turn, d_h_reply = back.compare(d_compared)
#         d_h = back.turn(d_h_turn)[0] + back.reply(d_h_reply)[0]
#         back.encoder(back.drop(d_h))
# ```
#
# </details>

# %%
show_source(Matcher.backward, folded="The library's own backward pass")

# %% [markdown]
# ## Train it
#
# Train it on your layers. It is made small here, because your `Conv2D` loops in Python. **R@1**, or
# recall at 1, is how often the true reply is ranked first, and R@2 how often it is among the first
# two.
#
# This model reads only a conversation's last two turns. scratchqa warns whenever a model leaves
# text unread. Here that is our choice, so the first line turns that one warning off.

# %% tags=["real"]
warnings.filterwarnings("ignore", ".* turns that the model reads")
settings = {"turns": 2, "pyramid_filters": 2, "epochs": 3, "learning_rate": 0.005}
trained = scratchqa.train(
    "mt-hcnn", name, layers=my_layers("mt-hcnn"), settings=settings, seed=SEED, progress=REAL
)
result = scratchqa.evaluate(trained, name)
result

# %%
plots.explain(trained, scratchqa.load_data(name, "dev").examples[2])

# %% [markdown]
# On the sample it beats BM25 by far, since those conversations are made from a few templates. On
# Buses, with only 20 dialogues to learn from, it is just a little ahead. The next lesson finds it
# more data.
#
# The grids are what the pyramid read for its best reply to one conversation, one grid for each
# turn.

# %% [markdown]
# **Try it.** Train with `"turns": 1`. Which replies need more than the last turn? Decide on dev
# data.
#
# <details><summary>Answer</summary>
#
# ```python
# one_turn = scratchqa.train("mt-hcnn", name, settings=settings | {"turns": 1}, seed=SEED)
# print(f"dev MAP with two turns: {trained.best.dev:.3f}, and with one: {one_turn.best.dev:.3f}")
#
#
# def lead(model, example):
#     """How far the right reply's score is above the best of the others."""
#     scores, right = model.score(example.context, example.candidates), example.labels.index(1)
#     return scores[right] - np.delete(scores, right).max()
#
#
# dev = [e for e in scratchqa.load_data(name, "dev").examples if len(e.context) > 1]
# gained = sorted(dev, key=lambda e: lead(one_turn, e) - lead(trained, e))[:3]
# for e in gained:
#     print("", *e.context[-2:], e.candidates[e.labels.index(1)], sep="\n")
# ```
#
# This prints the three conversations in which the second turn helps most, each with its right
# reply. Look for a short last turn, such as "Please do", that makes sense only after the turn
# before. The two dev scores differ by some hundredths at most, and either may lead: most replies
# need only the last turn. With one seed a side, some of the gains are luck.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 14 trains this model on two domains at once.
#
# - Pang et al. (2016), *Text matching as image recognition*, arXiv:1602.06359. The pyramid.
# - Qiu et al. (2018), *Transfer learning for context-aware question matching in information-seeking
#   conversations in e-commerce*, arXiv:1806.05434. The paper of MT-hCNN.
