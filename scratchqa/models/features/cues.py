"""Does a candidate offer the kind of thing that its question asks for?

"When was it built?" wants a year that the question does not have. Word vectors hardly tell one
number or name from another, and overlap rewards only what the question already says. The cues are
for English: in another language, every question is of the kind "other".
"""

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.models.features.overlap import content_words
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import word_sets

CUE_WIDTH = 4 * 3 + 1

_NUMBER_WORDS = """
    one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty dozen
    hundred thousand million billion
"""


def cues(corpus: Corpus) -> Array:
    """Each kind of question crossed with each kind of offer, and then a length: (pairs, 13)."""
    crossed = _asked(corpus)[:, :, None] * _offered(corpus)[:, None, :]
    length = np.log1p(corpus.candidates.lengths) / 3  # about 1 for a usual sentence
    return np.column_stack([crossed.reshape(-1, CUE_WIDTH - 1), length])


def _asked(corpus: Corpus) -> Array:
    """Whether the question wants a date, a number, a name, or some other thing: (pairs, 4)."""

    def has(*some: str) -> Array:
        return corpus.context_sets @ np.array([word in some for word in corpus.words], float) > 0

    date = has("when", "year", "date")
    number = has("how") & has("many", "much", "long", "old", "far", "fast", "often", "tall", "big")
    name = has("who", "whom", "whose", "where")
    return np.stack([date, number, name, ~(date | number | name)], axis=1)


def _offered(corpus: Corpus) -> Array:
    """Whether the candidate adds a year, a number, and up to three names: (pairs, 3)."""
    words, candidates, spelt = corpus.words, corpus.candidates, set(_NUMBER_WORDS.split())
    present = corpus.candidate_sets
    new = present - present * corpus.context_sets
    years = np.array([len(w) == 4 and w.isdigit() and w[0] in "12" for w in words], bool)
    numbers = np.array([w[0].isdigit() or w in spelt for w in words], bool) & ~years

    is_name = corpus.capitals.values & (candidates.positions > 0)  # any first word has a capital
    names = Ragged(candidates.values[is_name], candidates.like(is_name.astype(int)).sum())
    new_names = (word_sets(names, len(words)) * new) @ content_words(words)
    return np.stack([new @ years > 0, new @ numbers > 0, np.minimum(new_names, 3) / 3], axis=1)
