"""The second stage: a model that reads the question with each of the best few passages."""

from collections.abc import Sequence
from dataclasses import replace

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.data.documents import Passage
from scratchqa.models import Scorer
from scratchqa.pipelines.indexing import titled
from scratchqa.pipelines.search import Hit
from scratchqa.text.sentences import split_sentences

_SHORTEST = 40  # characters in a piece that may still be cut


def reranked(model: Scorer, question: str, hits: Sequence[Hit]) -> list[Hit]:
    """The hits, best first, with the network's scores. Those are log-odds, if it gives any."""
    scores = passage_scores(model, question, hits)
    rescored = [replace(hit, score=score) for hit, score in zip(hits, scores.tolist())]
    return sorted(rescored, key=lambda hit: -hit.score)


def passage_scores(model: Scorer, question: str, passages: Sequence[Passage]) -> Array:
    """A passage's score is that of its best piece, each of which is read under its title.

    The pieces are sentences, for a model that has learned from those. A piece that is more than the
    model reads is cut in two, so that no text is lost.
    """
    each = [[p.text] if model.reads_passages else [*split_sentences(p.text)] for p in passages]
    # Where the question and the title are the longer part, cutting the piece would not help.
    shortest = [max(len(question) + len(titled(p, "")), _SHORTEST) for p in passages]
    while True:
        texts = [[titled(p, piece) for piece in pieces] for p, pieces in zip(passages, each)]
        data = model.prepare([Example(question, own) for own in texts])
        unread = data.corpus.labels.like(model.unread(data))
        finer = [
            [
                part
                for piece, lost in zip(*own)
                for part in (_halves(piece, least) if lost else [piece])
            ]
            for least, *own in zip(shortest, each, unread)
        ]
        if finer == each:
            model.warn_of_cuts(data)
            return unread.like(model.network_scores(data)[:, 0]).maxima()
        each = finer


def _halves(text: str, shortest: int) -> list[str]:
    """They share a fifth of the text, so that no phrase is only ever seen cut in two."""
    if len(text) <= shortest:
        return [text]
    first_end, second_start = (round(len(text) * share) for share in (0.6, 0.4))
    return [text[:first_end], text[second_start:]]
