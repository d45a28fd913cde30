# %% [markdown]
# # 12. External attention and XNet
#
# Which sentence of an article sums it up? The title is a strong hint, and so are the captions. XNet
# lets each sentence consult such **side information**. But a model that is given the title need not
# use it. How would you find out?
#
# You will write external attention and part of XNet's backward pass, and put the model to that
# test.

# %%
REAL = False  # True moves the lesson to SciTLDR and pretrained word vectors
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
from dataclasses import replace
from itertools import combinations

import numpy as np

from scratchqa import Dataset, Example, Ragged, layers, plots
from scratchqa.course import my_layers, show_source, your_turn
from scratchqa.models.xnet.network import Network

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## The model
#
# XNet gives a score to each of a document's $n$ sentences.

# %%
plots.diagram("xnet")

# %% [markdown]
# Box by box:
#
# - **Convolutions and max pooling** from lesson 6 turn each sentence into one vector. The same
#   weights read the title and the captions.
# - **Two LSTMs** read those vectors, with a sentence where lesson 9 had a word. The first reads the
#   document from its end. Its final state starts the second, which reads from the start and gives
#   each sentence a state $h$. So even the first sentence's $h$ knows what follows.
# - **A linear layer** brings each side item $e$ to the width of $h$. An item may also be a vector
#   of numbers, such as a picture's features.
# - **`ExternalAttention`** gives each sentence a mix $h'$ of the items. You will write it.
# - **`Compare`** lays out $[h\,;\,h'\,;\,h - h'\,;\,h\,h']$.
# - **Dense layers** turn that, and some hand-crafted overlap features, into the log-odds that the
#   sentence belongs in the summary.

# %% [markdown]
# ## On paper
#
# A sentence's state is $h = (2, 0)$. The title is $e_1 = (1, 0)$ and a caption $e_2 = (0, 1)$. The
# dot products are $(2, 0)$, their softmax is $\alpha = (0.88, 0.12)$, and the sentence takes away
# $h' = 0.88\,e_1 + 0.12\,e_2$.
#
# This is lesson 11's alignment, with sentences for words and side items for the other sentence.
# Here we derive it with no matrix, for one pair of a sentence $t$ and an item $i$ at a time. That
# form needs no loop over documents.
#
# 1. $s_{ti} = h_t \cdot e_i$, one number.
# 2. $\alpha_t = \mathrm{softmax}(s_t)$, of shape (items,).
# 3. $h'_t = \sum_i \alpha_{ti}\,e_i$, of shape (D,).
#
# Backward undoes them, last to first:
#
# - Step 3. $\bar\alpha_{ti} = \bar h'_t \cdot e_i$, and $\bar e_i$ gains $\alpha_{ti}\,\bar h'_t$.
# - Step 2. $\bar s_{ti} = \alpha_{ti}\,(\bar\alpha_{ti} - \sum_k \bar\alpha_{tk}\,\alpha_{tk})$.
# - Step 1. $\bar h_t$ gains $\bar s_{ti}\,e_i$, and $\bar e_i$ gains $\bar s_{ti}\,h_t$.
#
# So an item gains twice from every sentence of its document. In the example, $\bar h' = (1, 0)$
# gives $\bar\alpha = (1, 0)$ and $\bar s = (0.1, -0.1)$. The title gains $0.88\,(1, 0)$ from step
# 3, and $0.1\,(2, 0)$ from step 1.
#
# ## Your turn: external attention
#
# `h` and `e` are `Ragged`, with one sequence for each document. A document may have no item, and
# then $h'$ is zero. Use this form, or lesson 11's matrices. As in lesson 5, subtract the largest
# score before `exp`.


