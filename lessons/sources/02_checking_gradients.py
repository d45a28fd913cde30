# %% [markdown]
# # 2. How to know that a gradient is right
#
# A wrong gradient seldom crashes. The loss even falls, only less far, and you blame the model. How
# can you be sure of a backward pass?
#
# You will write a gradient checker, and a test that looks for failing inputs by itself.

# %%
REAL = False  # True moves the lesson to WikiQA and pretrained word vectors
SEED = 0

try:
    import scratchqa
except ModuleNotFoundError:
    raise SystemExit(
        'scratchqa is not installed. In a clone of it, run: pip install ".[lessons]". In Colab, '
        "upload its wheel or a zip of it, and run in a cell: %pip install THAT_FILE"
    ) from None

# %%
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa import Ragged, assert_gradients, check_gradients, layers, plots
from scratchqa.course import your_turn
from scratchqa.text import load_vectors, tokenize

rng = np.random.default_rng(SEED)

# %% [markdown]
# ## Measure the slope
#
# The slope of $f(x) = x^3$ at 1 is 3. Suppose that we did not know, and took a step of $h = 0.1$:
#
# $$\frac{f(1.1) - f(1)}{0.1} = 3.31, \qquad \frac{f(1.1) - f(0.9)}{0.2} = 3.01.$$
#
# The second, the **central difference**, is much closer. Taylor's series says why:
#
# $$f(x \pm h) = f(x) \pm h f'(x) + \frac{h^2}{2} f''(x) \pm \frac{h^3}{6} f'''(x) + \dots$$
#
# Subtract the series for $x - h$ from that for $x + h$. The terms with even powers of $h$ cancel,
# and the others double. Divide by $2h$:
#
# $$\frac{f(x + h) - f(x - h)}{2h} = f'(x) + \frac{h^2}{6} f'''(x) + \dots$$
#
# For $x^3$, $f''' = 6$, so the error is $h^2 = 0.01$, as we found. A step to one side keeps the
# term with $f''$, and its error is about $h f'' / 2 = 0.3$. Measuring a slope in either way is
# called taking a **finite difference**. So should $h$ be tiny? Here is the error for the sine at 1,
# with both axes logarithmic.

# %%
steps = np.logspace(-12, 0, 49)
one, small = np.float32(1), steps.astype(np.float32)
slopes = {
    "one side": (np.sin(1 + steps) - np.sin(1)) / steps,
    "central": (np.sin(1 + steps) - np.sin(1 - steps)) / (2 * steps),
    "central, float32": (np.sin(one + small) - np.sin(one - small)) / (2 * small),
}
errors = {name: abs(slope - np.cos(1)) for name, slope in slopes.items()}
plots.step_sizes(steps, errors)

# %% [markdown]
# No. A float64 holds about 16 digits, and subtracting two close numbers loses those that they
# share. That error grows as $1/h$. The best step is near $10^{-5}$, where the central difference is
# good to ten digits. A float32 holds 7 digits, and no step comes near that, so **check in
# float64**.
#
# ## Your turn: a checker
#
# For a function from an array to one number, nudge each entry in turn.


# %% tags=["exercise"]
@your_turn
def numeric_gradient(f, x, h=1e-5):
    """The slope of f by each entry of x, in an array of the same shape. Leave x as it was."""
    raise NotImplementedError


# %% [markdown]
# <details><summary>Hint 1</summary>
#
# `for index in np.ndindex(x.shape)` visits every entry, whatever the shape.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Make an array of zeros with `h` at `index`. Add it to `x` for one side, and subtract it for the
# other.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def numeric_gradient(f, x, h=1e-5):
#     slopes = np.zeros(x.shape)
#     for index in np.ndindex(x.shape):
#         nudge = np.zeros(x.shape)
#         nudge[index] = h
#         slopes[index] = (f(x + nudge) - f(x - nudge)) / (2 * h)
#     return slopes
# ```
#
# </details>

# %% [markdown]
# ## From a number to a layer
#
# A layer gives an array, so we invent a loss for it: pick an array $u$, and let
# $L = \sum_i u_i y_i$. Only one term holds $y_i$, and its slope is $u_i$. So $\bar y = u$, which is
# called the **upstream gradient**, and `back(u)` must equal the measured gradient of $L$. For
# $y = (x_1 x_2,\; x_1)$ at $x = (2, 3)$ and $u = (1, 10)$, the loss is $x_1 x_2 + 10 x_1$, and
# `back(u)` must give $(13, 2)$.


# %%
def gap(layer, x, u):
    """The largest difference between backward and the measured gradient."""
    _, back = layer(x)
    measured = numeric_gradient(lambda x: (u * layer(x)[0]).sum(), x)
    return abs(back(u) - measured).max()


x = rng.normal(size=4)
print(f"{gap(layers.Tanh(), x, rng.normal(size=4)):.0e}")

# %% [markdown]
# ## The classic mistake: all ones
#
# The simplest $u$ is all ones. Here is a softmax, which turns scores into shares that add up to 1.
# Its backward pass does not even try.


# %%
class LazySoftmax(scratchqa.Layer):
    def forward(self, x):
        return np.exp(x) / np.exp(x).sum(), None

    def backward(self, saved, d_y):
        return np.zeros_like(d_y)


with_ones, with_random = (gap(LazySoftmax(), x, u) for u in (np.ones(4), rng.normal(size=4)))
print(f"all ones: {with_ones:.0e}   random: {with_random:.0e}")

