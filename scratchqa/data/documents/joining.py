"""Blocks into passages: each gets its headings, short ones are joined and long ones are cut."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from scratchqa.data.documents.block import Block
from scratchqa.data.documents.cutting import cut
from scratchqa.data.documents.passage import Passage

JOINED_LENGTH = 600  # characters: short blocks are joined up to this length
MAX_HEADING = 300  # characters: a longer heading is read as a paragraph


def make_passages(blocks: Iterable[Block], source: str) -> Iterator[Passage]:
    for headings, section in _sections(blocks):
        for (page, cell), neighbours in groupby(section, lambda block: (block.page, block.cell)):
            for *before, last in _groups(_with_lead_ins(neighbours)):
                first, *later = cut(last)  # only the last block of a group can be long
                for run in [[*before, first], *([part] for part in later)]:
                    text = run[0].text + "".join(block.separator + block.text for block in run[1:])
                    yield Passage(source, text, headings, run[0].line, page, cell)


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    """Each run of blocks between two headings, with all the headings that it stands under."""
    headings: list[Block] = []
    section: list[Block] = []
    end = Block("", level=1)  # closes whatever is open
    for block in [*blocks, end]:
        if not block.level or len(block.text) > MAX_HEADING:
            section.append(block)
            continue
        if not section and headings and block.level <= headings[-1].level:
            section = [headings.pop()]  # nothing stands under this heading, so it is the text
        if section:
            yield tuple(" ".join(heading.text.split()) for heading in headings), section
        headings = [*(outer for outer in headings if outer.level < block.level), block]
        section = []


def _with_lead_ins(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Runs that must stay together: a short block that ends in a colon, and the block after it."""
    run, length = [], 0
    for block in blocks:
        run.append(block)
        length += _length([block])
        if not block.text.endswith((":", "：")) or length > JOINED_LENGTH:
            yield run
            run, length = [], 0
    if run:
        yield run


def _groups(runs: Iterable[list[Block]]) -> Iterator[list[Block]]:
    """The runs, joined for as long as they fit."""
    group: list[Block] = []
    length = 0
    for run in runs:
        if group and length + _length(run) > JOINED_LENGTH:
            yield group
            group, length = [], 0
        group += run
        length += _length(run)
    yield group


def _length(blocks: list[Block]) -> int:
    return sum(len(block.separator) + len(block.text) for block in blocks)
