"""Plain text into sentences."""

import re

_STOPS = "。！？।؟"  # of Chinese, Japanese, Hindi and Arabic: syntok passes them by
_QUOTES = "”」』"
_PASSAGE_END = re.compile(
    rf"\n\s*\n|(?:(?<=[{_STOPS}])|(?<=[{_STOPS}][{_QUOTES}]))(?![{_STOPS}{_QUOTES}])"
)


def split_sentences(text: str) -> list[str]:
    """The sentences as they were written, each on one line. A single line break is a space."""
    from syntok.segmenter import segment
    from syntok.tokenizer import Tokenizer

    tokenizer = Tokenizer(emit_hyphen_or_underscore_sep=True, replace_not_contraction=False)
    sentences = (
        "".join(token.spacing + token.value for token in tokens).strip()
        for passage in _PASSAGE_END.split(text)
        for tokens in segment(tokenizer.tokenize(" ".join(passage.split())))
    )
    return list(filter(None, sentences))
