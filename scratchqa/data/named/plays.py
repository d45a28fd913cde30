"""Language modelling: Tiny Shakespeare."""

from scratchqa.data.generation import PlainText
from scratchqa.data.named.sources import source
from scratchqa.data.readers.generation import read_plain_text


def tinyshakespeare(split: str) -> PlainText:
    """The last tenth is both dev and test, since the usual split has only two parts."""
    train, dev = read_plain_text(source("tinyshakespeare/input.txt")).held_out()
    return train if split == "train" else dev
