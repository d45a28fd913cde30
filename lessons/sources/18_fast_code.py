# %% [markdown]
# # 18. From loops to fast code, and to the GPU
#
# A loop is the best way to get a layer right. But an experiment that takes a night is one that you
# will not run. Where does the time go, and how do you win it back without losing the mathematics?
#
# You will turn a loop into array code, and time it. The times are your machine's, so this text
# quotes none.

# %%
REAL = False  # True moves the lesson to WikiQA, the Buses dialogues and pretrained word vectors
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
from concurrent.futures import ThreadPoolExecutor
from timeit import timeit

import numpy as np

from scratchqa import Ragged, array_module, check_gradients, layers, plots
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Count the calls
#
# Each call into NumPy costs around a microsecond before it does any arithmetic, and in that time a
# processor can do thousands of multiplications. So count calls first.
#
# Here is lesson 13's picture, as a loop. For 64 pairs of 10 words each, it takes 6,400 dot
# products, one call at a time. One matrix product over a stack does the same arithmetic in a single
# call.


# %%
class Loops(layers.Interaction):
    def word_pairs(self, a, b):
        for s, (a_start, m, b_start, n) in enumerate(zip(a.starts, a.lengths, b.starts, b.lengths)):
            for j, k in np.ndindex(min(m, self.size), min(n, self.size)):
                yield (s, j, k, 0), a_start + j, b_start + k

    def forward(self, a, b):
        y = np.zeros((len(a), self.size, self.size, 1), a.values.dtype)
        for place, i, j in self.word_pairs(a, b):
            y[place] = a.values[i] @ b.values[j]
        return y, (a, b)

    def backward(self, saved, d_y):
        a, b = saved
        d_a, d_b = np.zeros_like(a.values), np.zeros_like(b.values)
        for place, i, j in self.word_pairs(a, b):
            d_a[i] += d_y[place] * b.values[j]
            d_b[j] += d_y[place] * a.values[i]
        return a.like(d_a), b.like(d_b)


# %% [markdown]
# ## From indices to products
#
# Lay each sentence on a grid of $G$ rows, with zeros after its words. Then read each line of the
# loop as a sum. An index that is summed over is the inner axis of a product, and one that is on
# every array is the stack.
#
# - $y_{sjk} = \sum_d A_{sjd} B_{skd}$ is `A @ B.mT`, with shapes (S, G, D) @ (S, D, G).
# - $\bar A_{sjd} = \sum_k \bar y_{sjk} B_{skd}$ is `d_y @ B`: (S, G, G) @ (S, G, D).
# - $\bar B_{skd} = \sum_j \bar y_{sjk} A_{sjd}$ is `d_y.mT @ A`, with the same shapes.
#
# Here $S$ counts the pairs, and $D$ is the width of a word. With $G = 2$ and $D = 1$, the sentences
# $(2, 3)$ and $(5)$ become $A = (2, 3)^\top$ and $B = (5, 0)^\top$. Their picture has the rows
# $(10, 0)$ and $(15, 0)$: the zeros that filled $B$ give the zeros that the loop never wrote.
#
# ## Your turn: no loop
#
# The check looks at values alone, and the timing below will show whether a loop is left. Words past
# the grid are not seen, and get a gradient of zero. $G$ is `self.size`. `y` has a last axis of
# length 1, its one channel. Lesson 3's `owners` and `positions` say where each row belongs on the
# grid.


# %% tags=["exercise"]
@your_turn
class Interaction(layers.Interaction):
    def forward(self, a, b):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Row `i` of `x.values` belongs at `grid[x.owners[i], x.positions[i]]`. Index with the whole arrays
# to move all rows at once, and read the same places to move the gradient back.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `seen = x.positions < self.size` picks the rows that fit.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Interaction(layers.Interaction):
#     def to_grid(self, x):
#         seen = x.positions < self.size
#         grid = np.zeros_like(x.values, shape=(len(x), self.size, x.values.shape[1]))
#         grid[x.owners[seen], x.positions[seen]] = x.values[seen]
#         return grid
#
#     def from_grid(self, x, d_grid):
#         seen, d_x = x.positions < self.size, np.zeros_like(x.values)
#         d_x[seen] = d_grid[x.owners[seen], x.positions[seen]]
#         return x.like(d_x)
#
#     def forward(self, a, b):
#         A, B = self.to_grid(a), self.to_grid(b)
#         return (A @ B.mT)[..., None], (a, b, A, B)
#
#     def backward(self, saved, d_y):
#         a, b, A, B = saved
#         return self.from_grid(a, d_y[..., 0] @ B), self.from_grid(b, d_y[..., 0].mT @ A)
# ```
#
# </details>