# %% [markdown]
# With all ones it passes. $L$ is then the sum of the shares, which is always 1, so the true
# gradient is zero too. **Draw $u$ at random.**
#
# ## Kinks
#
# ReLU is $\max(x, 0)$. At 0 it has a corner and no slope. The library's backward pass says 0 there,
# and a central difference says one half, so your checker raises a false alarm. `check_gradients`
# notices that the two sides disagree, and says that it skipped the entry.

# %%
x = np.array([-1.0, 0.0, 0.5, 2.0, 3.0])
false_alarm = gap(layers.ReLU(), x, np.ones(5))
print("your checker's gap:", round(false_alarm, 3))
at_kink = check_gradients(layers.ReLU(), x)
print(at_kink)

# %% [markdown]
# ## Where is it wrong?
#
# The pattern of the errors points to the cause. This layer has a transpose too many, which square
# weights hide from NumPy.


# %%
class Transposed(layers.Linear):
    def backward(self, x, d_y):
        self.bias.grad += d_y.sum(axis=0)
        self.weight.grad += d_y.T @ x  # should be x.T @ d_y
        return d_y @ self.weight.value.T


report = check_gradients(Transposed(5, 5, rng), rng.normal(size=(3, 5)))
print(report)
plots.gradient_map(report)

# %% [markdown]
# The three squares are what backward gave, what was measured, and their difference. The diagonal is
# right, and the rest is mirrored. The report also names the line, and gives a case small enough to
# redo on paper. To find the line, the checker tried small edits of `backward` until the gradient
# was right. The edit that worked is its fix, `report.findings[0].mend`: think before you look.
#
# ## Your turn: a property test
#
# One input proves little, since mistakes hide in shapes that you did not try. A **property test**
# states what must hold for all inputs, and the library Hypothesis hunts for one where it fails. It
# then shrinks that input to the smallest that it can find.
#
# Let it draw shapes and a seed, and not the values. It would shrink those to zeros, which is where
# the kinks are.
#
# In the cell, `st.integers(1, 3)` is a **strategy**, which says what may be drawn, and `@given`
# calls the test once for each draw. `assert_gradients(layer, x)` raises if the check fails. Your
# test will be given the right `Linear`, and then three broken ones.


# %% tags=["exercise"]
@your_turn
def linear_test(Linear):
    size = st.integers(1, 3)

    @settings(max_examples=40, deadline=None, derandomize=True)
    @given(rows=size, in_width=size, out_width=size, seed=st.integers(0, 99))
    def backward_is_the_derivative(rows, in_width, out_width, seed):
        rng = np.random.default_rng(seed)
        raise NotImplementedError  # build a Linear(in_width, out_width, rng), and check it

    backward_is_the_derivative()


# %% [markdown]
# <details><summary>Hint</summary>
#
# The input is `rng.normal(size=(rows, in_width))`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# @your_turn
# def linear_test(Linear):
#     size = st.integers(1, 3)
#
#     @settings(max_examples=40, deadline=None, derandomize=True)
#     @given(rows=size, in_width=size, out_width=size, seed=st.integers(0, 99))
#     def backward_is_the_derivative(rows, in_width, out_width, seed):
#         rng = np.random.default_rng(seed)
#         assert_gradients(Linear(in_width, out_width, rng), rng.normal(size=(rows, in_width)))
#
#     backward_is_the_derivative()
# ```
#
# </details>

# %% [markdown]
# ## At full size
#
# Entry by entry, a check costs two forward passes for each number. For a large layer,
# `check_gradients` moves all entries at once along a few random directions, and samples some single
# ones. Here it checks lesson 6's convolution, with over 10,000 weights, on a sentence from the
# data. The next lesson explains the lines that make its input.

# %%
data = scratchqa.load_data("wikiqa" if REAL else "sample", "train")
vectors = load_vectors(data.vectors)
words = tokenize(data.examples[0].candidates[0])
sentence = Ragged.of([np.array([vectors.vector(word) for word in words])])
convolution = layers.HolisticConv(vectors.width, 100, 3, rng)
large = check_gradients(convolution, sentence)
print(large)

# %% [markdown]
# A gradient check shows that backward matches forward. It cannot show that forward is the function
# that you meant. For that, compare it with a plain loop over the equation.

# %% [markdown]
# **Try it.** Multiply a right gradient by 1.01. Does the checker catch it? Would you have seen it
# in lesson 1's loss curve?
#
# <details><summary>Answer</summary>
#
# ```python
# class OnePerCentOff(layers.Tanh):
#     def backward(self, y, d_y):
#         return 1.01 * d_y * (1 - y**2)
#
#
# slightly_off = check_gradients(OnePerCentOff(), rng.normal(size=4))
# print(slightly_off)
# ```
#
# It does, and names the factor. The loss curve would not show it: the layers before this one would
# merely learn at a rate that is 1% higher.
#
# </details>

# %% [markdown]
# ## What to read next
#
# Lesson 3 turns text into arrays.
#
# - Baydin et al. (2018), *Automatic differentiation in machine learning: a survey*,
#   arXiv:1502.05767. It sets finite differences beside the other ways to get a gradient.
# - Claessen and Hughes (2000), *QuickCheck: a lightweight tool for random testing of Haskell
#   programs*. The origin of property tests.
