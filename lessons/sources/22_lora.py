# %% [markdown]
# # 22. Fine-tuning a language model with LoRA
#
# A pretrained language model knows the language, but it does not know what you want of it. Ask it
# for a few words from a passage, and it rambles. To train all its 135 million weights, Adam would
# need a gradient and two averages for each, and every task would need its own copy of the model.
# Can you teach it by training a fiftieth as many?
#
# You will write the layer that does so, and use it to teach a language model to answer.

# %%
REAL = False  # True moves the lesson to SQuAD and SmolLM2
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
from tempfile import TemporaryDirectory

import numpy as np

from scratchqa import Parameter, ReadingSet, check_gradients, layers, optim, plots
from scratchqa.course import figures, my_layers, your_turn
from scratchqa.data import PlainText
from scratchqa.text import answer_f1

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## A large change from few numbers
#
# Fine-tuning turns a weight matrix $W$ into $W + \Delta$. Multiply a column by a row, and you get a
# whole matrix:
#
# $$\begin{pmatrix} 1 \\ 2 \\ 3 \end{pmatrix} \begin{pmatrix} 1 & 0 & -1 \end{pmatrix} = \begin{pmatrix} 1 & 0 & -1 \\ 2 & 0 & -2 \\ 3 & 0 & -3 \end{pmatrix}.$$
#
# Its nine entries come from six numbers. Each of its rows is a multiple of one row, and we say that
# its **rank** is 1. With $r$ columns $A$ and $r$ rows $B$, the product $AB$ has a rank of at most
# $r$.
#
# **Low-rank adaptation**, or **LoRA**, allows only such a change. It **freezes** $W$, which is then
# never trained, and trains $A$ and $B$:
#
# $$y = x W + c\,(x A)\,B, \qquad c = \alpha / r.$$
#
# $A$ takes a row **down** to $r$ numbers, and $B$ takes those **up** again. $\alpha$ is a fixed
# setting, and dividing by $r$ keeps the change of about the same size at any rank. For a $W$ of 576
# by 576 and $r = 8$, that is 9,216 numbers to train in the place of 331,776. Keep the brackets as
# they are: to compute $AB$ first would make the large matrix after all.
#
# ## The backward pass
#
# The products $xW$, $xA$ and $hB$ are three of lesson 1's linear layers, with no bias.
#
# | forward | shape | backward, read from the bottom up |
# |---|---|---|
# | $h = c\,x A$ | (rows, r) | $\bar A = c\,x^\top \bar h$, and $x$ gets $c\,\bar h A^\top$ |
# | $y = x W + h B$ | (rows, out) | $\bar B = h^\top \bar y$ and $\bar h = \bar y B^\top$, and $x$ gets $\bar y W^\top$ |
#
# $x$ was used twice, so $\bar x$ is the sum of the two. $W$ needs no gradient, and that saves one
# of a linear layer's three large products. But $\bar x$ must still pass through $W$, since the
# blocks below have their own $A$ and $B$ to train.
#
# In small numbers: let $x = (1, 2)$, $W = (3, 4)^\top$, $A = (1, 1)^\top$, $B = 0.5$ and $c = 2$.
# Then $h = 6$ and $y = 11 + 3 = 14$. If $\bar y = 1$, then $\bar B = 6$, $\bar h = 0.5$,
# $\bar A = (1, 2)^\top$, and $\bar x = (3, 4) + (1, 1) = (4, 5)$.
#
# ## Your turn: LoRA
#
# $W$, $A$ and $B$ are the `Parameter`s `self.weight`, `self.down` and `self.up`, and $c$ is
# `self.scale`. `x` has shape (rows, in). Whatever you add to a frozen parameter's gradient is
# thrown away, so to compute it would only waste time.


# %% tags=["exercise"]
@your_turn
class LoRA(layers.LoRA):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Save `x` and `h`. Add to `self.up.grad` and `self.down.grad`, and leave `self.weight.grad` alone.
# `h` already has $c$ in it, so $\bar B$ needs no other.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class LoRA(layers.LoRA):
#     def forward(self, x):
#         h = self.scale * (x @ self.down.value)
#         return x @ self.weight.value + h @ self.up.value, (x, h)
#
#     def backward(self, saved, d_y):
#         x, h = saved
#         self.up.grad += h.T @ d_y
#         d_h = d_y @ self.up.value.T
#         self.down.grad += self.scale * (x.T @ d_h)
#         return d_y @ self.weight.value.T + (self.scale * d_h) @ self.down.value.T
# ```
#
# </details>

