# %% [markdown]
# # 16. A pretrained transformer, on your layers
#
# The last lesson's transformer had too little data. What if it began with weights that had already
# been trained on far more, for some other task? Your layers compute the same functions as the ones
# that those weights were trained in, so the weights fit them.
#
# You will write the last layer that is missing, load a pretrained model, fine-tune it, and look
# inside it.

# %%
REAL = False  # True moves the lesson to WikiQA and a real checkpoint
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

from scratchqa import layers, optim, plots
from scratchqa.course import my_layers, your_turn
from scratchqa.functions import normal_cdf

# %% [markdown]
# ## GELU
#
# ReLU multiplies $x$ by 0 or by 1. **GELU** multiplies it by $\Phi(x)$, which rises smoothly from 0
# to 1. $\Phi(x)$ is the area under the bell curve $\phi$ to the left of $x$, so its derivative is
# that curve. By the product rule:
#
# $$y = x\,\Phi(x), \qquad \frac{dy}{dx} = \Phi(x) + x\,\phi(x),
# \qquad \phi(x) = \frac{e^{-x^2/2}}{\sqrt{2\pi}}.$$
#
# At $x = 1$, $\Phi = 0.84$ and $\phi = 0.24$. So $y = 0.84$, and the slope is 1.08.

# %%
x = np.linspace(-3, 2, 100)
plots.curves(x, {"GELU": x * normal_cdf(x), "ReLU": np.maximum(x, 0)}, "x")

# %% [markdown]
# ## Your turn: GELU
#
# $\Phi$ is `normal_cdf`.


# %% tags=["exercise"]
@your_turn
class GELU(layers.GELU):
    def forward(self, x):
        raise NotImplementedError

    def backward(self, saved, d_y):
        raise NotImplementedError


# %% [markdown]
# <details><summary>Hint</summary>
#
# Save `x` and `normal_cdf(x)`. Write the root as `(2 * np.pi) ** 0.5`: unlike `np.sqrt`, that gives
# a plain Python number, which leaves a float32 array in float32.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# class GELU(layers.GELU):
#     def forward(self, x):
#         cdf = normal_cdf(x)
#         return x * cdf, (x, cdf)
#
#     def backward(self, saved, d_y):
#         x, cdf = saved
#         return d_y * (cdf + x * np.exp(-x * x / 2) / (2 * np.pi) ** 0.5)
# ```
#
# </details>

# %% [markdown]
# ## A checkpoint
#
# To **pretrain** is to train first on a task for which there is plenty of data. **BERT** was
# pretrained on books and Wikipedia, by hiding some words and predicting them, which needs no
# labels. A **checkpoint** is a folder with such a model's weights, its sizes and its tokeniser. The
# tokeniser must be its own, since row 2,054 of its embedding means whatever token had that number
# in pretraining. It cuts a rare word into **word pieces**, and marks each piece but the first with
# `##`.
#
# With `REAL = True`, the checkpoint is `cross-encoder/ms-marco-MiniLM-L6-v2`: a small model of
# BERT's design, with 23 million weights, that was then trained to rank web passages for search
# queries. For the sample, we make a tiny one on the spot. It is pretrained on the shop's
# conversations about repairs, and our own task is the four about hiring a bicycle. Its tokeniser
# has no pieces. It knows the whole words of those conversations, and gives any other the token
# `[UNK]`, for unknown.

# %%
if REAL:
    name, checkpoint = "wikiqa", "hf:cross-encoder/ms-marco-MiniLM-L6-v2"
    tuning = {"epochs": 1, "learning_rate": 1e-4, "negatives": 3}
else:
    scratch = TemporaryDirectory()
    name, checkpoint = "sample-hire", scratch.name
    tuning = {"epochs": 6, "patience": 6, "learning_rate": 1e-3, "batch_size": 16}
    tiny = {"preset": "tiny", "epochs": 8, "patience": 8}
    scratchqa.export(
        scratchqa.train("transformer", "sample-repairs", settings=tiny, seed=SEED), checkpoint
    )
    print(*sorted(file.name for file in Path(checkpoint).iterdir()))

# %% [markdown]
# ## Load it into your layers
#
# With no epochs, `train` only loads the checkpoint. Load it once into the library's layers, and
# once into yours. The scores must agree: the weights were found for one function, and for any other
# they are worth little.

# %% tags=["real"]
mine, as_it_came = my_layers("transformer"), {"pretrained": checkpoint, "epochs": 0}
ours, yours = (
    scratchqa.train("transformer", name, layers=own, settings=as_it_came) for own in ([], mine)
)
example = scratchqa.load_data(name, "dev").scorable()[0]
on_ours, on_yours = (model.score(example.context, example.candidates) for model in (ours, yours))
print(f"the largest difference: {np.abs(np.subtract(on_ours, on_yours)).max():.0e}")

# %% [markdown]
# ## Fine-tune it
#
# To **fine-tune** is to go on training, on the task that you care about. It is lesson 4's loop,
# with more care. Adam's first steps are of full size however noisy the gradient is, and they can
# undo what the model knows. So the rate is small, and it follows a **schedule**: it rises from zero
# during a **warm-up**, and then falls to zero again.

