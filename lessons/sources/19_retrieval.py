# %% [markdown]
# # 19. Retrieval: finding the passage
#
# A transformer can read a question with one passage. But your documents hold ten thousand passages,
# and to read each would take minutes. How do you find the ten that are worth reading, in a few
# milliseconds?
#
# That is **retrieval**, the first stage of the system. You will write two ways to do it, one by
# words and one by vectors, and the measure that tells which is better.

# %%
REAL = False  # True moves the lesson to SciFact and a pretrained retriever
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

from scratchqa import check_gradients, losses, metrics, plots
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.data import Collection
from scratchqa.functions import scatter_sum
from scratchqa.models.retriever.network import Network
from scratchqa.text import search_terms

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## By words: BM25
#
# Ask "Is the Heron bicycle red?" of three passages:
#
# | passage | its terms | length |
# |---|---|---|
# | A | heron, bicycle | 2 |
# | B | red, red, red, bicycle | 4 |
# | C | red, bicycle, bell | 3 |
#
# A **term** is a word without its ending, so that "bells" matches "bell". Words such as "is" and
# "the" are dropped. B shares the most words with the question, four if you count repeats, and yet A
# is the one to read. **BM25** is a count of shared terms with three corrections.
#
# **A rare term says more.** If $n$ of the $N$ passages have a term, its **inverse document
# frequency** is
#
# $$\mathrm{idf} = \log\left(1 + \frac{N - n + 0.5}{n + 0.5}\right).$$
#
# With the natural log, that is 0.98 for "heron", 0.47 for "red", and only 0.13 for "bicycle", which
# every passage has.
#
# **Repeats add less and less.** A term that occurs $f$ times counts as $f\,(k_1 + 1) / (f + K)$.
# Here $k_1 = 1.2$ is a fixed setting, and for a passage of the usual length, $K$ is the same. That
# is 1 for one occurrence, 1.38 for two, and never above 2.2.
#
# **A long passage has more terms by chance.** So $K$ grows with its length $\ell$, against the mean
# length $m$ of all passages. A second setting, $b = 0.75$, says how much:
#
# $$K = k_1 \left(1 - b + b\,\frac{\ell}{m}\right), \qquad \text{score} = \sum_{\text{terms of the question}} \mathrm{idf}\;\frac{f\,(k_1 + 1)}{f + K}.$$
#
# Here $m = 3$. For A, $K = 1.2 \times (0.25 + 0.5) = 0.9$, so each of its terms counts as
# $2.2 / 1.9 = 1.16$. Its score is $(0.98 + 0.13) \times 1.16 = 1.29$. B gets 0.81, and C gets 0.60.
#
# ## Your turn: BM25
#
# `question` is a set of terms. `counts` is one passage's `Counter`: `counts[term]` is $f$, which is
# 0 for a term that the passage lacks, and `counts.total()` is $\ell$. `idf` is a dict of the terms
# that are in some passage. A question may have others.


# %% tags=["exercise"]
@your_turn
def bm25(question, counts, idf, mean_length, k1=1.2, b=0.75):
    """One passage's score."""
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Compute $K$ once. Then sum over the terms of the question that are `in counts`: the others add
# nothing.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def bm25(question, counts, idf, mean_length, k1=1.2, b=0.75):
#     """One passage's score."""
#     K = k1 * (1 - b + b * counts.total() / mean_length)
#     return sum(idf[t] * counts[t] * (k1 + 1) / (counts[t] + K) for t in question if t in counts)
# ```
#
# </details>


# %%
def by_words(questions, passages):
    """Every passage's score for every question: (questions, passages)."""
    bags = [Counter(search_terms(passage)) for passage in passages]
    having = Counter(term for bag in bags for term in bag)
    idf = {term: np.log(1 + (len(bags) - n + 0.5) / (n + 0.5)) for term, n in having.items()}
    mean_length = np.mean([bag.total() for bag in bags])
    asked = [set(search_terms(question)) for question in questions]
    return np.array([[bm25(terms, bag, idf, mean_length) for bag in bags] for terms in asked])


three = ["Heron bicycle", "red red red bicycle", "red bicycle bell"]
on_paper = by_words(["Is the Heron bicycle red?"], three)
print(on_paper.round(2))

