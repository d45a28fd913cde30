"""A table into rows that each read on their own: "Course: Logic; Exam: 5 May"."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from scratchqa.data.documents.block import Block
from scratchqa.data.documents.cutting import MAX_PARAGRAPH

MAX_REPEATED = 200  # characters: a longer header or merged cell is not repeated in every row
MAX_SPAN = 100  # columns of one merged cell


@dataclass
class Cell:
    blocks: list[Block] = field(default_factory=list)
    is_header: bool = False
    columns: int = 1
    rows: int = 1

    @property
    def text(self) -> str:
        return " ".join(word for block in self.blocks for word in block.text.split())


def table_blocks(rows: list[list[Cell]]) -> Iterator[Block]:
    """A block for each row. Headers that no row repeats are a block too, so that none is lost."""
    grid = [row for row in _grid(rows) if any(cell.blocks for cell in row.values())]
    headers: dict[int, str] = {}
    if len(grid) > 1 and _is_header_row(list(grid[0].values())):
        top, *grid = grid
        headers = {
            column + extra: cell.text
            for column, cell in top.items()
            for extra in range(min(cell.columns, MAX_SPAN))
        }
        filled = (row for row in grid if not _is_layout(row))
        used = {headers.get(column) for row in filled for column in row if row[column].blocks}
        if any(header and header not in used for header in headers.values()):
            yield from _row_blocks(top, {})
    for row in grid:
        yield from _row_blocks(row, headers)


def _grid(rows: list[list[Cell]]) -> Iterator[dict[int, Cell]]:
    """Each row's cells by their first column. A cell merged downwards is in each of its rows."""
    from_above: dict[int, Cell] = {}
    for cells in rows:
        row, column = from_above, 0
        for cell in cells:
            while column in row:
                column += row[column].columns
            row[column] = cell
            column += cell.columns
        yield dict(sorted(row.items()))
        from_above = {column: _below(cell) for column, cell in row.items() if cell.rows > 1}


def _below(cell: Cell) -> Cell:
    """What a merged cell puts in the next row: its text if that is short, but not its line."""
    blocks = [Block(cell.text)] if 0 < len(cell.text) <= MAX_REPEATED else []
    return Cell(blocks, cell.is_header, cell.columns, cell.rows - 1)


def _is_header_row(cells: list[Cell]) -> bool:
    return all(cell.is_header and len(cell.text) <= MAX_REPEATED for cell in cells if cell.blocks)


def _is_layout(row: dict[int, Cell]) -> bool:
    """Whether the row only arranges the page, as headings or pages of text in it suggest."""
    blocks = [block for cell in row.values() for block in cell.blocks]
    length = sum(len(block.text) for block in blocks)
    return length > MAX_PARAGRAPH or any(block.level for block in blocks)


def _row_blocks(row: dict[int, Cell], headers: dict[int, str]) -> list[Block]:
    blocks = [block for cell in row.values() for block in cell.blocks]
    if _is_layout(row):
        return blocks
    cells = [(headers.get(column), cell) for column, cell in row.items() if cell.blocks]
    texts = [_labelled(header, cell.text) for header, cell in cells]
    if not headers and [cell.is_header for _, cell in cells] == [True, False]:
        texts = [_labelled(*texts)]  # the header is at the side
    line = next((block.line for block in blocks if block.line), None)
    return [Block("; ".join(texts), line=line)]


def _labelled(header: str | None, text: str) -> str:
    return f"{header.removesuffix(':')}: {text}" if header else text