# %%
progress = np.linspace(0, 1, 101)
share = [optim.warm_up_and_decay(done, warm_up=0.1) for done in progress]
plots.curves(progress, {"schedule": share}, "share of training done", "share of the full rate")


# %% tags=["real"]
def fine_tuned(layers=(), **changes):
    settings = {"pretrained": checkpoint} | tuning | changes
    return scratchqa.train(
        "transformer", name, layers=layers, settings=settings, seed=SEED, progress=REAL
    )


models = {"as it came": yours, "fine-tuned": fine_tuned(mine)}
models["from random weights"] = fine_tuned(random_weights=True)
for label, model in models.items():
    print(f"{label:20} dev MAP {model.best.dev:.3f}")

# %% [markdown]
# The last row is the same network and the same training, with nothing pretrained. Its gap to the
# fine-tuned one is what pretraining is worth. On WikiQA, fine-tuning also adds to what the
# checkpoint came with. The sample's four conversations have little to add, so there the first two
# rows differ by a few hundredths, and either may lead.
#
# ## The classic mistake
#
# Fine-tune at a rate that is far too high, and what was pretrained is overwritten in the first
# steps. This is called **catastrophic forgetting**.

# %% tags=["real"]
forgetful = fine_tuned(learning_rate=0.1, epochs=1, warm_up=0, negatives=1 if REAL else 8)
print(f"dev MAP {forgetful.best.dev:.3f}, where it came with {yours.best.dev:.3f}")

# %% [markdown]
# ## Look inside

# %% tags=["real"]
plots.explain(models["fine-tuned"], example)

# %% [markdown]
# The picture has three parts.
#
# - **The bars** show how far the score falls when one word is left out. A word with a long bar to
#   the right speaks for this candidate.
# - **The large grid** is one head's weights $P$: the head that looks most from one text into the
#   other. A row is a token that asks, and the orange lines part the two texts.
# - **The small grids** are every head of every block. In the real checkpoint, many have a plain
#   job: a line beside the diagonal reads the neighbouring word, and a column reads `[SEP]`. The
#   tiny one's heads are vaguer.
#
# Read the large grid's labels, too. The real tokeniser cuts a rare name into pieces, the later ones
# with `##`. The tiny one has `[UNK]` for the words that its pretraining lacked, and cannot tell
# them apart.
#
# A large weight says where a head looked, and not that the score depended on it. For that, trust
# the bars.
#
# ## Beside the four published models
#
# Train the four published models on the same data, and compare on dev. Note the processor time that
# each takes to score it, too.

# %% tags=["real"]
import warnings
from time import process_time

warnings.filterwarnings("ignore", ".* turns that the model reads")  # as in lesson 13
examples = scratchqa.load_data(name, "dev").scorable()
rivals = {"transformer": models["fine-tuned"]}
for model in ("ap-mpcnn", "dual-entailment", "xnet", "mt-hcnn"):
    settings = {"epochs": 2} if REAL else {"batch_size": 4}
    rivals[model] = scratchqa.train(model, name, settings=settings, seed=SEED)
seconds = {}
for model, trained in rivals.items():
    start = process_time()
    list(trained.predict(examples))
    seconds[model] = process_time() - start
    print(f"{model:16} dev MAP {trained.best.dev:.3f}   scoring {seconds[model]:.2f} s")

# %% [markdown]
# On WikiQA, with the real checkpoint, the transformer leads all four. It is also by far the
# slowest, since every token of every pair goes through six wide blocks. That is why a search engine
# first picks a few candidates by something quick, such as BM25, and lets a transformer **rerank**
# only those.
#
# The sample shows neither. It is too small to rank these five, and its checkpoint, with two narrow
# blocks, is about as quick as the others.

# %% [markdown]
# **Try it.** Feed the pretrained weights to a slightly different function: a `GELU` that is really
# a ReLU. Its gradient is right. Do the scores still agree?
#
# <details><summary>Answer</summary>
#
# ```python
# class GELU(layers.ReLU):  # a model takes a layer by its name
#     pass
#
#
# other = scratchqa.train("transformer", name, layers=[GELU], settings=as_it_came)
# drift = np.abs(np.subtract(other.score(example.context, example.candidates), on_ours)).max()
# print(f"the largest difference: {drift:.0e}")
# ```
#
# They do not, and nothing warns you. When you port a model, compare its outputs with the original's
# on the same input.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 17 builds the tool with which such models are usually written.
#
# - Devlin et al. (2019), *BERT: pre-training of deep bidirectional transformers for language
#   understanding*, arXiv:1810.04805.
# - Nogueira and Cho (2019), *Passage re-ranking with BERT*, arXiv:1901.04085.
# - Hendrycks and Gimpel (2016), *Gaussian error linear units (GELUs)*, arXiv:1606.08415.
# - Jain and Wallace (2019), *Attention is not explanation*, arXiv:1902.10186.
