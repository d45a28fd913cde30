"""Plain text into sentences."""

from collections.abc import Iterator
from itertools import pairwise

import regex

_STOP = r"[\p{Sentence_Terminal}--[.!?]]"  # of other scripts, which syntok ignores
_BRACKETS = "「」", "『』", "（）", "“”", "【】", "《》"
_BRACKETED = "|".join(f"{a}[^{a}{b}\n]{{0,300}}{b}" for a, b in map(list, _BRACKETS))
_ENDS = regex.compile(
    rf"""(?V1x)
      \n \s* \n
    | (?: {_BRACKETED} )  # a quotation is whole, and may end its sentence if that does not go on
      (?: (?<= {_STOP} [\p{{Pe}}\p{{Pf}}]+ ) (?! [とっなのをがはも，、,] | {_STOP} )
        | (*SKIP)(*FAIL) )
    | (?! (?<= \d ) ． \d ) {_STOP}+ [\p{{Pe}}\p{{Pf}}]*
    | [.!?] ["”)]? (?: \[ [\w\x20]{{1,20}} \] )+ (?= \s+ ["“(]? [\p{{Lu}}\d] )  # footnote marks
    """
)


def split_sentences(text: str) -> list[str]:
    """The sentences as they were written, each on one line. A single line break is a space."""
    from syntok.segmenter import segment
    from syntok.tokenizer import Tokenizer

    tokenizer = Tokenizer(emit_hyphen_or_underscore_sep=True, replace_not_contraction=False)
    sentences = (
        "".join(token.spacing + token.value for token in tokens).strip()
        for passage in _passages(text)
        for tokens in segment(tokenizer.tokenize(" ".join(passage.split())))
    )
    return list(filter(None, sentences))


def _passages(text: str) -> Iterator[str]:
    ends = [0, *(end.end() for end in _ENDS.finditer(text)), len(text)]
    return (text[start:end] for start, end in pairwise(ends))