# %% [markdown]
# ## What a rank can learn
#
# Give one such layer a task for which $W$ must change by a matrix of rank 3, and train it at
# several ranks. A new layer has a random $A$, and $B = 0$. So it starts as exactly the pretrained
# function.

# %%
W, x = rng.normal(size=(16, 16)), rng.normal(size=(64, 16))
target = x @ (W + 0.3 * rng.normal(size=(16, 3)) @ rng.normal(size=(3, 16)))


def fit(layer):
    """The squared error at each of 300 steps."""
    adam, errors = optim.Adam(layer.parameters(), 0.01), []
    for _ in range(300):
        y, back = layer(x)
        back(2 * (y - target) / y.size)
        adam.step()
        errors.append(np.mean((y - target) ** 2))
    return errors


by_rank = {f"rank {r}": fit(LoRA(Parameter(W), r, r, rng)) for r in (1, 2, 3, 8)}
plots.curves(range(300), by_rank, "step", "squared error")

# %% [markdown]
# Ranks 1 and 2 level off, and from 3 on the error goes to zero. LoRA works because the change that
# a narrow task asks of a pretrained model turns out to be close to one of low rank.
#
# ## The classic mistake: both at zero
#
# The change must start at zero. Why not start both $A$ and $B$ there?

# %%
stuck = LoRA(Parameter(W), 3, 3, rng)
stuck.down.value[:] = 0
errors = fit(stuck)
print(f"the error at the first step: {errors[0]:.4f}, and at the last: {errors[-1]:.4f}")
report = check_gradients(stuck, x[:2])
print(report)

# %% [markdown]
# Look at the table. $\bar B$ has $A$ as a factor, through $h$. $\bar A$ has $B$ as a factor,
# through $\bar h$. So both are zero, and stay so for ever. The checker agrees that they are zero.
#
# ## A model to start from
#
# With `REAL = True`, the checkpoint is `SmolLM2-135M-Instruct` (Ben Allal et al. 2025). It is
# lesson 21's network, with 30 blocks. It was pretrained on two trillion tokens of web pages, code
# and mathematics, and then on conversations. Its tokens are pieces of words.
#
# For the sample, we pretrain a tiny one on the spot, as in lesson 21. It reads the pages of the
# sample's model-written catalogue and the questions about them, but never a question with its
# answer.

# %%
name = "squad" if REAL else "sample-reading"
train, dev = (
    ReadingSet(name, [e for e in scratchqa.load_data(name, split).examples if e.answers])
    for split in ("train", "dev")
)
if REAL:
    checkpoint, tuning = "hf:HuggingFaceTB/SmolLM2-135M-Instruct", {}
    train, dev = train.sample(100), dev.sample(20)
else:
    scratch = TemporaryDirectory()
    checkpoint, tuning = scratch.name, {"epochs": 3, "learning_rate": 0.01, "rank": 4, "alpha": 8}
    lines = [text for e in train.examples for text in (e.passage, e.question)]
    text = PlainText.of("catalogue", "\n".join(rng.permutation(lines)))
    tiny = {"preset": "tiny", "window": 128, "epochs": 3}
    scratchqa.export(scratchqa.train("generator", text, settings=tiny, seed=SEED), checkpoint)

# %% [markdown]
# ## Training on the answer alone
#
# A language model can only go on with a text. So an example becomes a conversation, which the
# checkpoint's **chat template** lays out as one text. **Control tokens** mark who speaks, and one
# of them ends the reply. With SmolLM2's template, it looks like this:
#
# ```text
# <|im_start|>system
# Answer the question with a few words from the text.<|im_end|>
# <|im_start|>user
# Question: What colour is the Wren?
#
# The Wren is a folding bicycle. It is painted white.
#
# Question: What colour is the Wren?<|im_end|>
# <|im_start|>assistant
# white<|im_end|>
# ```
#
# All up to the reply is the **prompt**. It has the question twice, since no token sees a later one:
# the passage can then be read with the question known.
#
# The loss is lesson 21's, but only on the tokens of the reply, its end among them. The prompt is
# many times as long, and a loss on it would mostly teach the model to write passages. Without the
# token that ends the reply, the model would never learn to stop.
#
# A block has four weight matrices in its attention, and three in its feed-forward half. Each now
# gets your LoRA layer.

