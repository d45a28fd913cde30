# %% [markdown]
# # 11. Matching as an image: MT-hCNN
#
# "Which day suits you?" "How about Monday?" What should the shop say next? A good reply picks up
# words and phrases from the turns before it. Set every word of a turn against every word of the
# reply, and those matches become shapes in a picture.
#
# You will write the 2-D convolution that reads it.

# %%
REAL = False  # True moves the lesson to the Buses dialogues, where it takes many minutes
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

from scratchqa import check_gradients, layers, plots
from scratchqa.course import show_source, your_turn
from scratchqa.models.mt_hcnn.network import Matcher, WordGrid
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
# A shared word is a dot, and a shared phrase is a diagonal line. With the two texts' words in the
# rows of $A$ and $B$, the picture is $M = A B^\top$. So $\bar A = \bar M B$ and
# $\bar B = \bar M^\top A$, as in lesson 9.
#
# ## On paper
#
# A filter shaped like a short diagonal finds phrases of two words. Lay it on each 2 by 2 window,
# multiply, and add:
#
# $$\begin{pmatrix} 1 & 0 & 0 \\ 0 & 1 & 0 \\ 1 & 0 & 0 \end{pmatrix}
# \ \text{under}\ \begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}
# \ \text{gives}\ \begin{pmatrix} 2 & 0 \\ 0 & 1 \end{pmatrix}.$$
#
# The 2 marks the phrase, where a lone word earns at most 1.
#
# ## The backward pass
#
# A batch has $N$ pictures with $C$ channels. There are $F$ filters of $K$ by $K$ pixels, which move
# by a **stride** of $S$. Flatten the window at row $r$ and column $c$ into a row of $KKC$ numbers,
# and $W$ into a matrix. Each place is then lesson 1's linear layer:
#
# | at each place $(r, c)$ | shapes |
# |---|---|
# | the window $X$ starts at pixel $(rS, cS)$ | (N, KKC) |
# | $y_{rc} = X W + b$ | (N, KKC) @ (KKC, F) |
# | $\bar b$ gains the sum of the rows of $\bar y_{rc}$ | (F,) |
# | $\bar W$ gains $X^\top \bar y_{rc}$ | (KKC, N) @ (N, F) |
# | the window's pixels gain $\bar y_{rc} W^\top$ | (N, F) @ (F, KKC) |
#
# Windows overlap, so a pixel adds up what it gets from each. Zeros are first put round the picture,
# and their gradient is cut off at the end, as in lesson 5.
#
# ## Your turn: the 2-D convolution
#
# `x` is (N, height, width, C), the weights are (K, K, C, F), and `y` is (N, rows, columns, F). The
# padding and the windows are written for you.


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
#         y = np.zeros((len(x), *size, w.shape[1]), x.dtype)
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
# The library flattens all windows at once, which is lesson 5's im2col, so that forward is a single
# product:

# %%
show_source(layers.Conv2D)

# %% [markdown]
# ## The classic mistake
#
# A window of 4 at a stride of 3 fits twice into 8 pixels, and the last pixel is in neither. The
# gradient check passes, since the gradient there really is zero. But the model never sees the end
# of a long sentence. A map of where gradient arrives shows it, and padding mends it.

# %%
x, unseen = rng.normal(size=(1, 8, 8, 1)), {}
for padding in [(0, 0), (1, 1)]:
    layer = Conv2D(1, 1, 4, rng, 3, padding)
    y, back = layer(x)
    unseen[padding] = np.sum(back(np.ones_like(y)) == 0)
    print(f"padding {padding}: {unseen[padding]} pixels unseen;", check_gradients(layer, x))

# %% [markdown]
# ## The model
#
# MT-hCNN reads each turn against the reply in two ways: as a picture, and as two sentence vectors
# from lesson 5. The pooling between the picture's convolutions is max pooling over small squares,
# where again the winner takes the gradient. A last convolution runs over the turns, as if each were
# a word.

# %%
plots.diagram("mt-hcnn")

# %% [markdown]
# The whole model is in `scratchqa/models/mt_hcnn/network.py`. `WordGrid` makes the picture and
# convolves it, and `Matcher` is the diagram up to its last features. The `Network` that turns those
# into a score is the next lesson's.

# %%
show_source(WordGrid.forward, Matcher.forward)

# %% [markdown]
# Train it on your convolution. It is made small here, to leave time for a loop. **R@1** is how
# often the true reply is ranked first.

# %%
settings = {} if REAL else {"turns": 2, "pyramid_filters": 2, "epochs": 3, "learning_rate": 0.005}
trained = scratchqa.train(
    "mt-hcnn", name, layers=[Conv2D], settings=settings, seed=SEED, progress=REAL
)
result = scratchqa.evaluate(trained, name)
print(result)
plots.explain(trained, scratchqa.load_data(name, "dev").examples[2])

# %% [markdown]
# On the sample it beats BM25. Those conversations are made from a few templates, so they are easier
# than real ones.
#
# **Try it.** Train with `"turns": 1`. Which replies need more than the last turn?