# %% [markdown]
# A search engine does not loop over all passages. For each term it keeps a list of the passages
# that have it, an **inverted index**, and reads only the lists of the question's terms.
#
# ## How good is a search?
#
# Someone must first say which passages are **relevant** to each question. A set of passages, with
# questions that are labelled so, is a **collection**.
#
# **Recall at $k$**, or R@$k$, is the share of the relevant passages that are among the first $k$
# found. It is the figure that matters most here: a passage that this stage misses, no later stage
# ever sees.
#
# Recall does not care about the order within those $k$. **nDCG** does. Each passage has a
# **grade**: 0 if it is not relevant, 1 if it is, and more if it is better still. A grade at rank
# $r$, counted from 1, is divided by $\log_2(r + 1)$. The sum over the first $k$ ranks is the
# **discounted cumulative gain**, or DCG. To **normalise** it, divide by the DCG of the best
# possible order.
#
# | rank $r$ | 1 | 2 | 3 | DCG |
# |---|---|---|---|---|
# | $1 / \log_2(r + 1)$ | 1 | 0.63 | 0.5 | |
# | the grades, as found | 0 | 2 | 1 | $1.26 + 0.5 = 1.76$ |
# | in the best order | 2 | 1 | 0 | $2 + 0.63 = 2.63$ |
#
# So nDCG@3 is $1.76 / 2.63 = 0.67$.
#
# ## Your turn: nDCG
#
# `scores` and `grades` are arrays, with an entry for each passage. The highest score has rank 1.
# You may assume that some grade is above 0, and ignore ties. There may be fewer than `k` passages.


# %% tags=["exercise"]
@your_turn
def ndcg_at(scores, grades, k):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# `grades[np.argsort(-scores)][:k]` are the grades as found. The best order is that of the grades
# themselves. It is chosen from all the passages, and not only from those that were found.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def ndcg_at(scores, grades, k):
#     found, best = grades[np.argsort(-scores)][:k], grades[np.argsort(-grades)][:k]
#     discounts = 1 / np.log2(np.arange(len(found)) + 2)
#     return (found @ discounts) / (best @ discounts)
# ```
#
# </details>

# %% [markdown]
# ## By vectors: a bi-encoder
#
# To BM25, "How heavy is it?" and "It weighs 9 kilograms" have nothing in common. A network could
# learn that they do. But lesson 15's transformer is a **cross-encoder**: it reads the two texts
# together, so it must run again for every pair.
#
# A **bi-encoder** reads each text alone. `self.bert` is lesson 15's embeddings and blocks, which
# give a row for each token. Those rows are **pooled** into their mean, and that is scaled to a
# length of 1.

# %%
show_source(Network.forward)

# %% [markdown]
# The score of a pair is the dot product of the two vectors. For vectors of length 1, that is the
# **cosine** of the angle between them, from $-1$ to 1. The passages' vectors are computed once, and
# kept. A question then costs one pass through the network, and one matrix product.
#
# ## The contrastive loss
#
# Training must draw a question's vector towards its own passage, and push it away from wrong ones,
# the **negatives**. A batch supplies those at no cost: one question's passage is a negative for the
# others. These are **in-batch negatives**.
#
# Take one question $q$. Its score with passage $p_k$ is $s_k = c\; q \cdot p_k$, where the
# **scale** $c$ is a fixed number such as 20. A softmax turns the scores into probabilities $P_k$,
# and the loss is minus the log of the right passage's. If that is passage $j$:
#
# $$L = -\log P_j = -s_j + \log \sum_k e^{s_k}.$$
#
# This is the **cross-entropy** of a choice among several. The slope of $\log \sum_k e^{s_k}$ by
# $s_k$ is $e^{s_k}$ over the sum, which is $P_k$. The term $-s_j$ adds $-1$ for the right passage
# alone. So, with $t_k = 1$ for that one and 0 for the others,
#
# $$\bar s_k = P_k - t_k.$$
#
# Say that the scores are $(2, 1, -1)$, and the first is right. Then $P = (0.71, 0.26, 0.04)$ and
# $L = 0.35$, and $\bar s = (-0.29, 0.26, 0.04)$. The negative that is nearly as good as the right
# passage takes most of the push, and the easy one teaches little. That is why training often adds
# **hard negatives**: wrong passages that BM25 ranks high.
#
# In a batch, each of the $R$ right pairs has one such row of scores, and the loss is their mean.
# Let `asker` hold the number of each row's question, and $Q$ those questions' vectors. $D$ has the
# passages' vectors, and $T$ the 1s of the right passages. The scores are a matrix product, as in
# lesson 1's linear layer:
#
# | forward | shape | backward, read from the bottom up |
# |---|---|---|
# | $Q$ = `questions[asker]` | (R, width) | a question gets the sum of its rows of $\bar Q$ |
# | $S = c\,Q D^\top$ | (R, passages) | $\bar Q = c\,\bar S D$ and $\bar D = c\,\bar S^\top Q$ |
# | $L$ = the mean of $-\log P_j$ | one number | $\bar S = \bar L\,(P - T) / R$ |
#
# A question may have several right passages. Each then gets a row of its own, and in that row the
# other right ones are left out. As with lesson 15's mask, their scores are set to $-\infty$.
#
# ## Your turn: the contrastive loss
#
# `right[i, j]` is 1 if passage `j` answers question `i`. `self.rows(right)` is written for you. For
# each row it gives the number of its question, its row of $T$, and which passages are `allowed` to
# compete. $c$ is `self.scale`.
#
# - A large score must not overflow. Subtract each row's maximum first, which changes no
#   probability. Then compute $\log P_k = s_k - \log \sum e^s$, since $P_k$ itself can round to 0.
# - $0 \times -\infty$ is NaN. So do not multiply $\log P$ by $T$, but pick its right entries, as in
#   `log_p[truth]`.
# - `scatter_sum(rows, asker, count)` adds up the rows of each of `count` questions, as you did for
#   lesson 3's embedding.
# - Backward gets $\bar L$ as `d_loss`. It returns a gradient for each of the three inputs, and that
#   of `right` is `None`.