# %% tags=["real"]
settings = {"pretrained": checkpoint, "longest_answer": 24, "dev_examples": 8} | tuning
mine = my_layers("generator", settings=settings)
models = {
    "as it came": scratchqa.train(
        "generator", train, dev=dev.sample(1), layers=mine, settings=settings | {"epochs": 0}
    ),
    "with LoRA": scratchqa.train(
        "generator", train, dev=dev, layers=mine, settings=settings, seed=SEED
    ),
}
answers, f1 = {}, {}
for label, model in models.items():
    answers[label] = [model.read(e.question, e.passage).answer for e in dev.examples]
    f1[label] = np.mean([answer_f1(a, e.answers) for a, e in zip(answers[label], dev.examples)])
    print(f"{label:12} dev F1 {f1[label]:.2f}")
for n, example in enumerate(dev.examples[:4]):
    print(f"\n{example.question}\n  {'right':12} {example.answers}")
    for label in models:
        print(f"  {label:12} {answers[label][n]!r}")

# %% [markdown]
# F1 is lesson 20's measure of the words that an answer shares with the right one. As it came, the
# model writes on and on. LoRA teaches it to give a few words, and to stop.
#
# On SQuAD, a hundred examples also about double the F1, since SmolLM2 could already read a little.
# With 2,000, which is what `scratchqa train generator --data squad` takes, it gets more than half
# of its answers exactly right. The tiny model had no such start. It learns to write something that
# looks like one of the catalogue's answers, whatever it is asked. Fine-tuning mostly teaches the
# form of an answer, and the skill must come from pretraining.
#
# Here is how sure it is of each token of one answer.

# %% tags=["real"]
plots.explain(models["with LoRA"], dev.examples[0])

# %% [markdown]
# ## Merging
#
# Since $x W + c\,(x A) B = x\,(W + c A B)$, the change can be added to $W$ once training is over.
# The model is then a plain Llama again, and no slower than before. `scratchqa.export` does that,
# and writes a folder that other libraries load.

# %%
layer = LoRA(Parameter(W.copy()), 3, 6, rng)
fit(layer)
change = layer.scale * layer.down.value @ layer.up.value
merge_gap = np.abs(layer(x)[0] - x @ (W + change)).max()
is_frozen = np.array_equal(layer.weight.value, W)
print(f"W is as it was: {is_frozen}. Merged, the output differs by {merge_gap:.0e}.")

# %% [markdown]
# **Try it.** Training touches few weights, so does it need little memory? In each of SmolLM2's 30
# blocks, backward needs about 10,000 saved numbers for each token. Compare that, for a batch of
# 1,000 tokens, with the weights and with what Adam keeps. The model has 135 million weights, LoRA
# adds 2.4 million, and a number takes 4 bytes.
#
# <details><summary>Answer</summary>
#
# ```python
# numbers = {
#     "the frozen weights": 135e6,
#     "LoRA's weights, with a gradient and two averages": 4 * 2.4e6,
#     "the gradient and two averages, if all were trained": 3 * 135e6,
#     "what forward saves for backward": 30 * 10_000 * 1_000,
# }
# for what, count in numbers.items():
#     print(f"{4 * count / 1e9:.2f} GB  {what}")
# ```
#
# LoRA saves the 1.6 GB that Adam would need. But the gradient still goes back through every block,
# so what forward saves is as large as ever, and is now the largest part. To need less, put fewer
# tokens in a batch.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 23 puts the stages together, and sets a generator beside lesson 20's reader.
#
# - Hu et al. (2022), *LoRA: low-rank adaptation of large language models*, arXiv:2106.09685.
# - Ben Allal et al. (2025), *SmolLM2: when smol goes big*, arXiv:2502.02737.
