# %% [markdown]
# # 20. Reading: finding the answer in the passage
#
# The search has found the right passage. But whoever asks "When is the exam?" wants "3 November",
# and not a paragraph. Which of its words are the answer, and what if none of them is?
#
# That is **reading**, the last stage of the system. You will write how an answer is judged, the
# loss that trains a reader, and the choice of its answer.

# %%
REAL = False  # True moves the lesson to SQuAD and pretrained networks
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import re
from collections import Counter

import numpy as np

from scratchqa import losses, plots
from scratchqa.course import figures, my_layers, show_source, your_turn
from scratchqa.models.reader.network import Network
from scratchqa.text import answer_f1, answer_words

# %% [markdown]
# ## An answer is a span
#
# A **span** is a run of the passage's own text. The data gives it in characters, and a network sees
# tokens. So a tokeniser keeps each token's **offsets**: the characters at which it starts and ends.
# This one cuts at words and signs.


# %%
def offsets_of(text):
    return [match.span() for match in re.finditer(r"\w+|[^\w\s]", text)]


passage = "It costs £1,250 in York."
offsets = offsets_of(passage)
tokens = [passage[start:end].lower() for start, end in offsets]
print(*zip(tokens, offsets))

first, last = 2, 5  # the answer's first and last token
joined, cut_out = " ".join(tokens[first : last + 1]), passage[offsets[first][0] : offsets[last][1]]
print(f"the tokens, joined: {joined}\ncut out by offsets: {cut_out}")

# %% [markdown]
# Tokens have lost their capitals and their spaces, so never build an answer from them. Cut it out
# of the passage. Then it is the document's own text, letter for letter, and the user can be shown
# where it stands.
#
# ## How good is an answer?
#
# **Exact match** asks whether the answer is the right one, once capitals, punctuation and "a", "an"
# and "the" are dropped. That is harsh, since "on 3 November" is then simply wrong. So we also count
# the words that the two share.
#
# Say that the right answer is "3 November", and the reader finds "on 3 November, upstairs". They
# share 2 words.
#
# - The **precision** is the share of the found words that are right: $2/4$.
# - The **recall** is the share of the right words that were found: $2/2$.
# - **F1** is $2PR / (P + R)$ of those two, here 0.67. It is high only if both are.
#
# The fractions cancel, so F1 is twice the shared words over the words of both:
# $2 \times 2 / (4 + 2)$. A word that is twice in one answer and once in the other is shared once.
#
# ## Your turn: F1
#
# Both arguments are lists of words. An empty list means "there is no answer". If both are empty,
# that is right, and earns 1.


# %% tags=["exercise"]
@your_turn
def word_f1(found, right):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# `Counter(a) & Counter(b)` keeps the smaller count of each word, and `.total()` adds up the counts.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def word_f1(found, right):
#     if not found and not right:
#         return 1.0
#     shared = (Counter(found) & Counter(right)).total()
#     return 2 * shared / (len(found) + len(right))
# ```
#
# </details>

# %%
tries = ["3 november.", "on 3 November, upstairs", "14 September"]
f1s = [word_f1(answer_words(answer), answer_words("3 November")) for answer in tries]
print(dict(zip(tries, np.round(f1s, 2).tolist())))

# %% [markdown]
# Where a question has several right answers, `answer_f1` takes the best of them.
#
# ## Two numbers for each token
#
# A passage of 200 tokens has 20,000 spans, which is too many to score one by one. But a span is
# only a start and an end. So the reader is lesson 15's transformer, which reads the question and
# the passage together, with one linear layer on top. That gives each token two logits: one for "the
# answer starts here", and one for "it ends here".

# %%
show_source(Network.forward)

# %% [markdown]
# ## The span loss
#
# To find the start is to choose one of the sequence's tokens. So it has lesson 19's cross-entropy:
# take the softmax $P$ of the start logits **down the tokens**, and pay $-\log P$ of the true start.
# The gradient is again $P - T$, where $T$ has a 1 at the true token. The end has the same, and the
# loss is the mean of the two.
#
# Here are three tokens, of which the first two are the answer.
#
# | token | start logit | $P$ | $T$ | end logit | $P$ | $T$ |
# |---|---|---|---|---|---|---|
# | "3" | 2 | 0.787 | 1 | 0 | 0.212 | 0 |
# | "November" | 0 | 0.107 | 0 | 1 | 0.576 | 1 |
# | "upstairs" | 0 | 0.107 | 0 | 0 | 0.212 | 0 |
#
# The loss is $(-\log 0.787 - \log 0.576) / 2 = 0.40$. A batch of $B$ sequences makes $2B$ choices,
# each among its own sequence's tokens. So
#
# $$L = -\frac{1}{2B} \sum T \log P, \qquad \overline{\text{logits}} = \bar L\,\frac{P - T}{2B},$$
#
# where the sum is over all tokens and both columns.
#
# ## Your turn: the span loss
#
# `logits` is a plain array of shape (tokens, 2), with the sequences end to end. `labels` is lesson
# 3's `Ragged`, and holds $T$ in the same shape. `len(labels)` is $B$. A loop over
# `labels.like(logits)` gives each sequence's logits in turn.
#
# The tokens compete, and the two columns do not, so the softmax runs along `axis=0`. As in lesson
# 19, subtract the maximum first, and compute $\log P$ without $P$. Backward returns `None` for the
# labels.