# %% tags=["exercise"]
@your_turn
class ContrastiveLoss(losses.ContrastiveLoss):
    def rows(self, right):
        """For each of the R right pairs: asker is (R,), and the others are (R, passages)."""
        asker, own = np.nonzero(right)
        truth = own[:, None] == np.arange(right.shape[1], like=right)
        return asker, truth, truth | (right[asker] == 0)

    def forward(self, questions, passages, right):
        asker, truth, allowed = self.rows(right)
        raise NotImplementedError  # return the loss, and what backward will need

    def backward(self, saved, d_loss):
        raise NotImplementedError  # return d_questions, d_passages, None


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `s = np.where(allowed, self.scale * q @ passages.T, -np.inf)`. Then take the maximum and the sum
# along `axis=1`, with `keepdims=True`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Save $P - T$, which is `np.exp(log_p) - truth`. Backward also needs `q`, `passages`, `asker` and
# the number of questions.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class ContrastiveLoss(losses.ContrastiveLoss):
#     def rows(self, right):
#         """For each of the R right pairs: asker is (R,), and the others are (R, passages)."""
#         asker, own = np.nonzero(right)
#         truth = own[:, None] == np.arange(right.shape[1], like=right)
#         return asker, truth, truth | (right[asker] == 0)
#
#     def forward(self, questions, passages, right):
#         asker, truth, allowed = self.rows(right)
#         q = questions[asker]
#         s = np.where(allowed, self.scale * q @ passages.T, -np.inf)
#         s = s - s.max(axis=1, keepdims=True)
#         log_p = s - np.log(np.exp(s).sum(axis=1, keepdims=True))
#         return -log_p[truth].mean(), (np.exp(log_p) - truth, q, passages, asker, len(questions))
#
#     def backward(self, saved, d_loss):
#         error, q, passages, asker, count = saved
#         d_s = d_loss * error / len(q)
#         d_q = self.scale * d_s @ passages
#         return scatter_sum(d_q, asker, count), self.scale * d_s.T @ q, None
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake: a negative that is right
#
# Most code takes it that question `i` goes with passage `i`, and with no other. But two questions
# of a batch may be about the same passage. Here are three questions with perfect vectors, of which
# the first two share their passage.

# %%
vectors = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])  # of the questions, and of their passages
diagonal, true = np.eye(3, dtype=int), np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
naive, careful = (ContrastiveLoss()(vectors, vectors, right)[0] for right in (diagonal, true))
print(f"the loss with the diagonal as labels: {naive:.3f}; with the true labels: {careful:.3f}")
report = check_gradients(ContrastiveLoss(), *rng.normal(0, 0.3, size=(2, 3, 2)), diagonal)
print(report)

# %% [markdown]
# Each of the two is asked to prefer its passage to a copy of it, and cannot get above a probability
# of a half. Where the copy is only a near copy, the gradient pushes the question away from a right
# answer. The checker passes it, since the gradient is true to the loss. The fault is in the labels,
# and such a passage is a **false negative**.
#
# ## Train it
#
# The sample is a model-written catalogue of bicycles, with questions on each page. SciFact (Wadden
# et al. 2020) has scientific claims, each with the abstracts that bear on it. To save time we keep
# only the passages that some question needs. Every fifth question is held out from training.
#
# On the sample, the network starts from random weights. With `REAL = True` it starts from a
# **checkpoint**: the weights of a network of the same design that others have trained. This one,
# `all-MiniLM-L6-v2`, was trained with the contrastive loss on a billion pairs of texts, scientific
# abstracts among them. Its weights fit your layers, since those compute the same functions. To go
# on training from a checkpoint is to **fine-tune** it.

