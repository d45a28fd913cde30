# %% [markdown]
# # 3. From XML to word vectors and ragged batches
#
# Layers take arrays, and questions are text of any length. How does one become the other, and how
# does a gradient find its way back to a word?
#
# You will write the embedding layer.

# %%
REAL = False  # True moves the lesson to TrecQA and pretrained word vectors
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scratchqa import Ragged, check_gradients, layers
from scratchqa.course import figures, show_source, your_turn
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## From a file to examples
#
# To pick the sentence that answers a question is called **answer selection**, and it is the
# reranker's job. TrecQA, the classic data set for it, comes as XML with tabs between its words.
# `load_data` turns every kind of file into the same record, an `Example`: a **context**, here the
# question; some **candidates**, here the possible answers; and for each a label of 1 if it is
# right.

# %%
xml = """<QApairs id='1'>
<question>
When\tdo\tyou\topen\t?
</question>
<positive>
We\topen\tat\tnine\t.
</positive>
<negative>
We\tdo\tn't\thire\ttandems\t.
</negative>
</QApairs>
"""
with TemporaryDirectory() as folder:
    Path(folder, "tiny.xml").write_text(xml)
    (example,) = scratchqa.load_data(Path(folder, "tiny.xml")).examples
print(example.context, example.candidates, example.labels, sep="\n")

# %% [markdown]
# ## From text to ids
#
# A **tokeniser** cuts a text into words, or **tokens**. That file was cut by other rules than what
# a user will type. The tokeniser must give both the same words, or the model would meet words in
# use that it never saw in training.

# %%
from_file, typed = tokenize(example.candidates[1]), tokenize("We don't hire tandems.")
print(from_file, typed, sep="\n")

# %% [markdown]
# A **vocabulary** gives each distinct word a number, its id.

# %%
sentences = [tokenize(text) for text in ["We open at nine.", "We hire bikes, we hire tandems."]]
vocabulary = {}
ids = [[vocabulary.setdefault(word, len(vocabulary)) for word in words] for words in sentences]
print(ids)

# %% [markdown]
# ## A batch without padding
#
# A **batch** is several examples that go through a network together. These two lists differ in
# length, so they make no matrix. The usual cure is to pad the short one, and to carry a mask that
# every layer must remember. We lay the sequences end to end instead, and keep their lengths. That
# is a `Ragged`.

# %%
batch = Ragged.of([np.array([1.0, 2.0]), np.array([]), np.array([3.0, 4.0, 5.0])])
print("values ", batch.values)
print("lengths", batch.lengths)
print("each   ", list(batch))
print("sum    ", batch.sum())  # one number for each sequence
print("spread ", batch.spread(np.array([10, 20, 30])))  # and back: one for each row
print("like   ", batch.like(-batch.values))  # other values, the same lengths

# %% [markdown]
# Three more things say where each row lies. For lengths (2, 0, 3):
#
# | attribute | has an entry for each | which is | here |
# |---|---|---|---|
# | `starts` | sequence | its first row | (0, 2, 2) |
# | `owners` | row | its sequence | (0, 0, 2, 2, 2) |
# | `positions` | row | its place in that sequence | (0, 1, 0, 1, 2) |
#
# `Ragged(values, lengths)` builds one directly. `sum` and `spread` give plain arrays. Arithmetic
# such as `2 * batch + batch` gives a `Ragged`, and so do layers that work row by row, such as
# `Linear`. For anything else, compute on its `.values`, and wrap the result with `.like`. Its
# gradient is a `Ragged` too. And `sum` and `spread` are each other's backward pass: every term of a
# sum gets the sum's gradient, and a repeated value gets the sum of its copies' gradients.
#
# ## From ids to vectors
#
# Ids are only names: word 7 is no nearer to word 8 than to word 80. An **embedding** is a table $T$
# with a row of $D$ numbers for each of $V$ words, and its forward pass looks the rows up:
#
# $$y_i = T_{\mathrm{ids}_i}.$$
#
# Take $D = 1$, ids $(2, 0, 2)$ and $\bar y = (1, 10, 100)$. Row 0 was read once and gets 10. Row 1
# was not read and gets 0. Row 2 was read twice, so it gets the sum, 101. In general
#
# $$\bar T_v = \sum_{i\,:\,\mathrm{ids}_i = v} \bar y_i.$$
#
# | array | shape |
# |---|---|
# | `ids` | (n,), whole numbers, with no gradient |
# | `y`, `d_y` | (n, D) |
# | `self.table.value`, `self.table.grad` | (V, D) |
#
# A table that is good already is often **frozen**: kept as it is while the rest learns. Then
# `self.table.trainable` is False, the table has no gradient, and backward has nothing to do.
#
# ## Your turn: the embedding


