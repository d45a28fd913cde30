"""PDF files, which hold only characters and their positions. Here those become lines."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Any

from scratchqa.data.documents.block import Contents
from scratchqa.data.documents.characters import normalize
from scratchqa.data.documents.limits import check_characters
from scratchqa.data.documents.pdf_layout import Line, pdf_blocks
from scratchqa.utils.errors import InputError

_LINE = re.compile(r"[^\s\x02][^\r\n\x02]*\x02?")  # PDFium gives \x02 for a hyphen that ends a line
_SPELLINGS = (
    {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # ligatures
    | dict.fromkeys(range(0xF000, 0xF100), "•")  # Word's bullets, from its fonts of symbols
    | dict.fromkeys([0, 0xFFFE], "")  # characters that the font does not name
    | {0x02: "-"}
)


def read_pdf(data: bytes, _encoding: str) -> Contents:
    pages, characters = [], 0
    with closing(_open(data)) as pdf:
        for index in range(len(pdf)):
            with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
                characters += text_page.count_chars()
                check_characters(characters)
                pages.append(list(_lines(text_page)))
    if not any(pages):
        raise InputError("It has no text, as in a scan. Run text recognition (OCR) on it.")
    empty = [number for number, lines in enumerate(pages, start=1) if not lines]
    notes = (f"{_pages_have(empty)} no text, as in a scan",) if empty else ()
    return Contents(pdf_blocks(pages), notes)


def _open(data: bytes) -> Any:
    import pypdfium2 as pdfium

    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("It is encrypted. Save a copy without the password.") from None
        raise


def _lines(text_page: Any) -> Iterator[Line]:
    from pypdfium2.raw import FPDFText_GetUnicode

    # One at a time, since only then is a position in the text also the number of a character.
    codes = (FPDFText_GetUnicode(text_page.raw, i) for i in range(text_page.count_chars()))
    for line in _LINE.finditer("".join(map(chr, codes))):
        whole = line[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
        if text := " ".join(normalize(whole.translate(_SPELLINGS)).split()):
            shown = [i for i, letter in enumerate(line[0], line.start()) if not letter.isspace()]
            sample = shown[0], shown[len(shown) // 2], shown[-1]
            boxes = [text_page.get_charbox(index, loose=True) for index in sample]
            left, bottom, right = boxes[0][0], median(box[1] for box in boxes), boxes[-1][2]
            size = median(_font_size(text_page, index) for index in sample)
            yield Line(text, left, right, bottom, size)


def _font_size(text_page: Any, index: int) -> float:
    """The size on the page: the font's own, times the scale at which it is drawn."""
    from pypdfium2.raw import FS_MATRIX, FPDFText_GetFontSize, FPDFText_GetMatrix

    matrix = FS_MATRIX()
    FPDFText_GetMatrix(text_page.raw, index, matrix)
    size: float = FPDFText_GetFontSize(text_page.raw, index) * math.hypot(matrix.c, matrix.d)
    return max(round(size, 1), 1.0)


def _pages_have(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"page {numbers[0]} has"
    last = f"{len(numbers) - 9} more" if len(numbers) > 10 else numbers[-1]
    return f"pages {', '.join(map(str, numbers[:-1][:9]))} and {last} have"