# %% tags=["exercise"]
@your_turn
class SpanLoss(losses.SpanLoss):
    def log_softmax(self, logits):
        """log P for one sequence. Both have the shape (tokens, 2)."""
        raise NotImplementedError

    def forward(self, logits, labels):
        log_p = np.concatenate([self.log_softmax(own) for own in labels.like(logits)])
        truth = labels.values.astype(logits.dtype)
        raise NotImplementedError  # return the loss, and what backward will need

    def backward(self, saved, d_loss):
        raise NotImplementedError  # return d_logits, None


# %% [markdown]
# <details><summary>Hint</summary>
#
# The loss is `-(truth * log_p).sum()`, divided by the number of choices. Forward can save the whole
# of $(P - T) / 2B$.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class SpanLoss(losses.SpanLoss):
#     def log_softmax(self, logits):
#         """log P for one sequence. Both have the shape (tokens, 2)."""
#         shifted = logits - logits.max(axis=0)
#         return shifted - np.log(np.exp(shifted).sum(axis=0))
#
#     def forward(self, logits, labels):
#         log_p = np.concatenate([self.log_softmax(own) for own in labels.like(logits)])
#         truth = labels.values.astype(logits.dtype)
#         choices = 2 * len(labels)
#         return -(truth * log_p).sum() / choices, (np.exp(log_p) - truth) / choices
#
#     def backward(self, slope, d_loss):
#         return d_loss * slope, None
# ```
#
# </details>

# %% [markdown]
# ## The classic mistake: the best start, and the best end
#
# Training treats the start and the end apart, so it is tempting to choose them apart. But this
# passage has two dates, and the reader is torn between them.

# %%
words = ["from", "14", "September", "to", "3", "November"]
starts, ends = np.array([0, 3, 0, 0, 4, 0.0]), np.array([0, 0, 4, 0, 1, 3.5])
apart = words[starts.argmax() : ends.argmax() + 1]
print("the best start:", words[starts.argmax()], "  the best end:", words[ends.argmax()])
print("the answer:", apart)

# %% [markdown]
# The end comes before the start, and the answer is empty. The two must be chosen together.
#
# A span's probability is that of its start times that of its end. The log of that product is the
# start logit plus the end logit, less a number that is the same for every span. So the **score** of
# the span from token $i$ to token $j$ is $\text{starts}_i + \text{ends}_j$. We allow only
# $i \le j$. We also allow at most `longest` tokens, or a span could run from the start of one date
# to the end of another. Here are the allowed scores for `longest = 3`.

# %%
lengths = np.arange(6) - np.arange(6)[:, None] + 1
allowed = np.where((lengths >= 1) & (lengths <= 3), starts[:, None] + ends, np.nan)
figures.grid(allowed, words, words, "score of the span from the row's word to the column's")

# %% [markdown]
# ## Your turn: the best span
#
# Return `(i, j)`. Token `j` is the answer's last, so the span has `j - i + 1` tokens. Loops are
# fine.


# %% tags=["exercise"]
@your_turn
def best_span(starts, ends, longest):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# List every allowed `(i, j)`, and give `max` a `key`. For a given `i`, `j` runs up to
# `i + longest - 1`, or to the last token.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def best_span(starts, ends, longest):
#     n = len(starts)
#     spans = [(i, j) for i in range(n) for j in range(i, min(i + longest, n))]
#     return max(spans, key=lambda span: starts[span[0]] + ends[span[1]])
# ```
#
# </details>

# %%
i, j = best_span(starts, ends, 3)
print(words[i : j + 1])

# %% [markdown]
# ## Train it
#
# The sample asks about a model-written catalogue of bicycles. In SQuAD (Rajpurkar et al. 2016),
# people wrote questions on paragraphs of Wikipedia, and marked the answers. There we fine-tune a
# small checkpoint, the reranker of `scratchqa ask`, on 2,000 of them. It was trained to rank web
# passages, and has never marked a span.

# %% tags=["real"]
name = "squad" if REAL else "sample-reading"
train, dev = (scratchqa.load_data(name, split) for split in ("train", "dev"))
train, dev = train.sample(2_000), dev.sample(200)
settings = {} if REAL else {"preset": "tiny"}
mine = my_layers("reader", settings=settings)
trained = scratchqa.train("reader", train, dev=dev, layers=mine, settings=settings, seed=SEED)
result = scratchqa.evaluate(trained, dev)
result