# %% [markdown]
# ## Time it
#
# Time both passes, on sentences from the data. Run once first, since a first call pays for setting
# up, and keep the best of a few, since noise only ever adds. Keep the loop, too: it is the test of
# the fast version.

# %%
data = scratchqa.load_data("wikiqa" if REAL else "sample", "train")
vectors = load_vectors(data.vectors)
pairs = [(e.context[0], text) for e in data.examples for text in e.candidates][:64]
questions, answers = ([tokenize(text) for text in texts] for texts in zip(*pairs))


def batch(sentences):
    return Ragged.of([np.array([vectors.vector(word) for word in words]) for words in sentences])


def milliseconds(layer, *inputs):
    def both_passes():
        y, back = layer(*inputs)
        back(y)

    return 1000 * min(timeit(both_passes, number=1) for _ in range(4))


a, b = batch(questions), batch(answers)
agree = np.allclose(Loops(32)(a, b)[0], Interaction(32)(a, b)[0], atol=1e-4)
print("the same result:", agree)
sizes = [4, 16, 32, 64]
batches = [(batch(questions[:n]), batch(answers[:n])) for n in sizes]
kinds = {"loops": Loops(32), "products": Interaction(32)}
times = {name: [milliseconds(layer, *x) for x in batches] for name, layer in kinds.items()}
plots.curves(sizes, times, "pairs in the batch", "milliseconds")

# %% [markdown]
# Both times grow in step with the batch, and the loop's is many times the other's. Your version
# also runs in lesson 13's model:

# %%
warnings.filterwarnings("ignore", ".* turns that the model reads")  # as in lesson 13
settings = {"turns": 2, "pyramid_filters": 2, "epochs": 1}
chats, mine = "sgd-buses-small" if REAL else "sample-repairs", my_layers("mt-hcnn")
trained = scratchqa.train("mt-hcnn", chats, layers=mine, settings=settings, seed=SEED)
print(f"dev MAP after one epoch: {trained.best.dev:.2f}")

# %% [markdown]
# ## The classic mistake
#
# Models run in float32, which moves half as many bytes as float64. But NumPy promotes without a
# word: divide by an array of whole numbers, such as lengths, and everything after it is float64. A
# gradient check runs in float64, and cannot see this. Test the dtype itself.

# %%
careless = a.sum() / a.lengths[:, None]
careful = a.sum() / a.lengths[:, None].astype(a.values.dtype)
print(a.values.dtype, "becomes", careless.dtype, "or stays", careful.dtype)

# %% [markdown]
# ## Then, do less
#
# Once the time is in matrix products, only less arithmetic helps. A hand-written backward pass can
# use what you know: frozen word vectors need no gradient, and a word that occurs twice needs
# multiplying only once.

# %%
words = [word for sentence in questions + answers for word in sentence]
distinct = len(set(words)) / len(words)
print(f"{len(words)} words in the batch, of which {distinct:.0%} are distinct")

# %% [markdown]
# Fewer than half are distinct. The library keeps such tricks in **fused** layers, which do several
# layers' work in one. They are tested equal to the plain ones that they replace. A model uses one
# only if its word vectors are frozen, and if that would skip no layer of your own. The setting
# `"fused": False` turns them all off.

# %%
show_source("FusedConvBlock", folded="A fused convolution block")

# %% [markdown]
# ## Use every core
#
# A processor has several **cores**. NumPy hands a matrix product to a library called **BLAS**,
# which shares it among them. But everything else runs on one core, and in our models that is about
# half of a step.
#
# A **thread** is a line of work that can run beside others in one program. Python runs the code of
# one thread at a time, by a lock that is known as the **GIL**. NumPy releases that lock inside its
# loops, so other threads go on meanwhile. Threads therefore gain where the arrays are large, and
# not in a layer that loops in Python.
#
# Your layers are ready for threads, since they keep nothing about a call on `self`. One layer can
# serve both halves of a batch at once:

# %%
layer, halves = Interaction(32), (slice(0, 32), slice(32, 64))
parts = [(batch(questions[half]), batch(answers[half])) for half in halves]
with ThreadPoolExecutor(2) as pool:
    pictures = list(pool.map(lambda part: layer(*part)[0], parts))
