"""The terms by which BM25 compares texts: the stems of their content words."""

from functools import lru_cache

from scratchqa.text.tokens import tokenize

_STOP_WORDS = """
    a about after all also am an and any are as at be been before but by can could did do does for
    from had has have he her him his how i if in into is it its many me much my no not of on or our
    she should so than that the their them then there these they this those to us was we were what
    when where which who whom whose why will with would you your 's
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def search_terms(text: str) -> list[str]:
    """
    >>> search_terms("When are the exams starting?")
    ['exam', 'start']
    """
    return [stem(word) for word in tokenize(text) if word[0].isalnum() and word not in STOP_WORDS]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """The word without its English ending: "opens" and "opening" are both "open"."""
    from snowballstemmer import stemmer

    return str(stemmer("english").stemWord(word))