# %% [markdown]
# The reader is far ahead of both baselines: the whole sentence that shares the most terms with the
# question, and never answering. The sample is easy, since its pages come from a few templates. The
# picture has the two softmaxes for one question: the start's in blue, and the end's in stripes.

# %% tags=["real"]
plots.explain(trained, dev.examples[0])

# %% [markdown]
# ## Long passages: windows
#
# A transformer has positions for only so many tokens. To cut a passage short would lose every
# answer past the cut. So it is read in **windows**, each with the question in front, and the best
# span of any window wins.
#
# But an answer that lies across the end of a window is whole in neither. So neighbouring windows
# **overlap**. Count how many of the training answers are whole in no window, with windows of only
# 16 tokens.


# %% tags=["real"]
def is_whole(example, size, overlap):
    offsets, end = offsets_of(example.passage), example.start + len(example.answers[0])
    windows = (offsets[n : n + size] for n in range(0, len(offsets), size - overlap))
    return any(window[0][0] <= example.start and end <= window[-1][1] for window in windows)


answered = [example for example in train.examples if example.answers]
lost = [np.mean([not is_whole(e, 16, overlap) for e in answered]) for overlap in range(9)]
plots.curves(
    range(9), {"whole in no window": lost}, "tokens that two windows share", "share of answers"
)

# %% [markdown]
# With an overlap of $k$ tokens, every answer of up to $k + 1$ tokens is whole in some window. The
# price is more windows to read. The library's reader takes windows of 384 tokens, which share 128.
#
# ## No answer
#
# Most windows have no answer, and neither have most passages that a search finds. But some span
# always has the best score. So the reader gets one more choice: in training, a window without the
# answer has `[CLS]`, its first token, as both its start and its end. That is the bar "no answer" in
# the picture above.
#
# In prediction, take the best span's score less the score of `[CLS]`. The sigmoid of that
# difference is the reader's probability that there is an answer. Below a **threshold**, it gives
# none.
#
# A sixth of the sample's questions have no answer. SQuAD 2.0 (Rajpurkar et al. 2018) adds questions
# that were written to look answerable, and are not. Our reader has seen none of those. So with
# `REAL = True` we load the reader of `scratchqa ask` into your layers: it was trained on SQuAD
# 2.0's training set, and we ask it questions that it has not seen.

# %% tags=["real"]
reader, mixed = trained, dev
if REAL:
    reader = scratchqa.load("hf:deepset/tinyroberta-squad2", layers=mine)
    mixed = scratchqa.load_data("squad2", "test").sample(150)
reader.threshold = 0  # so that it gives its best span, however unlikely
spans = [reader.read(example.question, example.passage) for example in mixed.examples]

thresholds, f1 = np.linspace(0, 1, 21), {"with an answer": [], "with none": [], "all": []}
has_answer = np.array([bool(example.answers) for example in mixed.examples])
for threshold in thresholds:
    answers = [span.answer if span.score > threshold else "" for span in spans]
    each = np.array([answer_f1(a, e.answers) for a, e in zip(answers, mixed.examples)])
    f1["with an answer"].append(each[has_answer].mean())
    f1["with none"].append(each[~has_answer].mean())
    f1["all"].append(each.mean())
plots.curves(thresholds, f1, "threshold", "F1 of the questions")

# %% [markdown]
# At 0 it answers everything, and gets every question with no answer wrong. At 1 it answers nothing.
# Between them the curves are nearly flat, since the reader is sure of most of its answers, the
# wrong ones too. `train` chooses the threshold with the best F1 on dev data. Lesson 23 comes back
# to how far such a probability can be trusted.

# %% [markdown]
# **Try it.** Does the reader check what it is asked about? Give it a page about one bicycle, and
# ask about another.
#
# <details><summary>Answer</summary>
#
# ```python
# page = "The Swift is a mountain bicycle. It is painted green. We sell it for 800 pounds."
# fooled = trained.read("How much does the Heron cost?", page)
# print(fooled)
# ```
#
# It gives the Swift's price. In its training, every question was about its own passage, so it
# learned only to find the kind of thing that is asked for. A reader needs the stages before it, to
# be sure that the passage is the right one.
#
# </details>

# %% [markdown]
# ## What to read next
#
# The short path goes on with lesson 23, which puts the stages together. The full course first
# builds a model that writes its answer, in lesson 21.
#
# - Rajpurkar et al. (2016), *SQuAD: 100,000+ questions for machine comprehension of text*,
#   arXiv:1606.05250.
# - Rajpurkar, Jia and Liang (2018), *Know what you don't know: unanswerable questions for SQuAD*,
#   arXiv:1806.03822.
# - Devlin et al. (2019), *BERT: pre-training of deep bidirectional transformers for language
#   understanding*, arXiv:1810.04805. Its sections 4.2 and 4.3 are this reader.
