"""Summarising a plain text by picking some of its sentences."""

from collections.abc import Mapping, Sequence

from scratchqa.data.example import MAX_CANDIDATES
from scratchqa.metrics import top
from scratchqa.models.trained import Trained
from scratchqa.text.sentences import split_sentences
from scratchqa.utils.errors import InputError

MAX_CHARACTERS = 2_000_000  # in one document


def summarize(
    trained: Trained,
    text: str,
    *,
    sentences: int = 3,
    title: str | None = None,
    captions: Sequence[str] = (),
    vectors: Mapping[str, Sequence[float]] | None = None,
) -> list[str]:
    """The sentences that the model scores highest, in the order of the text."""
    trained.need_one_score("a summary")
    if sentences < 1:
        raise InputError(f"A summary has at least one sentence, and not {sentences}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
    candidates = split_sentences(text)
    if not 0 < len(candidates) <= MAX_CANDIDATES:
        raise InputError(
            f"The text has {len(candidates):,} sentences. Give from 1 to {MAX_CANDIDATES:,}."
        )
    context = [title] if title else []
    context += [captions] if isinstance(captions, str) else captions
    scores = trained.score(context, candidates, vectors=vectors)
    return [candidates[number] for number in top(scores, sentences)]
