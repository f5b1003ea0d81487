"""Read a column of times as people and spreadsheets write them, without guessing."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import polars as pl
from dateutil import parser

_NUMERIC_DATE = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})(?![0-9])(.*)")
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_LONGEST = 200
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class BadTimeError(ValueError):
    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


def parse_column(cells: pl.Series, date_order: Callable[[], str | None]) -> pl.Series:
    """Times in UTC, which is also the zone of a cell that names none.

    `date_order` is called only for a date such as 01/02/2016.
    """
    times = pl.repeat(None, len(cells), dtype=pl.Datetime("us", "UTC"), eager=True)
    iso = pl.select(pl.when(cells.str.contains("^[0-9]{4}-")).then(cells)).to_series()
    iso = iso.str.replace(" ", "T", literal=True)
    for zone in ("%:z", "Z", ""):
        if times.null_count() > iso.null_count():
            form = f"%Y-%m-%dT%H:%M:%S%.f{zone}"
            read = iso.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False)
            times = times.fill_null(read)
    others = cells.filter(times.is_null()).drop_nulls().unique(maintain_order=True)
    if others.is_empty():
        return times
    parsed = pl.Series([_in_utc(value, date_order) for value in others], dtype=times.dtype)
    return times.fill_null(cells.replace_strict(others, parsed, default=None))


def order_shown(cells: pl.Series) -> str | None:
    """What a column itself shows: one date past the 12th settles all the others."""
    for value in cells.filter(cells.str.contains("^[0-9]{1,2}[./-]")):
        if (date := _NUMERIC_DATE.match(value)) and max(int(date[1]), int(date[3])) > 12:
            return "dmy" if int(date[1]) > 12 else "mdy"
    return None


def _in_utc(value: str, date_order: Callable[[], str | None]) -> datetime:
    order = None
    if date := _NUMERIC_DATE.match(value):
        order = date_order()
        # Nobody writes the month first with dots.
        if not order and date[2] != "." and int(date[1]) != int(date[3]):
            raise BadTimeError(
                value, "could be day/month or month/day. Add --date-order dmy or --date-order mdy"
            )
    try:
        if len(value) > _LONGEST:
            raise ValueError("too long")
        time = _parse(value, day_first=order != "mdy")
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        raise BadTimeError(
            value, "is not a date and time that can be read. Write it as 2016-03-21 14:05"
        ) from None


def _parse(value: str, *, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(value):
        return _from_number(value)
    if date := _NUMERIC_DATE.match(value):
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        year = int(date[4]) if len(date[4]) == 4 else datetime.strptime(date[4], "%y").year
        value = datetime(year, int(month), int(day)).date().isoformat() + date[5]
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return _from_words(value)


def _from_number(value: str) -> datetime:
    """A spreadsheet's day number, YYYYMMDD, or Unix time in any usual unit: the ranges differ."""
    number = float(value.replace(",", "."))
    if 25_569 <= number < 80_000:  # 1970 to 2119
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(value) == 8:
        return datetime.fromisoformat(value)
    for unit in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / unit < 5 * 10**9:  # 1973 to 2128
            return _UNIX_EPOCH + timedelta(seconds=number / unit)
    raise ValueError(value)


def _from_words(value: str) -> datetime:
    # In "UTC+2", dateutil follows POSIX and takes the sign the other way round.
    value = re.sub(r"(?:UTC|GMT) ?(?=[+-][0-9])", "", value)
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        time: datetime = parser.parse(value, default=datetime(1, 1, 1))
        if time.year == 1 or (
            time.day == 1 and time != parser.parse(value, default=datetime(1, 2, 2))
        ):
            raise ValueError("part of the date is missing")
    return time
