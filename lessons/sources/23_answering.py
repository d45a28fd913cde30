# %% [markdown]
# # 23. The whole system, on your own documents
#
# You have built a search, a transformer that scores a pair, and a reader. Put in a row, they answer
# questions from a folder. When the answer is wrong, which of them is to blame? And how does the
# system know when to say nothing?
#
# You will run it on your layers, measure what each stage earns, trace its errors, and write the
# layer that makes its confidence mean something. Then you will ask your own documents.

# %%
REAL = False  # True moves the lesson to SQuAD and pretrained stages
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

from scratchqa import Index, Layer, Parameter, ReadingSet, losses, optim, plots
from scratchqa.course import NOTES, figures, my_layers, your_turn
from scratchqa.functions import sigmoid
from scratchqa.text import answer_f1

# %% [markdown]
# ## Three stages
#
# Each stage is slower than the one before, and so is given fewer passages.
#
# | stage | reads | is |
# |---|---|---|
# | search | every passage | lesson 19's BM25 and bi-encoder, fused |
# | reranker | the best 10, each with the question | lesson 15's cross-encoder |
# | reader | at most the best 4 | lesson 20's reader |
#
# A stage cannot find what an earlier one has dropped, so their shares multiply. Say that only one
# passage is read, that the search keeps the right passage for 95% of questions, the reranker puts
# it first for 90% of those, and the reader then marks 85% rightly. The system is right for
# $0.95 \times 0.9 \times 0.85 = 73\%$, which is less than any of its parts.
#
# With `REAL = True`, the stages are the three checkpoints of `scratchqa ask`, loaded into your
# layers. The documents are about 300 paragraphs of SQuAD's test articles. The reader was trained on
# other articles of SQuAD, so this data suits it.
#
# For the sample, we train three tiny stages on the sample's model-written catalogue, and the
# documents are its eight test pages. As lesson 15 showed, a transformer cannot learn to compare
# texts from so little. So here the reranker is `dual-entailment`, a small model from the full
# course that is also told how many words the two texts share.


# %%
def tiny(model, data, **settings):
    own = my_layers(model, settings=settings)
    return scratchqa.train(model, data, layers=own, settings=settings, seed=SEED)


if REAL:
    stages = {}
    every = scratchqa.load_data("squad", "test").sample(300).examples
    examples, elsewhere = every[::5], scratchqa.load_data("squad", "train").sample(20).examples
else:
    small = {"epochs": 2, "width": 8, "hidden": 16, "batch_size": 32, "learning_rate": 0.01}
    stages = {
        "retriever": tiny("retriever", "sample-collection", preset="tiny", epochs=2),
        "reranker": tiny("dual-entailment", "sample-collection", **small),
        "reader": tiny("reader", "sample-reading", preset="tiny"),
    }
    every = scratchqa.load_data("sample-reading", "test").examples
    examples = [example for example in every if example.answers]
    elsewhere = scratchqa.load_data("sample-reading", "dev").sample(20).examples

mine = my_layers()
pages = {f"{n}.txt": text for n, text in enumerate(dict.fromkeys(e.passage for e in every))}
index = Index(pages, layers=mine, progress=False, **stages)

# %% tags=["real"]
print(examples[0].question)
index.ask(examples[0].question)

# %% [markdown]
# ## What each stage earns
#
# Ask every question, with a threshold of 0, so that the system always answers. After each stage,
# see whether the right passage is first. Of an answer's `passages`, the first is the one that it
# came from. A long page is cut into several passages, and any of them counts.


# %% tags=["real"]
def has_it(hits, example):
    return any(pages[hit.source] == example.passage for hit in hits)


words_only = Index(pages, retriever="bm25", progress=False)
by_words = [words_only.search(e.question, 10) for e in examples]
searched = [index.search(e.question, 10) for e in examples]
answers = [index.ask(e.question, threshold=0) for e in examples]
found = {"BM25": by_words, "fused search": searched}
found["reranked and read"] = [answer.passages for answer in answers]
first = {
    stage: np.mean([has_it(hits[:1], e) for hits, e in zip(lists, examples)])
    for stage, lists in found.items()
}
figures.bars(first, "share of questions whose right passage is first")

# %% [markdown]
# On SQuAD, each stage adds to the one before. The sample shows that this is no law. Its questions
# name their bicycle, so BM25 is nearly perfect. The tiny bi-encoder has never met these names, and
# only adds noise, which the reranker must undo. Measure a stage before you pay for it.
#
# ## Where the errors come from
#
# One figure for the whole system does not say what to fix. So blame each wrong answer on the
# **first** stage that lost it. This is **error analysis**.
#
# | what happened | verdict |
# |---|---|
# | the answer's F1 is 0.5 or more, wherever it came from | `"right"` |
# | otherwise, the right passage is not among the search's ten | `"search"` |
# | it is among them, but the answer came from another passage | `"reranker"` |
# | the answer came from the right passage | `"reader"` |
#
# The third verdict is rough, since the reader also has a part in choosing among the reranker's best
# four.
#
# ## Your turn: the blame
#
# `f1` is the answer's F1. `in_search` says whether the search found the right passage, and
# `from_it` whether the answer came from it. Return one of the four words.


