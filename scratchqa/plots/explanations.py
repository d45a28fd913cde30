"""Why did a model score an example as it did? Each model shows its own insides."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.errors import InputError
from scratchqa.layers import CosineAttention
from scratchqa.layers.turn_matcher import DOT_SCALE
from scratchqa.plots import sentences, word_matrices
from scratchqa.plots.picture import Picture, brief
from scratchqa.plots.word_matrices import Sentence
from scratchqa.ragged import Ragged
from scratchqa.text import tokenize
from scratchqa.training.trained import Trained
from scratchqa.watch import watching


def explain(trained: Trained, example: Example, candidate: int | None = None) -> Picture:
    """Draw one candidate, by default the best, as the model saw it. XNet shows them all."""
    if trained.model.device != "cpu":
        raise InputError("Pictures are drawn on the CPU. Load the model with device='cpu'.")
    if not example.candidates or not 0 <= (candidate or 0) < len(example.candidates):
        raise InputError(f"There is no such candidate: the example has {len(example.candidates)}.")
    if trained.model.name == "xnet":
        return _xnet(trained, example)
    scores = next(trained.predict([example]))
    chosen = int(np.argmax(scores)) if candidate is None else candidate
    pair = replace(example, candidates=[example.candidates[chosen]], labels=None)
    if not (tokenize(" ".join(pair.context)) and tokenize(pair.candidates[0])):
        raise InputError("The context or the candidate has no words, so there is nothing to draw.")
    picture = _PAIRWISE[trained.model.name](trained, pair)
    rank = 1 + sum(score > scores[chosen] for score in scores)
    place = f", ranked {rank} of {len(scores)}" if len(scores) > 1 else ""
    picture.suptitle(f"Score {scores[chosen]:.2f}{place}: {brief(pair.candidates[0], 50)}")
    return picture.finished()


def _ap_mpcnn(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    both = [_sentence(trained, text) for text in (" ".join(pair.context), *pair.candidates)]
    width, height = word_matrices.size_for(*both)
    picture = Picture(max(width, 8), height + 3)
    above, below = picture.subfigures(2, height_ratios=[height, 3], squeeze=False)[:, 0]
    word_matrices.draw_cosine_attention(above, *both)
    inputs = [Ragged.of([vectors]) for _, vectors in both]
    if model.settings.attention:
        inputs, _ = CosineAttention()(*inputs)
    else:
        above.suptitle("This model has attention=false, and does not use these weights.", size=9)
    for axes, name, (words, _), x in zip(
        below.subplots(1, 2), ("question", "answer"), both, inputs
    ):
        convolutions, padding = model.encoder.block.convs, model.settings.padding
        sentences.draw_winners(axes, (words, x.values), convolutions, padding)
        axes.set_title(f"max pool of the {name}", size=10)
    return picture


def _dual_entailment(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    a, b = _output_of("encoder", trained, pair)
    heard = float(model.settings.alignment)  # without alignment, all words weigh the same
    words_a, words_b = map(tokenize, (" ".join(pair.context), *pair.candidates))
    return word_matrices.alignment((words_a, heard * a), (words_b, b))


def _xnet(trained: Trained, example: Example) -> Picture:
    items = [f"{n}. {text}" for n, text in enumerate(example.context, start=1) if tokenize(text)]
    items += [name for name in trained.model.grounding.vector_kinds if name in example.vectors]
    h, e = (_output_of(path, trained, example).values for path in ("extractor", "side"))
    logits = Ragged((h @ e.T).ravel(), [len(e)] * len(h))
    model: Any = trained.model
    weights = model.attention.softmax(logits)[0].values.reshape(len(h), len(e))
    scores = next(trained.predict([example]))
    return sentences.sentence_scores(example.candidates, scores, dict(zip(items, weights.T)))


def _mt_hcnn(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    texts = [*filter(tokenize, pair.context[-model.settings.turns :]), *pair.candidates]
    *turns, reply = (_sentence(trained, text, DOT_SCALE) for text in texts)
    return word_matrices.interactions(turns or [(["(blank)"], 0 * reply[1][:1])], reply)


def _sentence(trained: Trained, text: str, scale: float = 1) -> Sentence:
    """From the model's own table, which training may have changed."""
    words, model = tokenize(text), trained.model
    table = next(p.value for name, p in model.parameters().items() if name.endswith("lookup.table"))
    pieces = [model.grounding.vectors.rows(word) for word in words]
    return words, scale * np.array([table[rows].sum(axis=0) / max(len(rows), 1) for rows in pieces])


def _output_of(path: str, trained: Trained, example: Example) -> Array:
    outputs = {}
    with watching(trained.model, lambda call: outputs.update({call.path: call.result[0]})):
        next(trained.predict([example]))
    return outputs[path]


_PAIRWISE: dict[str, Callable[[Trained, Example], Picture]] = {
    "ap-mpcnn": _ap_mpcnn,
    "dual-entailment": _dual_entailment,
    "mt-hcnn": _mt_hcnn,
}
