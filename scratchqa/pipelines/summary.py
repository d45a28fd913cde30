"""Summarising a plain text by picking some of its sentences."""

from collections.abc import Mapping, Sequence
from itertools import islice
from reprlib import repr as brief

from scratchqa.data.example import MAX_CANDIDATES, MAX_CHARACTERS
from scratchqa.metrics import top
from scratchqa.models.trained import Trained
from scratchqa.text.sentences import split_sentences
from scratchqa.utils.errors import InputError

MAX_DOCUMENT = 2_000_000  # characters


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
    candidates = _candidates(text)
    context = [title] if title else []
    context += [captions] if isinstance(captions, str) else captions
    scores = trained.score(context, candidates, vectors=vectors)
    return [candidates[number] for number in top(scores, sentences)]


def _candidates(text: str) -> list[str]:
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"The text is over the limit of {MAX_DOCUMENT:,} characters. Split it.")
    found = list(islice(split_sentences(text), MAX_CANDIDATES + 1))
    if not found:
        raise InputError("The text is blank. Check that it was saved in full.")
    if len(found) > MAX_CANDIDATES:
        raise InputError(f"The text is over the limit of {MAX_CANDIDATES:,} sentences. Split it.")
    if len(longest := max(found, key=len)) > MAX_CHARACTERS:
        raise InputError(
            f"The sentence {brief(longest)} is over the limit of {MAX_CHARACTERS:,} characters. "
            "End each sentence with a full stop or a blank line."
        )
    return found
