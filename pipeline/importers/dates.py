"""Read a column of times as people and spreadsheets write them, without guessing."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

_NUMERIC_DATE = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})(?![0-9])(.*)")
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class BadTimeError(ValueError):
    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


def parse_times(values: Iterable[str], date_order: str | None) -> dict[str, datetime]:
    """Each value as a time in UTC, which is also the zone of a value that names none."""
    values = list(values)
    day_first = date_order == "dmy" if date_order else _day_comes_first(values)
    times = {}
    for value in values:
        try:
            time = _parse(value, day_first=day_first)
            times[value] = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except (ValueError, OverflowError, parser.UnknownTimezoneWarning) as error:
            raise BadTimeError(
                value, "is not a date and time that can be read. Write it as 2016-03-21 14:05"
            ) from error
    return times


def _day_comes_first(values: list[str]) -> bool:
    """What the column itself shows: one date past the 12th settles all the others."""
    dates = [found for value in values if (found := _NUMERIC_DATE.match(value))]
    for date in dates:
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    for date in dates:
        # Nobody writes the month first with dots.
        if date[2] != "." and int(date[1]) != int(date[3]):
            raise BadTimeError(
                date.string,
                "could be day/month or month/day. Add --date-order dmy or --date-order mdy",
            )
    return True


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
    if 25_569 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(value) == 8:
        return datetime.fromisoformat(value)
    for unit in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / unit < 5 * 10**9:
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
