"""Bytes into text, and one spelling for text that editors save in several ways."""

import re
import unicodedata

from scratchqa.utils.errors import InputError

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # a lone surrogate, which UTF-8 cannot hold
_NAME_THE_ENCODING = (
    "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
)


def decode(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise InputError(f"It is not {encoding} text. {_NAME_THE_ENCODING}") from None
    check_is_text(text)
    return text.removeprefix("\ufeff")  # a byte-order mark


def check_is_text(text: str) -> None:
    if "\0" in text:
        raise InputError(
            f"It holds a zero byte, as UTF-16 and damaged files do. {_NAME_THE_ENCODING}"
        )


def normalize(text: str) -> str:
    """Accents are joined to letters, no-break spaces are plain, and lines end in a bare "\\n"."""
    text = unicodedata.normalize("NFC", _HALF_A_CHARACTER.sub("\ufffd", text)).replace("\xa0", " ")
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines)
