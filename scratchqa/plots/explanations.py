"""Why did a model score an example as it did? Each model shows its own insides."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from scratchqa.data import Example
from scratchqa.layers import CosineAttention, Join, MaxAttention, SequenceSoftmax
from scratchqa.models import LanguageModel, Reader
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.mt_hcnn.network import WordGrid
from scratchqa.models.trained import Trained
from scratchqa.plots import retriever, sentences, spans, tokens, transformer, word_matrices
from scratchqa.plots.picture import Picture, brief
from scratchqa.plots.word_matrices import Sentence
from scratchqa.ragged import Ragged
from scratchqa.text import tokenize
from scratchqa.utils.errors import InputError
from scratchqa.utils.hooks import Call, watching


def explain(trained: Trained, example: Any, candidate: int | None = None) -> Picture:
    """Draw one candidate, by default the best, as the model saw it. XNet shows them all.

    A reader takes a `ReadingExample`, and a generator that, a `Conversation` or a text.
    """
    if trained.model.device != "cpu":
        raise InputError("Pictures are drawn on the CPU. Load the model with device='cpu'.")
    if isinstance(trained.model, Reader):
        return spans.reader_explanation(trained.model, example, trained.threshold)
    if isinstance(trained.model, LanguageModel):
        return tokens.generator_explanation(trained.model, example)
    if not example.candidates or not 0 <= (candidate or 0) < len(example.candidates):
        raise InputError(f"There is no such candidate: the example has {len(example.candidates)}.")
    own = isinstance(trained.model, CustomModel)
    if trained.model.name == "xnet" and not own:
        return _xnet(trained, example)
    rows = np.reshape(next(trained.predict([example])), (len(example.candidates), -1))
    scores = rows.max(axis=1)  # of several classes, the probability of the likeliest
    chosen = int(np.argmax(scores)) if candidate is None else candidate
    pair = replace(example, candidates=[example.candidates[chosen]], labels=None)
    needed = [*pair.candidates]
    if not own and not trained.scorer.reads_passages:
        needed.append(" ".join(pair.context))
    if not all(map(tokenize, needed)):
        raise InputError("The context or the candidate has no words, so there is nothing to draw.")
    picture = (_own if own else _PAIRWISE[trained.model.name])(trained, pair)
    verdict = f"Score {scores[chosen]:.2f}"
    if rows.shape[1] > 1:
        verdict = f"{brief(trained.classes[rows[chosen].argmax()], 30)} {scores[chosen]:.2f}"
    elif len(scores) > 1:
        verdict += f", ranked {1 + sum(scores > scores[chosen])} of {len(scores)}"
    picture.suptitle(f"{verdict}: {brief(pair.candidates[0], 50)}")
    return picture.finished()


def _ap_mpcnn(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    both = [_sentence(trained, text) for text in (" ".join(pair.context), *pair.candidates)]
    width, height = word_matrices.size_for(*both)
    summary = "The cosines of the question's words with the answer's, and the n-grams that won."
    picture = Picture(max(width, 8), height + 3, summary)
    above, below = picture.subfigures(2, height_ratios=[height, 3], squeeze=False)[:, 0]
    word_matrices.draw_cosine_attention(above, *both)
    inputs = q, a = [Ragged.of([vectors]) for _, vectors in both]
    if model.settings.attention:
        inputs, _ = CosineAttention()(q, a)
        if model.settings.max_attention:
            matched = MaxAttention()(q, a)[0], MaxAttention()(a, q)[0]
            inputs = [Join()(*parts)[0] for parts in zip(inputs, matched)]
    else:
        above.suptitle("This model has attention=false, and does not use these weights.", size=9)
    for axes, name, (words, _), x in zip(
        below.subplots(1, 2), ("question", "answer"), both, inputs
    ):
        convolutions, padding = model.network.encoder.block.convs, model.settings.padding
        sentences.draw_winners(axes, (words, x.values), convolutions, padding)
        axes.set_title(f"max pool of the {name}", size=10)
    return picture


def _dual_entailment(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    own, other = _call_of("align", trained, pair).arguments
    scale = float(model.settings.alignment)  # without alignment, all words weigh the same
    words_a, words_b = map(tokenize, (" ".join(pair.context), *pair.candidates))
    return word_matrices.alignment((words_a, scale * own[0]), (words_b, other[0]))


def _xnet(trained: Trained, example: Example) -> Picture:
    items = [f"{n}. {text}" for n, text in enumerate(example.context, start=1) if tokenize(text)]
    items += [name for name in trained.model.spec.vector_kinds if name in example.vectors]
    h, e = (x.values for x in _call_of("attention", trained, example).arguments)
    logits = Ragged((h @ e.T).ravel(), [len(e)] * len(h))
    weights = SequenceSoftmax()(logits)[0].values.reshape(len(h), len(e))
    rows, labels = np.reshape(next(trained.predict([example])), (len(h), -1)), example.candidates
    if rows.shape[1] > 1:
        labels = [f"{trained.classes[row.argmax()]}: {text}" for row, text in zip(rows, labels)]
    return sentences.sentence_scores(labels, rows.max(axis=1), dict(zip(items, weights.T)))


def _mt_hcnn(trained: Trained, pair: Example) -> Picture:
    model: Any = trained.model
    texts = [*filter(tokenize, pair.context[-model.settings.turns :]), *pair.candidates]
    whole = (_sentence(trained, text, WordGrid.scale) for text in texts)
    *turns, reply = ((words[: WordGrid.size], x[: WordGrid.size]) for words, x in whole)
    return word_matrices.interactions(turns or [(["(blank)"], 0 * reply[1][:1])], reply)


def _own(trained: Trained, pair: Example) -> Picture:
    """Nothing is known of the model's insides, so ask its backward pass which words mattered.

    Of several classes, it is asked about the likeliest.
    """
    call = _call_of("scorer", trained, pair)
    score, saved = call.result
    gradients = call.layer.backward(saved, (score == score.max()).astype(score.dtype))
    call.layer.zero_grad()
    texts = {"context": " ".join(pair.context), "candidate": pair.candidates[0]}
    return sentences.saliency(
        {
            name: (tokenize(text), (x * d_x).values.sum(axis=1))
            for (name, text), x, d_x in zip(texts.items(), call.arguments, gradients)
            if len(x.values)
        }
    )


def _sentence(trained: Trained, text: str, scale: float = 1) -> Sentence:
    """From the model's own table, which training may have changed."""
    words, model = tokenize(text), trained.model
    table = next(p.value for name, p in model.parameters().items() if name.endswith("lookup.table"))
    pieces = [model.spec.vectors.rows(word) for word in words]
    return words, scale * np.array([table[rows].sum(axis=0) / max(len(rows), 1) for rows in pieces])


def _call_of(path: str, trained: Trained, example: Example) -> Call:
    """The forward pass of one part of the network, as it scores an example."""
    model, calls = trained.scorer, {}
    data = model.prepare([example])
    with watching(model.network, lambda call: calls.update({call.path: call})):
        model.network(model.batch(data, np.arange(len(example.candidates))))
    return calls[path]


_PAIRWISE: dict[str, Callable[[Trained, Example], Picture]] = {
    "ap-mpcnn": _ap_mpcnn,
    "dual-entailment": _dual_entailment,
    "mt-hcnn": _mt_hcnn,
    "transformer": lambda trained, pair: transformer.explanation(trained.model, pair),
    "retriever": lambda trained, pair: retriever.explanation(trained.model, pair),
}
