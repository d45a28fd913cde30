"""What a FAQ compares of two questions: their words, and among those, the content words."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TypeAlias

import regex

from scratchqa.text import terms
from scratchqa.text.terms import stem
from scratchqa.text.tokens import tokenize

Words: TypeAlias = tuple[str, ...]

# Other marks, such as those of C#, 5% and 1/2, have a meaning of their own.
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Ps}\p{Pe}\p{Pd}¿¡]")

# Beyond the stop words of a search: what questions on any subject are framed with.
_ENGLISH = """
    anyone being best doing far get go good just know like long make may might mine must need often
    out please possible shall some someone take tell thanks there up very want way 'd
"""
_CHINESE = (  # each character is a token
    "的了吗嗎呢吧啊呀嘛是在有没沒不和与與或也都就还還把被给給对對从從到我你您他她它们們这這那哪里裡儿兒"
    "谁誰什么麼怎样樣如何为為可以能会會要想该該多少几幾久个個一些时時候请請问問"
)
STOP_WORDS = terms.STOP_WORDS | {*_ENGLISH.split(), *_CHINESE}


def words_of(question: str) -> Words:
    """Its tokens, in lower case and without punctuation. A minus sign before a number is kept."""
    return tuple(
        token
        for token, after in pairwise([*tokenize(question), ""])
        if not _PUNCTUATION.fullmatch(token) or (token == "-" and after[:1].isdigit())
    )


def standard_form(words: Words) -> str:
    """What a model is shown, so that its score cannot depend on case or punctuation."""
    return " ".join(words) + "?"


def stems(words: Iterable[str]) -> list[str]:
    """The words without their English endings: "opens" and "opening" are both "open"."""
    return list(map(stem, words))


def on_topic(asked: Words, stored: Words) -> bool:
    """Whether they share a content word. If the stored one has none, all its words must recur."""
    if content := _content_stems(stored):
        return not content.isdisjoint(_content_stems(asked))
    return set(stored) <= set(asked)


def _content_stems(words: Words) -> set[str]:
    return {stem(word) for word in words if word[0].isalnum() and word not in STOP_WORDS}