# %% tags=["real"]
data = scratchqa.load_data("scifact" if REAL else "sample-collection", "train")
ids = sorted({id for query in data.examples for id in query.relevant})
held_out = data.examples[::5]
kept = [query for query in data.examples if query not in held_out]
needed = {id: data.passages[id] for id in ids}
train = Collection(data.name, kept, passages=needed)
dev = Collection(data.name, held_out, passages=needed)
passages, questions = list(needed.values()), [query.text for query in held_out]
grades = np.array([[query.relevant.get(id, 0) for id in ids] for query in held_out])
print(f"{len(passages)} passages, {len(train.examples)} questions, and {len(held_out)} held out")

# %%
import warnings

warnings.filterwarnings("ignore", ".* cut to ")  # a long abstract is cut to the network's length
settings = {"negatives": 0} | ({} if REAL else {"preset": "tiny", "epochs": 30, "patience": 30})
mine = my_layers("retriever", settings=settings)
trained = scratchqa.train(
    "retriever", train, dev=dev.sample(20), layers=mine, settings=settings, seed=SEED
)


def by_vectors(questions, passages):
    return trained.embed(questions, questions=True) @ trained.embed(passages).T


# %% [markdown]
# Here is one batch as the loss sees it: the cosines of six held-out questions with their six
# passages.

# %% tags=["real"]
question_of = {passages[row.argmax()]: question for question, row in zip(questions, grades)}
six_passages, six_questions = list(question_of)[:6], list(question_of.values())[:6]
cosines = by_vectors(six_questions, six_passages)
figures.grid(cosines, six_questions, six_passages, "cosine")

# %% [markdown]
# The right pairs lie on the diagonal, and training has made it stand out.
#
# ## Words, vectors, or both?
#
# The two searches make different mistakes, so the answering system **fuses** them. Their scores are
# of different sizes. So for each question, each is first scaled to run from 0 to 1, and then the
# two are averaged.


# %% tags=["real"]
def from_0_to_1(scores):
    return (scores - scores.min(axis=1, keepdims=True)) / np.ptp(scores, axis=1, keepdims=True)


searches = {"BM25": by_words(questions, passages), "bi-encoder": by_vectors(questions, passages)}
searches["fused"] = sum(map(from_0_to_1, searches.values())) / 2
ndcg, recall, ks = {}, {}, range(1, 11)
for name, scores in searches.items():
    pairs = list(zip(scores, grades))
    ndcg[name] = np.mean([ndcg_at(s, g, 10) for s, g in pairs])
    recall[name] = [np.mean([metrics.recall_at(s, g > 0, k) for s, g in pairs]) for k in ks]
    print(f"{name:12} nDCG@10 {ndcg[name]:.3f}")
plots.curves(ks, recall, "k, the passages that are kept", "recall at k")

# %% [markdown]
# On the sample, BM25 cannot be beaten: each question names its bicycle, and that name is in one
# passage. The bi-encoder had to learn each name, and it comes close. On SciFact, where a claim
# often lacks its abstract's very words, the bi-encoder beats BM25, and the fused search has the
# best nDCG. Many of these abstracts were also right for a training question, which flatters the
# bi-encoder. With so few questions, differences of 0.02 could be luck.
#
# Every curve rises with $k$. So the system keeps ten passages, and lets a slower and better model,
# a cross-encoder, choose among those. That model is the **reranker**.

# %% [markdown]
# **Try it.** The held-out questions were new, but their passages were not. What happens with
# passages that the bi-encoder has never seen? The sample's dev split has eight other bicycles.
#
# <details><summary>Answer</summary>
#
# ```python
# new = scratchqa.load_data("sample-collection", "dev")
# texts, asked = list(new.passages.values()), [query.text for query in new.examples]
# wanted = np.array([[id in query.relevant for id in new.passages] for query in new.examples])
# first = {}
# for search in (by_words, by_vectors):
#     first[search.__name__] = np.mean(search(asked, texts).argmax(axis=1) == wanted.argmax(axis=1))
#     print(f"{search.__name__}: the right passage comes first for {first[search.__name__]:.0%}")
# ```
#
# BM25 needs no training, and gets them all. The tiny bi-encoder has no vector for a name that it
# never met, and is near chance, which is 1 in 8. A pretrained one spells a new name in pieces, and
# can tell eight apart. Among thousands of passages, rare names and numbers remain its weak point,
# and that is the reason to keep BM25 beside it.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 20 finds the answer inside the passage.
#
# - Robertson and Zaragoza (2009), *The probabilistic relevance framework: BM25 and beyond*.
# - Reimers and Gurevych (2019), *Sentence-BERT: sentence embeddings using Siamese BERT-networks*,
#   arXiv:1908.10084.
# - Karpukhin et al. (2020), *Dense passage retrieval for open-domain question answering*,
#   arXiv:2004.04906.