# %% tags=["exercise"]
@your_turn
def blame(f1, in_search, from_it):
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Test the table's rows in order, and return at the first that holds.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def blame(f1, in_search, from_it):
#     if f1 >= 0.5:
#         return "right"
#     if not in_search:
#         return "search"
#     return "reader" if from_it else "reranker"
# ```
#
# </details>

# %% tags=["real"]
verdicts = [
    blame(answer_f1(a.answer or "", e.answers), has_it(hits, e), has_it(a.passages[:1], e))
    for e, hits, a in zip(examples, searched, answers)
]
print(dict(Counter(verdicts)))
wrong = [case for case in zip(verdicts, examples, answers) if case[0] != "right"]
for verdict, example, answer in wrong[:4]:
    print(f"\n{verdict}: {example.question}\n  {answer.answer!r}, and not {example.answers[0]!r}")

# %% [markdown]
# On SQuAD, the search seldom loses a passage, so a better one could gain little. Always read some
# of the errors too. One may be a right answer in other words, or a question that makes no sense
# without its paragraph.
#
# ## When to decline
#
# So far, every question had an answer in the documents. Users will ask others. To say that the
# documents do not answer is to **decline**.
#
# Each answer has a **confidence**: the reranker's probability that the passage is relevant, times
# lesson 20's probability that it has an answer. Below a threshold, the system declines.
#
# ## The classic mistake: testing only what can be answered
#
# Choose the threshold on the questions so far, and 0 is always best, since to decline can only
# lose. So add questions about pages that the index does not have. For those, only to decline is
# right.

# %% tags=["real"]
off_topic = [index.ask(example.question, threshold=0) for example in elsewhere]
confidence = np.array([answer.confidence for answer in answers + off_topic])
is_right = np.array([verdict == "right" for verdict in verdicts] + [False] * len(off_topic))
can_answer = np.arange(len(confidence)) < len(answers)

thresholds = np.linspace(0, 1, 41)
# At each threshold, an answer must be right, and only a question with none may be declined.
served = np.array([np.where(confidence >= t, is_right, ~can_answer) for t in thresholds])
curves = {"answerable questions": served[:, can_answer].mean(axis=1), "all": served.mean(axis=1)}
plots.curves(thresholds, curves, "threshold", "share that is handled rightly")

# %% [markdown]
# The first curve can only fall. The second is best at a threshold above 0. Where exactly depends on
# how many such questions your users ask, and on what a wrong answer costs them. Choose it on dev
# questions of your own. `scratchqa ask` takes 0.05.
#
# ## Can the confidence be trusted?
#
# A probability is **calibrated** if, of all the answers with a confidence of 0.9, nine in ten are
# right. Networks are seldom calibrated. As a rule they are too sure, since training went on making
# their logits larger after their answers were right.
#
# **Temperature scaling** fixes that with one number. It divides the log-odds,
# $z = \log(p / (1 - p))$, by a **temperature** $T$, which leaves the order of the answers as it
# was. Say that a reader gives $z = 8$, which is a probability of 0.9997, and is right 88 times in
# 100. With $T = 4$ it gives $z = 2$, and the sigmoid of that is 0.88.
#
# $T$ must stay above 0, so the layer learns $u = \log T$:
#
# $$y = z\,e^{-u}, \qquad \bar z = \bar y\,e^{-u}, \qquad \bar u = -\sum_i \bar y_i\,y_i.$$
#
# The last holds since $\partial y_i / \partial u = -z_i e^{-u} = -y_i$, and $u$ is used for every
# entry.
#
# ## Your turn: temperature scaling
#
# `z` has shape (answers,). The `Parameter` `self.log_temperature` is $u$, and has one entry.


# %% tags=["exercise"]
@your_turn
class TemperatureScaling(Layer):
    def __init__(self):
        self.log_temperature = Parameter(np.zeros(1, np.float32))

    def forward(self, z):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Save `y`. Backward adds to `self.log_temperature.grad`, and returns the gradient of `z`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class TemperatureScaling(Layer):
#     def __init__(self):
#         self.log_temperature = Parameter(np.zeros(1, np.float32))
#
#     def forward(self, z):
#         y = z * np.exp(-self.log_temperature.value)
#         return y, y
#
#     def backward(self, y, d_y):
#         self.log_temperature.grad += -(d_y * y).sum()
#         return d_y * np.exp(-self.log_temperature.value)
# ```
#
# </details>

# %% [markdown]
# Take the reader alone, and give it each question twice: with its own page, and with the best wrong
# page that the search found. Fit the temperature with lesson 4's cross-entropy on half of the
# questions, and judge it on the other half.

# %% tags=["real"]
reader = stages.get("reader") or scratchqa.load("hf:deepset/tinyroberta-squad2", layers=mine)
reader.threshold = 0  # so that it always gives its best span
p, labels = [], []
for example, hits in zip(examples, searched):
    other = next(hit.text for hit in hits if not has_it([hit], example))
    for text in example.passage, other:
        span = reader.read(example.question, text)
        p.append(np.clip(span.score, 1e-12, 1 - 1e-12))
        labels.append(answer_f1(span.answer, example.answers) >= 0.5)
