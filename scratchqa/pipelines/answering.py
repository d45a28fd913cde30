"""The last stage: a reader marks the answer in the best passages, or a generator writes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Array
from scratchqa.data import ReadingExample, ReadingSet
from scratchqa.models import LanguageModel, Reader
from scratchqa.models.generator.sequences import NO_ANSWER, question_prompt
from scratchqa.pipelines.answer import Answer
from scratchqa.pipelines.indexing import titled
from scratchqa.pipelines.search import Hit
from scratchqa.tasks.reading import Span
from scratchqa.text.answer_metrics import answer_words
from scratchqa.text.terms import search_terms
from scratchqa.utils.errors import InputError, warn

# These were chosen on dev data, by benchmarks/ask_settings.py.
RERANKED = 10  # passages
READ = 4  # at most
READER_TEMPERATURE = 4.0  # its log-odds are divided by this, since it is surer than it is right
THRESHOLD = 0.05

_GIVEN = 2  # passages that a generator is given, at most
_LISTED = 5  # passages in an answer


class Evidence(NamedTuple):
    """The passages, best first, and any log-odds from the reranker that each is relevant."""

    hits: Sequence[Hit]
    log_odds: Array | None

    @property
    def relevance(self) -> Array:
        """With no log-odds, only a passage's rank is known, and 1 over that stands in."""
        from scipy.special import expit

        ranks = np.arange(1, len(self.hits) + 1)
        return 1 / ranks if self.log_odds is None else expit(self.log_odds)

    def confidences(
        self, span_scores: Sequence[float], temperature: float = READER_TEMPERATURE
    ) -> Array:
        """For the first passages: that each is relevant, times that its span is the answer."""
        from scipy.special import expit, logit

        p = np.array(span_scores)
        if self.log_odds is not None:  # or the reader alone must tell when to decline
            p = expit(logit(p) / temperature)
        return self.relevance[: len(p)] * p

    def could_beat(self, confidence: float, after: int) -> bool:
        """No confidence is above its passage's relevance, so there is seldom need to read on."""
        return bool((self.relevance[after:] >= confidence).any())


def read_answer(model: Reader, question: str, evidence: Evidence, threshold: float) -> Answer:
    hits = evidence.hits
    spans: list[Span] = []
    for hit in hits[:READ]:
        spans += spans_in(model, question, [hit])
        confidence = evidence.confidences([span.score for span in spans])
        if not evidence.could_beat(max(threshold, *confidence), after=len(spans)):
            break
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


def written_answer(
    model: LanguageModel, question: str, evidence: Evidence, threshold: float
) -> Answer:
    """A generator will answer anything, so it is given only what the reranker finds relevant."""
    hits = evidence.hits
    relevance = evidence.relevance[:_GIVEN]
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