# %% tags=["exercise"]
@your_turn
class ExternalAttention(layers.ExternalAttention):
    def forward(self, h, e):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError  # return d_h, d_e


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Loop over the sentences: row `t` of `h.values` has the items `e[h.owners[t]]`. Skip it if there
# are none.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `d_e = e.like(np.zeros_like(e.values))` has views for sequences, so `d_e[document][:] += ...` adds
# in place. `np.outer(alpha, d_row)` has a row for each item.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class ExternalAttention(layers.ExternalAttention):
#     def forward(self, h, e):
#         y, notes = np.zeros_like(h.values), []
#         for t, document in enumerate(h.owners):
#             if len(items := e[document]):
#                 s = items @ h.values[t]
#                 alpha = np.exp(s - s.max()) / np.exp(s - s.max()).sum()
#                 y[t] = alpha @ items
#                 notes.append((t, document, items, alpha))
#         return h.like(y), (h, e, notes)
#
#     def backward(self, saved, d_y):
#         h, e, notes = saved
#         d_h, d_e = np.zeros_like(h.values), e.like(np.zeros_like(e.values))
#         for t, document, items, alpha in notes:
#             d_alpha = items @ d_y.values[t]
#             d_s = alpha * (d_alpha - d_alpha @ alpha)
#             d_h[t] = d_s @ items
#             d_e[document][:] += np.outer(alpha, d_y.values[t]) + np.outer(d_s, h.values[t])
#         return h.like(d_h), d_e
# ```
#
# </details>

# %% [markdown]
# ## Your turn: the model's backward pass
#
# This is XNet's real forward pass. `self.document` and `self.extractor` are the two LSTMs,
# `self.side` the items' linear layers, and `self.combine` is `Compare`. `self.standardize` is a
# batch norm that brings the hand-crafted features to one size.

# %%
show_source(Network.forward)

# %% [markdown]
# Write backward from `d_combined` down to `d_x` and `d_side_texts`. Both `h` and `x` fork.
#
# An LSTM has three outputs, so its `back` takes a tuple of three gradients, and returns three. **An
# output that was not used has a gradient of zero.** `back.zero` has the shape of a state, and
# `0 * d_h` that of an LSTM's first output. `back.side` returns a tuple, whose first entry is that
# of `side_texts`.


# %% tags=["exercise"]
@your_turn
class DocumentNetwork(Network):
    def backward(self, back, d_scores):
        d_combined, d_features = back.join(back.head(d_scores))
        back.standardize(d_features)
        raise NotImplementedError  # find d_x and d_side_texts
        d_texts = Ragged.joined(d_x, d_side_texts).values
        back.encoder(back.drop(d_texts))


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# Of the extractor's outputs, only the first was used:
# `back.extractor((d_h, back.zero, back.zero))`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The extractor returns the gradients of `x`, `h_0` and `c_0`. The last two go into `back.document`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class DocumentNetwork(Network):
#     def backward(self, back, d_scores):
#         d_combined, d_features = back.join(back.head(d_scores))
#         back.standardize(d_features)
#         d_h_combined, d_attended = back.combine(d_combined)
#         d_h_attending, d_e = back.attention(d_attended)
#         d_h = d_h_combined + d_h_attending
#         d_side_texts = back.side(d_e)[0]
#         d_x_extractor, d_h_0, d_c_0 = back.extractor((d_h, back.zero, back.zero))
#         d_x_document, _, _ = back.document((0 * d_h, d_h_0, d_c_0))
#         d_x = d_x_extractor + d_x_document
#         d_texts = Ragged.joined(d_x, d_side_texts).values
#         back.encoder(back.drop(d_texts))
# ```
#
# </details>

# %%
show_source(Network.backward, folded="The library's own backward pass")

# %% [markdown]
# ## The classic mistake
#
# Give three different sentences one title, and nothing else.

# %%
h, title = Ragged(rng.normal(size=(3, 2)), [3]), Ragged(np.array([[1.0, 2.0]]), [1])
attended, _ = ExternalAttention()(h, title)
print(attended.values)

# %% [markdown]
# A softmax over one item is 1, so all get the same $h'$. Now let the score be linear,
# $w \cdot h_t + v \cdot h'_t$. The title adds the same number to every sentence, and **cannot
# change their order**. Every gradient is right, and the model ignores its title.
#
# The cure is to let the two interact. XNet's `Compare` adds the product $h_t\,h'_t$, entry by
# entry, whose backward pass gives each factor the gradient times the other.
#
# ## Does it really use the title?
#
# A score on real articles cannot tell, since position and style earn much of it. So make documents
# in which only the title says which of three sentences is right. Then test again with each title
# swapped for another document's.


