"""A spreadsheet's own file, as the lines of the CSV that it would save."""

import csv
import io
import zipfile
from pathlib import Path

from scratchqa.utils.errors import InputError

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"
MOST_BYTES = 1_000_000_000  # unpacked


def read_workbook(path: Path, formats_matter: bool = True) -> tuple[list[str], list[str]]:
    """A line for each row of the visible sheet that has the most, and warnings."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _refuse_if_huge(path)
        book = CalamineWorkbook.from_path(path)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        filled = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        filled.sort(key=lambda sheet: -sheet.height)  # the first is often a cover
        rows = filled[0].to_python(skip_empty_area=False) if filled else []
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check the path."
        ) from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is no workbook ({error}). Save it again, or if "
            "it is text, end its name with .csv."
        ) from None
    warnings = [
        f"Only the sheet {filled[0].name!r} is read: of {len(filled)}, it has the most rows."
        for _ in filled[1:2]
    ]
    formatted = [n for n, row in enumerate(rows, start=1) if not all(map(_is_plain, row))]
    if formatted and formats_matter:
        warnings.append(
            f"Rows with a fraction or a date: {len(formatted):,} (from line {formatted[0]}). Those "
            "are read without their format, so 50% is 0.5. To keep it, make them text."
        )
    return [_line(list(map(_text, row))) for row in rows], warnings


def _refuse_if_huge(path: Path) -> None:
    if path.stat().st_size and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise InputError(
                    f"{path} is over {MOST_BYTES // 10**9} GB unpacked. Save it as CSV."
                )


def _is_plain(cell: object) -> bool:
    return isinstance(cell, str | int) or (isinstance(cell, float) and cell.is_integer())


def _text(cell: object) -> str:
    """A spreadsheet keeps every number as a float, labels and ids too."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).replace("\r\n", "\n")


def _line(cells: list[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells if any(cells) else [])
    return line.getvalue()
