"""Text into words, the same whether it arrives raw or already cut up in the Treebank's way.

Data sets spell one sentence as `He can't (yet).`, `He ca n't -LRB- yet -RRB- .` or
`He can 't ( yet ) .`, and a model trained on one spelling is tested on another. So the text is
first respelt in one way, and only then split.
"""

import re
import unicodedata

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛‹›´ʼ", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u200b™", " ")  # a space of no width; a sign that NFKC would attach as TM
    # Hints for display: soft hyphen, writing direction, word joiner, emoji style, byte-order mark.
    | dict.fromkeys("\u00ad\u200e\u200f\u202a\u202b\u202c\u2060\ufe0e\ufe0f\ufeff", "")
)

_PUNCTUATION = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
    "`": "'",
}
_TREEBANK = re.compile("|".join(_PUNCTUATION), re.IGNORECASE)

# (?a: ) keeps to ASCII, or else ignoring case would let the Turkish İ pass for i.
_CONTRACTION = re.compile(
    r"""
      \b (?P<irregular> (?a: ca|wo|sha|ai ) ) [ ]? n [ ]? ' [ ]? t \b  # can't, ca n't, can 't
    | n [ ]? ' [ ]? t \b                                               # isn't, is n't, isn 't
    | not (?<= \bcannot ) \b
    | ' (?P<verb> re|ve|ll|m ) \b (?! ' \B )                           # I'm, but not a quoted 'm'
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_FULL = {
    "ca": "can not",
    "wo": "will not",
    "sha": "shall not",
    "ai": "is not",
    "n't": "not",
    "re": "are",
    "ve": "have",
    "ll": "will",
    "m": "am",
}

# Accents and vowel signs belong to the letter before them, but Python's \w leaves them out.
_MARKS = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c).startswith("M"))
# Thai, kana and Chinese characters: scripts that put no spaces between words.
_UNSPACED = "\u0e00-\u0e7f\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_LETTER = rf"[^\W_{_UNSPACED}]"  # or a digit
_SKIN_TONES = "\U0001f3fb-\U0001f3ff"
_FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"
_JOINER, _NON_JOINER = "\u200d", "\u200c"

_INITIALS = re.compile(r"(?<![\w.])([A-Za-z](?:\.[A-Za-z])+)\b(?!\.\w)(?: ?\.)*")
_REPEATS = re.compile(r"\.(?: ?\.)+|--+")
_WORD = re.compile(
    rf"""
      (?: [A-Za-z] \. ){{2,}} (?! \w )                        # U.S.
    | {_LETTER}+                                              # a word; 469,000 and 3.5 are whole
      (?: (?: [{_MARKS}{_JOINER}{_NON_JOINER}] | (?<= \d ) [.,] (?= \d ) ) {_LETTER}* )*
    | ' [sdSD] \b (?! ' \B )                                  # 's and 'd have several meanings
    | [{_FLAG_LETTERS}]{{2}}
    | \S (?: [{_MARKS}{_SKIN_TONES}] | {_JOINER} \S )*        # any other character, or one emoji
    """,
    re.VERBOSE,
)


def split_words(text: str) -> list[str]:
    """The words and punctuation marks of `text`, with their case kept.

    >>> split_words("John's can't cost $3.50 -LRB- U.S. -RRB-")
    ['John', "'s", 'can', 'not', 'cost', '$', '3.50', '(', 'U.S.', ')']
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    text = _TREEBANK.sub(lambda match: _PUNCTUATION[match[0].upper()], text)
    if "'" in text or "cannot" in text.lower():  # the search is slow, and most sentences skip it
        text = _CONTRACTION.sub(_in_full, text)
    text = _INITIALS.sub(r"\1.", text)  # "U.S", "U.S ." and "U.S. ." are all "U.S."
    text = _REPEATS.sub(lambda run: f" {run[0][0]} ", text)  # "..." is "." and "--" is "-"
    return _WORD.findall(text)


def tokenize(text: str) -> list[str]:
    """The words of `split_words`, one for one, in lower case."""
    return [word.lower() for word in split_words(text)]


def _in_full(contraction: re.Match[str]) -> str:
    """A contraction written out, in the case it had: the words have better vectors than "n't"."""
    short = contraction["irregular"] or contraction["verb"] or "n't"
    words = _IN_FULL[short.lower()]
    if contraction[0].isupper():
        return " " + words.upper()
    if short.istitle():
        return " " + words.capitalize()
    return " " + words