# %%
def puzzles(triples):
    examples = []
    for n, right in rng.permutation([*np.ndindex(len(triples), 3)]):
        topic, topics = triples[n, right], rng.permutation(triples[n])
        examples.append(Example(f"About {topic}", [f"New {t}" for t in topics], topics == topic))
    return Dataset("puzzles", examples, vectors="random")


parts = "brakes chains lights saddles tyres bells pedals pumps locks racks forks gears seats bags"
triples = rng.permutation([*combinations(parts.split(), 3)])
train, dev, test = map(puzzles, np.split(triples, [230, 264]))  # no document is in two of them
donors = zip(test.examples, test.examples[1:])
swapped = replace(test, examples=[replace(e, context=donor.context) for e, donor in donors])
small = {"windows": 1, "filters": 32, "width": 32, "dropout": 0, "vector_dropout": 0}
small |= {"overlap": False, "cues": False, "learning_rate": 0.01, "epochs": 8, "patience": 8}

p_at_1 = {}
for combine in ("linear", "interact"):
    settings = small | {"combine": combine}
    model = scratchqa.train("xnet", train, dev=dev, settings=settings, seed=SEED)
    own, other = (scratchqa.evaluate(model, d).metrics["model"]["P@1"] for d in (test, swapped))
    p_at_1[combine] = own, other
    print(f"{combine:9} own title: {own:.2f}   another's: {other:.2f}")

# %% [markdown]
# Chance is one in three. The linear model stays there. The other is right nearly always, and falls
# to chance with the wrong title: it does use it.
#
# ## On articles
#
# Train on your layers. **ROUGE-1** measures the words that the chosen sentence shares with a
# written summary, ROUGE-2 the pairs of neighbouring words, and ROUGE-L the longest run of words in
# the same order, with gaps allowed. The table's last row, the **oracle**, reads that summary, so it
# shows the most that picking a sentence can earn.

# %% tags=["real"]
name = "scitldr" if REAL else "sample-documents"
settings = {"epochs": 3} if REAL else {"batch_size": 4}
trained = scratchqa.train(
    "xnet", name, layers=my_layers("xnet"), settings=settings, seed=SEED, progress=REAL
)
result = scratchqa.evaluate(trained, name)
result

# %% [markdown]
# The row to beat is `title overlap`, which picks the sentence that shares most words with the
# title. On SciTLDR's abstracts the model is a little ahead of it, after only three epochs. On the
# sample it does not, and may tie with it exactly: a few dozen articles teach it little but to
# follow its overlap features, so the two pick much the same sentences.

# %%
articles = scratchqa.load_data(name, "dev")
plots.explain(trained, articles.examples[0])

# %% [markdown]
# Each bar is one sentence's probability, and the longest would be the summary. The grid beside them
# has a column for each side item, and shows how each sentence shares its attention among them. A
# row adds up to 1, so with a title alone, the one column is all dark.

# %% [markdown]
# **Try it.** Swap the titles of these articles too. How much of the score is lost?
#
# <details><summary>Answer</summary>
#
# ```python
# donors = articles.examples[1:] + articles.examples[:1]
# others = [replace(e, context=d.context) for e, d in zip(articles.examples, donors)]
# both = articles, replace(articles, examples=others)
# rouge = [scratchqa.evaluate(trained, d).metrics["model"]["ROUGE-1"] for d in both]
# print(f"own titles: {rouge[0]:.3f}   another's: {rouge[1]:.3f}")
# ```
#
# Much of the score remains, since position and style need no title. What is lost need not be the
# attention's doing, because the overlap features read the title too. Train with `"overlap": False`
# and `"cues": False` to tell the two apart.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 13 matches a reply against a whole conversation.
#
# - Narayan et al. (2018), *Document modeling with external attention for sentence extraction*. The
#   paper of XNet.
# - Lin (2004), *ROUGE: a package for automatic evaluation of summaries*.
