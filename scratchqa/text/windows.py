"""A text that may be longer than a model can read, as windows that are not."""

from typing import NamedTuple

import numpy as np

from scratchqa.backend import Indices
from scratchqa.text.pair_tokenizer import PairTokenizer


class Window(NamedTuple):
    """Some of the text's tokens, between the tokens that every window has."""

    ids: Indices
    segments: Indices
    first: int  # the place of the first token that is the text's own
    offsets: Indices  # for each of the text's own tokens, its characters: (tokens, 2)


def windows(
    tokenizer: PairTokenizer,
    text: str,
    size: int,
    overlap: int = 0,
    *,
    question: str | None = None,
    prompt: str = "",
) -> list[Window]:
    """Each has at most `size` tokens: [CLS] question [SEP] text [SEP], or [CLS] prompt text [SEP].

    Neighbours share `overlap` tokens, so that no answer up to that length is only ever seen cut in
    two. What stands before the text gets half of a window at most.
    """
    texts = [prompt + text] if question is None else [question, text]
    encoding = tokenizer.encode_whole(*texts)
    ids, segments = np.array(encoding.ids), np.array(encoding.type_ids) * tokenizer.has_segments
    offsets = np.array(encoding.offsets).reshape(-1, 2) - len(prompt)
    sides = np.array([-1 if side is None else side for side in encoding.sequence_ids])

    is_own = (sides == len(texts) - 1) & ((offsets[:, 1] > 0) | (not prompt))
    is_lead = (sides >= 0) & ~is_own
    fixed = np.flatnonzero((sides < 0) | (is_lead & (np.cumsum(is_lead) <= longest_lead(size))))
    own, room = np.flatnonzero(is_own), size - len(fixed)
    overlap = min(overlap, room // 2)

    found = []
    for start in range(0, max(len(own) - overlap, 1), room - overlap):
        some = own[start : start + room]
        places = np.union1d(fixed, some)
        first = int(np.searchsorted(places, some[0])) if len(some) else 0
        found.append(Window(ids[places], segments[places], first, offsets[some]))
    return found


def longest_lead(size: int) -> int:
    """How many tokens of a question are read. A pair has up to four separators."""
    return (size - 4) // 2
