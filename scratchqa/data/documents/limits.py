"""How much is read. Anything larger is refused, with the limit in the message."""

from scratchqa.utils.errors import InputError

MAX_FILES = 200_000  # in all the folders together, of whatever kind
MAX_BYTES = 100_000_000  # of one file
MAX_UNPACKED_BYTES = 200_000_000  # of one Word file, which is a zip archive
MAX_CHARACTERS = 10_000_000  # of text in one file


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise InputError(f"It has over {MAX_CHARACTERS:,} characters of text. Split it.")