parts_agree = np.allclose(np.concatenate(pictures), layer(a, b)[0], atol=1e-4)
print("two threads give the same result:", parts_agree)

# %% [markdown]
# The library does that with a whole network, yours too. It has a thread for each core that it may
# use, and holds BLAS to one core in each, so that they do not compete. If you start Python with
# `OPENBLAS_NUM_THREADS=1`, it has one thread, which suits several trainings at once.
#
# - **In prediction**, each thread takes the next whole batch. No backward pass will come, so each
#   layer's `saved` is dropped at once. A lone batch would leave the other cores idle, so it is left
#   to BLAS's own threads.
# - **In training**, a batch is cut into 1, 2, 4 or more parts. They go forward side by side, and
#   their scores are joined. The loss sees the whole batch. Its gradient is cut in the same places,
#   and the parts go backward side by side.
# - **In the optimiser's step**, each thread takes the next parameter.
#
# Three things in a network do change as it runs, and two threads must not change one at once. So
# each part has its own:
#
# | each part has its own | and afterwards |
# |---|---|
# | `.grad` of each parameter | they are added, by lesson 1's rule for a value that is used twice |
# | running averages of batch norm | their mean is kept, as in lesson 10 |
# | stream of random numbers, for dropout | it is dropped; the next step draws new streams |
#
# The gradients are added in the order of the parts, and not as the threads finish. Floats are
# rounded after each addition, so their sum depends on the order:

# %%
big, one = np.float32(1e8), np.float32(1)
by_order = float((big + one) - big), float((big - big) + one)
print(by_order)

# %% [markdown]
# The parts depend on the batch alone, and never on the number of cores. So a seed trains the same
# model on one thread as on many. The setting `part_words` is the fewest words in a part, and 0
# keeps a batch whole. Smaller parts keep more cores busy, but make more calls into NumPy. On a GPU,
# a batch always stays whole.

# %% [markdown]
# ## To the GPU
#
# A **GPU** does thousands of multiplications at once. CuPy has NumPy's functions, for arrays on a
# GPU. So a layer asks its input which module it belongs to, and the same lines run on either
# device. The example below is $y = \log(1 + e^x)$, whose slope is $1 - e^{-y}$. NumPy also hands
# most calls on to CuPy by itself, when it is given one of its arrays. That is why the solutions in
# these lessons write `np.zeros_like(x, shape=...)`: `np.zeros` is given no array, and always makes
# one on the CPU.


# %%
class Softplus(scratchqa.Layer):
    def forward(self, x):
        y = array_module(x).logaddexp(0, x)
        return y, y

    def backward(self, y, d_y):
        return d_y * -array_module(y).expm1(-y)


x = rng.normal(size=(3, 4))
try:
    x = scratchqa.backend.to_device(x, "cuda")
except scratchqa.InputError as error:
    print(f"Staying on the CPU. {error}")
report = check_gradients(Softplus(), x)
print(array_module(x).__name__, report)

# %% [markdown]
# Three things change there:
#
# - A call costs more still, so loops hurt more, and batches should be larger.
# - Python runs ahead of the GPU. `float(x)`, `if x > 0` and indexing by a mask of its values all
#   wait for it, so keep them out of a training step. A `Ragged`'s lengths and positions stay on the
#   CPU, so masks made from those are free. A timer must wait for it too.
# - NumPy and CuPy arrays do not mix. `layer.to("cuda")` moves the parameters, and
#   `scratchqa.train(..., device="cuda")` moves everything.

# %% [markdown]
# **Try it.** Time your LSTM from lesson 9 against the library's. Neither can do without its loop
# over time. What has the library taken out of that loop?
#
# <details><summary>Answer</summary>
#
# ```python
# kinds = [layers.LSTM, *(cls for cls in my_layers("xnet") if cls.__name__ == "LSTM")]
# zero = np.zeros((len(b), 64), np.float32)
# for kind in kinds:
#     print(f"{kind.__module__}: {milliseconds(kind(vectors.width, 64, rng), b, zero, zero):.1f} ms")
# ```
#
# All that does not need the step before: the product $xW$, and the gradients of $x$ and of all the
# weights. Each is one large product in place of one for every step. If only one line is printed,
# you have not saved an LSTM in this folder.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 19 turns to the first stage of the answering system: the search that finds a few passages
# among thousands, for a reranker to read.
#
# - Harris et al. (2020), *Array programming with NumPy*, arXiv:2006.10256.
