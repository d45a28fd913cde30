"""A column of local times, as people, spreadsheets and Moodle's language packs write them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from scratchqa.utils.errors import InputError

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d\d(?:\d\d)?)\b,?(.*)")
_DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?")  # a spreadsheet's own, from the day below
_DAY_ZERO = datetime(1899, 12, 30)
_DAY_FIRST, _MONTH_FIRST = "day first", "month first"


def times_in(cells: Mapping[str, str]) -> dict[str, datetime]:
    """The time in each cell that has one, by that cell's place.

    A date such as 02/03/27 has two readings. It is read as the column's other dates must be.
    """
    readings = {place: _readings(cell) for place, cell in cells.items() if cell not in ("", "-")}
    orders = {order for found in readings.values() if len(found) == 1 for order in found}
    times = {}
    for place, found in readings.items():
        if not found:
            raise InputError(
                f"{place} must be a local time, such as 2027-02-01 23:59, and not {cells[place]!r}."
            )
        meant = {time for order, time in found.items() if order in orders} or set(found.values())
        if len(meant) > 1:
            early, late = (f"{time:%Y-%m-%d %H:%M}" for time in sorted(meant))
            raise InputError(
                f"{place} is {cells[place]!r}, which may be {early} or {late}. Write it as one of "
                "those, or save the file as .xlsx."
            )
        times[place] = meant.pop()
    return times


def _readings(cell: str) -> dict[str, datetime]:
    """By the order of the day and the month that each takes, if that is in question."""
    texts = {"": cell}
    if found := _DAY_AND_MONTH.fullmatch(cell):
        first, separator, second, year, rest = found.groups()
        year = year if len(year) == 4 else f"20{year}"
        texts = {_DAY_FIRST: f"{year}-{second:0>2}-{first:0>2}{rest}"}
        if separator != ".":  # no country that writes dots puts the month first
            texts[_MONTH_FIRST] = f"{year}-{first:0>2}-{second:0>2}{rest}"
        texts = {order: text for order, text in texts.items() if _time(text[:10])}
    times = {order: _time(text) for order, text in texts.items()}
    return {order: _to_the_second(t) for order, t in times.items() if t and not t.tzinfo}


def _time(text: str) -> datetime | None:
    if _DAY_NUMBER.fullmatch(text):
        return _DAY_ZERO + timedelta(days=float(text.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if re.fullmatch(r"[\d-]+", text) or len(text) > 100:
        return None
    import dateparser

    order = "YMD" if re.match(r"\d{4}", text) else "DMY"
    strict = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "DATE_ORDER": order}
    time: datetime | None = dateparser.parse(text, settings=strict)
    return time


def _to_the_second(time: datetime) -> datetime:
    """A spreadsheet's fraction of a day is a little off, which must not make anyone late."""
    return (time + timedelta(seconds=0.5)).replace(microsecond=0)
