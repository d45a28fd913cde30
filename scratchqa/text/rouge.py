"""ROUGE (Lin 2004): the n-gram overlap of a summary with those that people wrote."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from scratchqa.text.tokens import tokenize

KINDS = {"ROUGE-1": "rouge1", "ROUGE-2": "rouge2", "ROUGE-L": "rougeL"}


def rouge(summary: str, references: Sequence[str], kind: str = "ROUGE-1") -> float:
    """The F1 against the reference that suits the summary best."""
    return float(_scorer(KINDS[kind]).score_multi(references, summary)[KINDS[kind]].fmeasure)


def rouge_scores(summary: str, references: Sequence[str]) -> dict[str, float]:
    """Every kind, against the one reference with the best ROUGE-1, as SciTLDR's authors take it."""
    best = max(references, key=lambda reference: rouge(summary, [reference]))
    return {kind: rouge(summary, [best], kind) for kind in KINDS}


def greedy_choice(sentences: Sequence[str], references: Sequence[str], most: int) -> list[int]:
    """The numbers of up to `most` sentences, each the one that raises ROUGE-1 most, if any does."""
    chosen: list[int] = []
    best = 0.0
    while len(chosen) < min(most, len(sentences)):
        so_far = " ".join(sentences[number] for number in chosen)
        rest = (number for number in range(len(sentences)) if number not in chosen)
        scores = {number: rouge(f"{so_far} {sentences[number]}", references) for number in rest}
        winner = max(scores, key=lambda number: scores[number])
        if scores[winner] <= best:
            break
        chosen.append(winner)
        best = scores[winner]
    return chosen


class _Tokenizer:
    """rouge-score's own, with stemming, except for words with letters or digits beyond ASCII.

    It would throw those away, and so give 0 to two identical Chinese or Russian texts.
    """

    def tokenize(self, text: str) -> list[str]:
        return [token for chunk in normalize("NFC", text).split() for token in _tokens(chunk)]


@lru_cache(maxsize=100_000)  # stemming is most of the work
def _tokens(chunk: str) -> list[str]:
    if not any((c.isalpha() or c.isdecimal()) and not c.isascii() for c in chunk):
        return list(_english().tokenize(chunk))
    tokens = []
    for word in tokenize(chunk):
        if word[0].isalnum():
            tokens += _tokens(word) if word.isascii() else [word]
    return tokens


@cache
def _english() -> Any:
    from rouge_score.tokenizers import DefaultTokenizer

    return DefaultTokenizer(use_stemmer=True)


@cache
def _scorer(kind: str) -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer([kind], tokenizer=_Tokenizer())
