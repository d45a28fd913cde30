"""Jupyter notebooks: the text and the code of their cells, without the outputs."""

import warnings

from scratchqa.data.documents.block import Block, Contents
from scratchqa.data.documents.characters import decode
from scratchqa.data.documents.limits import check_characters
from scratchqa.data.documents.markdown import markdown_blocks
from scratchqa.data.documents.plain_text import plain_text_blocks


def read_notebook(data: bytes, encoding: str) -> Contents:
    import nbformat

    with warnings.catch_warnings(action="ignore"):  # they are about metadata, which is not read
        saved = nbformat.reader.reads(decode(data, encoding))  # type: ignore[no-untyped-call]
        notebook = nbformat.convert(saved, to_version=4)  # type: ignore[no-untyped-call]
    check_characters(sum(len(cell.source) for cell in notebook.cells))
    blocks: list[Block] = []
    for number, cell in enumerate(notebook.cells, start=1):
        read = markdown_blocks if cell.cell_type == "markdown" else plain_text_blocks
        blocks += [block._replace(line=None, cell=number) for block in read(cell.source)]
    return Contents(blocks)
