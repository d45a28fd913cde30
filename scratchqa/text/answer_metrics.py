"""Exact match and F1, by which SQuAD (Rajpurkar et al. 2016) judges an answer.

Both ignore case, punctuation and articles, and take the best over the right answers. Where there is
none, only "" is right.
"""

import re
import string
from collections import Counter
from collections.abc import Sequence

_PUNCTUATION = str.maketrans("", "", string.punctuation + "，。、；：？！（）《》〈〉「」『』【】")
_ARTICLES = re.compile(r"\b(a|an|the)\b")
_CHINESE = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def exact_match(answer: str, right: Sequence[str]) -> float:
    return float(any(answer_words(answer) == answer_words(one) for one in right or [""]))


def answer_f1(answer: str, right: Sequence[str]) -> float:
    """The harmonic mean of the share of its words that are right, and of the right ones it has."""
    if not right:
        return exact_match(answer, right)
    return max(_f1(answer, one) for one in right)


def answer_words(text: str, by_characters: bool = True) -> list[str]:
    """Chinese puts no spaces between words, so each of its characters counts as one.

    >>> answer_words("The Eiffel Tower, 巴黎")
    ['eiffel', 'tower', '巴', '黎']
    """
    text = text.lower().translate(_PUNCTUATION)
    return _ARTICLES.sub(" ", _CHINESE.sub(r" \g<0> ", text) if by_characters else text).split()


def _f1(answer: str, right: str) -> float:
    """Against an English answer, a Chinese name is one word, as in SQuAD's own script."""
    is_english = re.search("[A-Za-z]", right) and not _CHINESE.search(right)
    return overlap_f1(*(Counter(answer_words(text, not is_english)) for text in (answer, right)))


def overlap_f1(a: Counter[str], b: Counter[str]) -> float:
    """Twice the words that two texts share, over the words of both."""
    return 2 * (a & b).total() / max(a.total() + b.total(), 1)
