"""Plain text into sentences."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

import regex

# syntok ignores the stops of other scripts, and ours where no space follows, as in Chinese.
_STOP = r"(?: [\p{Sentence_Terminal}--[.!?]] | (?<= [\p{Han}\p{Hiragana}\p{Katakana}] ) [!?]+ )"
_BRACKETS = "「」", "『』", "（）", "“”", "【】", "《》"
_BRACKETED = "|".join(f"{a}[^{a}{b}\n]{{0,300}}{b}" for a, b in map(list, _BRACKETS))
_ENDS = regex.compile(
    rf"""(?V1x)
      \n \s* \n
    | (?: {_BRACKETED} )  # a quotation is whole, and may end its sentence if that does not go on
      (?: (?<= {_STOP} [\p{{Pe}}\p{{Pf}}]+ ) (?! [とっなのをがはも，、,] | {_STOP} )
        | (*SKIP)(*FAIL) )
    | (?! (?<= \d ) ． \d ) {_STOP}+ [\p{{Pe}}\p{{Pf}}]* (?: ["'] (?! \S ) )?
    | [.!?] ["”)]? (?: \[ [\w\x20]{{1,20}} \] )+ (?= \s+ ["“(]? [\p{{Lu}}\d] )  # footnote marks
    """
)
_IN_STRAIGHT_QUOTES = regex.compile(
    r"""(?x)
    (?<! [\p{Cased}\d] ) ( ["'＂＇] ) (?= \S )  # not an apostrophe, nor the inches of 5"
    ( (?: (?! \1 | \n \s* \n ) [\s\S] )*+ ) \1  # within one paragraph
    """
)
_WOULD_BE_CAPITAL = regex.compile(
    r"""(?x)
    (?<= [.!?] \W{0,2} \s \W? ) (?<! \b (?: dr | \w \. \w ) \. \s ) \p{Ll}  # not after dr. or e.g.
    """
)


def split_sentences(text: str) -> Iterator[str]:
    """The sentences as they were written, each on one line. A single line break is a space.

    Each is found only when it is asked for.
    """
    from syntok.segmenter import segment
    from syntok.tokenizer import Tokenizer

    tokenizer = Tokenizer(emit_hyphen_or_underscore_sep=True, replace_not_contraction=False)
    for passage in _pieces(text, (end.end() for end in _ENDS.finditer(_with_curly_quotes(text)))):
        line = " ".join(passage.split())
        sentences = segment(tokenizer.tokenize(_with_capitals(line)))
        yield from _pieces(line, (tokens[0].offset for tokens in sentences))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends in the text."""
    visible = [place for place, character in enumerate(text) if not character.isspace()]
    ends = accumulate(len("".join(sentence.split())) for sentence in split_sentences(text))
    return [(visible[first], visible[end - 1] + 1) for first, end in pairwise([0, *ends])]


def _pieces(text: str, cuts: Iterable[int]) -> Iterator[str]:
    """The text between these positions, where that is not blank."""
    bounds = pairwise(chain([0], cuts, [len(text)]))
    return filter(None, (text[start:end].strip() for start, end in bounds))


def _with_curly_quotes(text: str, form: str = "“{}”") -> str:
    """A copy of equal length, which tells a quote that opens from one that closes."""

    def curled(quotation: regex.Match[str]) -> str:
        return form.format(_with_curly_quotes(quotation[2], "‘{}’"))

    return str(_IN_STRAIGHT_QUOTES.sub(curled, text))


def _with_capitals(line: str) -> str:
    """A copy of equal length, with the capitals that syntok needs after a stop, if it has none."""
    if not line.islower():
        return line
    return str(_WOULD_BE_CAPITAL.sub(lambda letter: letter[0].upper()[0], line))