# %% tags=["exercise"]
@your_turn
class Embedding(layers.Embedding):
    def forward(self, ids):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError  # ids have no gradient, so return None


# %% [markdown]
# <details><summary>Hint</summary>
#
# Indexing with an array of ids picks those rows. For backward, a loop over `zip(ids, d_y)` is fine.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class Embedding(layers.Embedding):
#     def forward(self, ids):
#         return self.table.value[ids], ids
#
#     def backward(self, ids, d_y):
#         if self.table.trainable:
#             for row, d_row in zip(ids, d_y):
#                 self.table.grad[row] += d_row
# ```
#
# </details>

# %%
embedding = Embedding(np.zeros((3, 1)))
_, back = embedding(np.array([2, 0, 2]))
back(np.array([[1.0], [10.0], [100.0]]))
print(embedding.table.grad.ravel())  # as on paper

# %% [markdown]
# ## The classic mistake
#
# `grad[ids] += d_y` looks like that loop, but NumPy reads all the rows, adds, and then writes them
# all. Of a repeated id, only the last write survives. It is right on any sentence without a
# repeated word, so a casual test passes.


# %%
class LastOneWins(layers.Embedding):
    def backward(self, ids, d_y):
        self.table.grad[ids] += d_y


broken = LastOneWins(rng.normal(size=(len(vocabulary), 2)))
no_repeat, repeat = (check_gradients(broken, np.array(sentence)) for sentence in ids)
print(no_repeat, repeat, sep="\n")

# %% [markdown]
# The library's `add_rows` sums properly. It also notes which rows were touched, so that a training
# step need not visit the whole table.

# %%
show_source(layers.Embedding)

# %% [markdown]
# ## Vectors that mean something
#
# A few thousand questions cannot teach a table what words mean, so our models start from
# **pretrained** vectors, which were trained beforehand on far more text. In those, similar words
# point in similar directions.
#
# Similarity of direction is measured by the **cosine**,
# $u \cdot v / (\lVert u \rVert\,\lVert v \rVert)$, where $\lVert u \rVert$ is the length of $u$. It
# is 1 for the same direction, and 0 at a right angle. The picture holds the cosine of each pair of
# words, with those below zero left white.

# %% tags=["real"]
data = scratchqa.load_data("trecqa" if REAL else "sample", "dev")
vectors = load_vectors(data.vectors)
words = ["buy", "purchase", "price", "cost", "monday", "friday", "bicycle", "bike"]
sentence = words, np.array([vectors.vector(word) for word in words])
units = sentence[1] / np.linalg.norm(sentence[1], axis=1, keepdims=True)
figures.matrices({"cosines": units @ units.T}, words)

# %% [markdown]
# With pretrained vectors, each word's nearest is its partner: "buy" and "purchase", or "monday" and
# "friday". The sample needs no download and has random vectors. There a word resembles only itself,
# and the pale cells are chance.
#
# Last, here is what padding would have cost on this data.

# %%
lengths = np.array([len(tokenize(text)) for e in data.examples for text in e.candidates][:64])
wasted = 1 - lengths.mean() / lengths.max()
print(f"{wasted:.0%} of a padded batch of 64 sentences would be padding")

# %% [markdown]
# **Try it.** Write a question of your own, with a right and a wrong answer, as a CSV file with the
# columns `question`, `answer` and `label`. Read it with `scratchqa.load_data`. How many examples is
# that?
#
# <details><summary>Answer</summary>
#
# ```python
# rows = ["question,answer,label", "When do you open?,At nine.,1", "When do you open?,It is red.,0"]
# with TemporaryDirectory() as folder:
#     Path(folder, "mine.csv").write_text("\n".join(rows))
#     mine = scratchqa.load_data(Path(folder, "mine.csv")).examples
# print(mine)
# ```
#
# One. Rows with the same question become one example, with several candidates.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Both the full course and the short path go on with lesson 4, which trains a network on these
# vectors.
#
# - Mikolov et al. (2013), *Efficient estimation of word representations in vector space*,
#   arXiv:1301.3781, and Pennington, Socher and Manning (2014), *GloVe: global vectors for word
#   representation*. Two ways to pretrain such a table.
# - Wang, Smith and Mitamura (2007), *What is the Jeopardy model? A quasi-synchronous grammar for
#   QA*. The paper that made TrecQA.
