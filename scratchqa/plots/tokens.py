"""What a language model expected at each token that it writes, or reads."""

from typing import Any

import numpy as np
from scipy.special import softmax

from scratchqa.data import Conversation, ReadingExample
from scratchqa.layer import forward_only
from scratchqa.models import LanguageModel
from scratchqa.models.generator.sequences import Completion, batch_of, question_prompt
from scratchqa.plots.picture import BLUE, CELL, GREY, Picture, brief, plain
from scratchqa.utils.errors import InputError

_MOST_TOKENS = 40


def generator_explanation(model: LanguageModel, example: Any) -> Picture:
    """The probability of each token of its reply, or of a text, beside the likeliest other."""
    title, sequence = _completion(model, example)
    if not (chosen := list(sequence.ids[sequence.given :])):
        raise InputError("The text has under two tokens, so there is nothing to draw.")
    with forward_only():
        p = softmax(model.network(batch_of([sequence]))[0], axis=1)
    rows = np.arange(len(chosen))
    own = p[rows, chosen]
    p[rows, chosen] = 0

    def spelling(id: int) -> str:
        return brief(model.tokenizer.spelling(id).replace("\n", "\\n").replace(" ", "·"))

    summary = (
        "The probability that a language model gave to each token, and to its likeliest rival."
    )
    picture = Picture(7, 1.6 + 1.3 * CELL * len(chosen), summary)
    axes = picture.subplots()
    axes.barh(rows, own, color=BLUE, label="this token")
    others = axes.barh(rows, p.max(axis=1), left=own, color=GREY, label="the likeliest other")
    axes.bar_label(others, list(map(spelling, p.argmax(axis=1))), padding=3, fontsize=8)
    axes.set_yticks(rows, list(map(spelling, chosen)), fontsize=9)
    axes.set(xlim=(0, 1.2), xticks=np.linspace(0, 1, 6), ylim=(len(chosen) - 0.5, -0.5))
    plain(axes, xlabel="probability, given all the tokens before")
    picture.legend(loc="outside lower center", ncols=2, frameon=False)
    picture.suptitle(brief(title, 70))
    return picture.finished()


def _completion(model: LanguageModel, example: Any) -> tuple[str, Completion]:
    match example:
        case str():
            ids = model.tokenizer.encode(example)[: min(_MOST_TOKENS + 1, model.settings.positions)]
            return example, Completion(ids, 1)
        case ReadingExample(title, passage):
            prompt = model.tokenizer.encode_chat(question_prompt(title, [passage]))
        case Conversation():
            title, prompt = example.prompt[-1].content, model.tokenizer.encode_chat(example.prompt)
        case _:
            raise InputError("A generator's picture needs a text, a question or a conversation.")
    reply = list(model.tokens_after(prompt, _MOST_TOKENS))
    ending = [model.tokenizer.end] if len(reply) < _MOST_TOKENS else []
    return title, Completion([*prompt, *reply, *ending], len(prompt))