z, new_z = np.split(np.log(p) - np.log(1 - np.array(p)), 2)  # the log-odds
labels, new_labels = np.split(np.array(labels, int), 2)

scaling, loss = TemperatureScaling(), losses.BinaryCrossEntropy()
adam = optim.Adam(scaling.parameters(), 0.05)
for _ in range(200):
    y, back = scaling(z)
    _, back_loss = loss(y, labels)
    back(back_loss(1.0)[0])
    adam.step()

temperature = np.exp(scaling.log_temperature.value[0])
before, after = (loss(log_odds, new_labels)[0] for log_odds in (new_z, scaling(new_z)[0]))
print(f"temperature {temperature:.1f}: the held-out loss goes from {before:.2f} to {after:.2f}")

# %% [markdown]
# The temperature is above 1, so the reader was too sure. That matters when its probability is
# multiplied by the reranker's: a reader that gives 1.0 to everything does not help to choose among
# the passages. `scratchqa ask` does not fit a temperature, but takes 4, which was chosen on dev
# questions.
#
# ## Hallucination
#
# The last stage can also be a **generator**: a language model that is given the question and the
# best passages, and writes an answer token by token. Lessons 21 and 22 build one. This is
# **retrieval-augmented generation**.
#
# A reader's answer may be wrong, but it is always in the passage. A generator can write anything
# that sounds likely. A fluent statement that its sources do not support is a **hallucination**. The
# system has two guards. It does not run the generator if the reranker finds nothing relevant. And
# it marks an answer as not `supported` if it has a word that the passages lack.
#
# With `REAL = True`, the generator is SmolLM2 as it came, which was trained on web pages and
# conversations. For the sample, it is a tiny one that we train here.

# %% tags=["real"]
if REAL:
    generator = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
else:
    asked = [e for e in scratchqa.load_data("sample-reading", "train").examples if e.answers]
    quick = {"epochs": 3, "batch_size": 2, "dev_examples": 8}
    generator = tiny("generator", ReadingSet("catalogue", asked), preset="tiny", **quick)
few = examples[:8]
writer = Index(
    {name: text for name, text in pages.items() if any(text == e.passage for e in few)},
    layers=mine,
    progress=False,
    **(stages | {"reader": generator}),
)
written = [(e, writer.ask(e.question, threshold=0)) for e in few]
unsupported = [(e, answer) for e, answer in written if not answer.supported]
print(f"{len(unsupported)} of {len(written)} answers have words that are not in their passages")
for example, answer in unsupported[:3]:
    print(f"\n{example.question}\n  written: {answer.answer!r}\n  right:   {example.answers[0]!r}")

# %% [markdown]
# The tiny generator can hardly spell, so nobody would believe it. SmolLM2's answers are fluent, and
# nothing in their wording warns you. The mark is only a check of words: a harmless rewording gets
# it, and a wrong answer in the passage's own words does not. So the system always shows its
# sources, and the reader is its default.
#
# ## Your own documents
#
# Set `FOLDER` to a folder of yours: text, Markdown, HTML, PDF, Word files or notebooks. Nothing
# leaves your machine. The tiny stages know only the catalogue, so for other documents set
# `REAL = True`.

# %% tags=["real"]
FOLDER, QUESTION = NOTES, "How much does the Heron cost?"

own = Index(FOLDER, layers=mine, progress=False, **stages)
reply = own.ask(QUESTION)
reply

# %% [markdown]
# The same works with no notebook. In a terminal, in the folder of these lessons:
#
# ```sh
# scratchqa ask ~/notes "When is the exam?" --layers my_layers
# ```
#
# Every layer in `my_layers` then runs in each stage that has it.

# %% [markdown]
# **Try it.** The questions that it declined were about pages that it does not have. Ask for
# something that a page it does have leaves out. The catalogue does not say how heavy the Heron is,
# nor who designed it.
#
# <details><summary>Answer</summary>
#
# ```python
# catalogue = Index(NOTES, layers=mine, progress=False, **stages)
# for question in ("How heavy is the Heron?", "Who designed the Heron?"):
#     answer = catalogue.ask(question, threshold=0)
#     print(f"{question}  {answer.answer!r}, with a confidence of {answer.confidence:.2f}")
# ```
#
# The page is about the right thing, so the reranker finds it relevant, and only the reader can
# doubt. These are the hardest questions to decline. Write ten for your own documents, and ten that
# they do answer. That is the start of a dev set, and of the capstone, in which you improve any one
# stage.
#
# </details>

# %% [markdown]
# ## What to read next
#
# This is the end of both ways through the course. If you took the short path, lessons 21 and 22
# build the generator, and lesson 2 shows how the checker works.
#
# - Chen et al. (2017), *Reading Wikipedia to answer open-domain questions*, arXiv:1704.00051.
# - Guo et al. (2017), *On calibration of modern neural networks*, arXiv:1706.04599.
# - Lewis et al. (2020), *Retrieval-augmented generation for knowledge-intensive NLP tasks*,
#   arXiv:2005.11401.
