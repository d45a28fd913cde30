"""The last stage: a reader marks the answer in the best passages, or a generator writes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Array
from scratchqa.data import ReadingExample, ReadingSet
from scratchqa.functions import sigmoid
from scratchqa.models import LanguageModel, Reader
from scratchqa.models.generator.sequences import NO_ANSWER, question_prompt
from scratchqa.pipelines.answer import Answer
from scratchqa.pipelines.indexing import titled
from scratchqa.pipelines.search import Hit
from scratchqa.tasks.reading import Span
from scratchqa.text.answer_metrics import answer_words
from scratchqa.text.terms import search_terms
from scratchqa.utils.errors import InputError, warn

# These were chosen on dev data, by benchmarks/ask.py.
RERANKED = 10  # passages
READ = 2
THRESHOLD = 0.3

_LISTED = 5  # passages in an answer


class Evidence(NamedTuple):
    """The passages, best first, and any log-odds from the reranker that each is relevant."""

    hits: Sequence[Hit]
    log_odds: Array | None


def read_answer(model: Reader, question: str, evidence: Evidence, threshold: float) -> Answer:
    hits = evidence.hits
    spans = spans_in(model, question, hits[:READ])
    confidence = confidences(evidence.log_odds, [span.score for span in spans])
    best = max(range(len(spans)), key=lambda n: (bool(spans[n].answer), confidence[n]))
    if confidence[best] < threshold or not spans[best].answer:
        return Answer(question, None, float(confidence[best]), tuple(hits[:_LISTED]))
    passages = _with_first(hits, best)[:_LISTED]
    return Answer(
        question, spans[best].answer, float(confidence[best]), passages, 1, spans[best].start
    )


def spans_in(model: Reader, question: str, hits: Sequence[Hit]) -> list[Span]:
    """The best span of each passage. Its title is read too, but cannot be the answer."""
    texts = list(map(titled, hits))
    titles = [len(text) - len(hit.text) for text, hit in zip(texts, hits)]
    data = model.prepare(ReadingSet("", [ReadingExample(question, text) for text in texts]))
    return [
        span
        if span.start is None
        else Span(span.answer, span.start - n, span.start - n + len(span.answer), span.score)
        for span, n in zip(model.predictions(data, titles), titles)
    ]


def confidences(log_odds: Array | None, span_scores: Sequence[float]) -> Array:
    """That a passage is relevant, and that its span answers the question, multiplied.

    With no log-odds, all that is known of a passage is its rank, and 1 over that stands in.
    """
    ranks = np.arange(1, len(span_scores) + 1)
    return np.array(span_scores) * (1 / ranks if log_odds is None else sigmoid(log_odds[ranks - 1]))


def written_answer(
    model: LanguageModel, question: str, evidence: Evidence, threshold: float
) -> Answer:
    """A generator will answer anything, so it is given only what the reranker finds relevant."""
    hits = evidence.hits
    relevance = confidences(evidence.log_odds, [1.0] * len(hits[:READ]))
    declined = Answer(question, None, float(relevance[0]), tuple(hits[:_LISTED]))
    if relevance[0] < threshold:
        return declined
    sources = _fitting(model, question, [hit for hit, p in zip(hits, relevance) if p >= threshold])
    texts = list(map(titled, sources))
    text = model.reply(question_prompt(question, texts), model.settings.longest_answer)
    if threshold and text in ("", NO_ANSWER):
        return declined
    text = text or NO_ANSWER
    first = next((n for n, hit in enumerate(sources) if text in hit.text), 0)
    start = hits[first].text.find(text)
    passages, supported = _with_first(hits, first)[:_LISTED], is_supported(text, texts)
    return Answer(
        question,
        text,
        declined.confidence,
        passages,
        len(sources),
        start if start >= 0 else None,
        supported,
    )


def is_supported(answer: str, passages: Sequence[str]) -> bool:
    """Are all its content words in the passages? Of an answer with none, every word must be."""
    words = search_terms if search_terms(answer) else answer_words
    return set(words(answer)) <= set(words(" ".join(passages)))


def _fitting(model: LanguageModel, question: str, hits: Sequence[Hit]) -> Sequence[Hit]:
    """As many of the best passages as leave room for an answer."""
    for count in range(len(hits), 0, -1):
        prompt = question_prompt(question, list(map(titled, hits[:count])))
        if model.room_after(model.tokenizer.encode_chat(prompt)) >= model.settings.longest_answer:
            if count < len(hits):
                left_out = "; ".join(hit.place for hit in hits[count:])
                warn(f"The generator has no room for these passages, and drops them: {left_out}.")
            return hits[:count]
    raise InputError(
        f"The generator reads {model.settings.positions:,} tokens, which is too few for "
        f"{hits[0].place} with the question and an answer. Name another with --reader."
    )


def _with_first(hits: Sequence[Hit], first: int) -> tuple[Hit, ...]:
    return hits[first], *hits[:first], *hits[first + 1 :]
