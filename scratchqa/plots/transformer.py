"""What a transformer makes of one pair: which words move its score, and where each head looks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import logsumexp, softmax

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.functions import transposed
from scratchqa.layer import forward_only
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.plots import sentences
from scratchqa.plots.picture import CELL, ORANGE, UNSIGNED, Canvas, Picture, heat_map
from scratchqa.plots.word_matrices import MOST_WORDS, Sentence
from scratchqa.ragged import Ragged
from scratchqa.utils.hooks import Call, watching

_PIXELS = 64  # along one side of a head's small picture, at most
_TOKEN_BUDGET = 6_000  # tokens that the network reads to measure the effects in one text


def explanation(model: Any, pair: Example) -> Picture:
    (encoding,) = model.encodings([pair])
    sides = _sides(model, encoding.ids)
    effects, weights = word_effects(model, pair), attention_weights(model, pair)
    words = max(len(words) for words, _ in effects.values())
    blocks, heads, tokens, _ = weights.shape
    heights = [
        1.3 + CELL * words,
        2 + 0.7 * CELL * np.clip(tokens, 10, MOST_WORDS),
        1 + min(8 / heads, 1.5) * blocks,
    ]
    summary = (
        "What each word does to a transformer's score, the attention of one head, and a small "
        f"heat map for each of the {heads} heads in each of its {blocks} layers."
    )
    picture = Picture(max(8, heights[1] + 1), sum(heights), summary)
    top, middle, bottom = picture.subfigures(3, height_ratios=heights, squeeze=False)[:, 0]
    sentences.draw_effects(top, effects, "fall in log-odds when left out")
    _draw_one_head(middle, weights, model.tokenizer.tokens(encoding.ids), sides)
    _draw_every_head(bottom.subplots(), weights, _second(sides) / tokens)
    return picture


def attention_weights(model: Any, pair: Example) -> Array:
    """(blocks, heads, tokens, tokens), from what each attention layer was given."""
    found = []

    def see(call: Call) -> None:
        if call.path.endswith(".attention"):  # the layer may be a learner's, which saves anything
            layer: Any = call.layer
            x, heads = call.arguments[0].values, model.settings.heads
            q, k = (np.stack(np.hsplit(f(x)[0], heads)) for f in (layer.query, layer.key))
            found.append(softmax(q @ transposed(k) / np.sqrt(q.shape[2]), axis=2))

    with watching(model.network, see):
        model.scores(model.prepare([pair]))
    return np.array(found)


def word_effects(model: Any, pair: Example) -> dict[str, Sentence]:
    """How far the network's score falls without each word of each text.

    Each costs a forward pass over the whole pair, so a long pair loses a span of words at a time.
    """
    (encoding,) = model.encodings([pair])
    ids, segments = np.array(encoding)
    tokens, sides = model.tokenizer.tokens(encoding.ids), _sides(model, encoding.ids)
    word_of = np.cumsum([not token.startswith("##") for token in tokens])

    def scores(without: Sequence[int]) -> Array:
        kept = ~np.isin(word_of, without)
        batch = TokenBatch(Ragged.of([ids[kept]]), Ragged.of([segments[kept]]))
        with forward_only():
            (row,), _ = model.network(batch)
        return row

    whole = scores(without=[])
    likeliest = int(whole.argmax())

    def fall(span: Sequence[int]) -> float:
        return _log_odds(whole, likeliest) - _log_odds(scores(span), likeliest)

    def spelling(word: int) -> str:
        return "".join(
            t.removeprefix("##").lstrip("Ġ") for t, w in zip(tokens, word_of) if w == word
        )

    most = int(np.clip(_TOKEN_BUDGET // len(ids), 1, MOST_WORDS))
    effects: dict[str, Sentence] = {}
    for side, name in enumerate(["context", "candidate"]):
        if words := sorted({w for w, s in zip(word_of, sides) if s == side}):
            spans = sentences.spans(words, most)
            labels = [sentences.span_label([*map(spelling, span)]) for span in spans]
            effects[name] = labels, np.array([*map(fall, spans)])
    return effects


def _log_odds(scores: Array, chosen: int) -> float:
    """Of one class against the rest. A lone score is the log-odds already."""
    others = np.delete(scores, chosen)
    return float(scores[chosen] - (logsumexp(others) if len(others) else 0))


def _sides(model: Any, ids: list[int]) -> list[int | None]:
    """For each token, 0 in the context, 1 in the candidate, and None for [CLS] and [SEP]."""
    separators = np.isin(ids, model.tokenizer.separators)
    return [None if s else int(n > 1) for s, n in zip(separators, np.cumsum(separators))]


def _second(sides: list[int | None]) -> int:
    """Where the candidate starts: after the first [SEP]."""
    return sides.index(None, 1) + 1


def _draw_one_head(canvas: Canvas, weights: Array, tokens: list[str], sides: list[Any]) -> None:
    """The head whose words give most weight to the other text's. Of a long pair, both starts."""
    across = np.array([[{a, b} == {0, 1} for b in sides] for a in sides])
    block, head = np.unravel_index((weights * across).sum(axis=(2, 3)).argmax(), weights.shape[:2])
    second = _second(sides)
    first = min(second, max(MOST_WORDS // 2, MOST_WORDS - len(tokens) + second))
    shown = [*range(first), *range(second, len(tokens))][:MOST_WORDS]
    labels, axes = [tokens[n] for n in shown], canvas.subplots()
    matrix = weights[block, head][np.ix_(shown, shown)]
    image = heat_map(axes, matrix, labels, labels, cmap=UNSIGNED, vmin=0)
    axes.axhline(first - 0.5, color=ORANGE, linewidth=1)
    axes.axvline(first - 0.5, color=ORANGE, linewidth=1)
    title = f"layer {block + 1}, head {head + 1} looks most across the two texts"
    if len(shown) < len(tokens):
        title += f"\nthe start of each: {len(shown)} of {len(tokens)} tokens"
    axes.set_title(title, size=10)
    canvas.colorbar(image, label="weight that a row gives to a column", shrink=0.6)


def _draw_every_head(axes: Axes, weights: Array, boundary: float) -> None:
    """A small square for each head. `boundary` is the share of the tokens that the context has."""
    blocks, heads, tokens, _ = weights.shape
    runs = np.arange(0, tokens, -(-tokens // _PIXELS))  # a long pair's tokens share pixels
    for block, head in np.ndindex(blocks, heads):
        small = np.maximum.reduceat(np.maximum.reduceat(weights[block, head], runs), runs, axis=1)
        x, y, side = head + 0.54, block + 0.54, 0.92
        style = {"cmap": UNSIGNED, "vmin": 0, "interpolation": "nearest"}
        axes.imshow(np.sqrt(small), extent=(x, x + side, y + side, y), **style)  # type: ignore[arg-type]
        axes.vlines(x + boundary * side, y, y + side, ORANGE, linewidth=0.5)
        axes.hlines(y + boundary * side, x, x + side, ORANGE, linewidth=0.5)
    axes.set(xlim=(0.5, heads + 0.5), xticks=range(1, heads + 1), xlabel="head")
    axes.set(ylim=(blocks + 0.5, 0.5), yticks=range(1, blocks + 1), ylabel="layer")
    axes.set_title("every head, each on its own scale; the lines end the context", size=10)
    axes.spines[:].set_visible(False)
