"""Times as an LMS, a spreadsheet, a person or nbgrader writes them."""

import contextlib
import re
import warnings
import zoneinfo
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from autograder.lms.foreign_dates import in_english
from autograder.lms.zones import in_zone

_NUMERIC = re.compile(r"(?<![\d./:-])(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})(?!\d)")
_ZONE = r"[A-Za-z]{3,5}|[+-]\d\d(?::?\d\d)?|[A-Za-z]+/[\w/+-]+"
_TIMESTAMP = re.compile(rf"(\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?)(?: ({_ZONE}))?")
_EXAMPLE = "Write it like 2027-03-05 17:00"

Clock = tuple[datetime, str]  # a clock reading, and the abbreviation of its zone if it has one


def day_first(texts: Iterable[str]) -> bool | None:
    """Say whether dates like 03/04/2027 put the day first, if one of them settles that."""
    dates = [date for text in texts if (date := _NUMERIC.search(text))]
    first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    second = any(int(date[3]) > 12 for date in dates)
    return None if first == second else first


def read_time(text: str, zone: tzinfo, dayfirst: bool | None = None) -> datetime:
    """Return the moment in UTC. `zone` applies unless the text names one. Raises ValueError."""
    return moment_of(text, read_clock(text, dayfirst), zone)


def read_timestamp_text(text: str, zone: tzinfo, exchange_zone: tzinfo | None = None) -> datetime:
    """Return the moment in one of nbgrader's `timestamp.txt` files, in UTC. Raises ValueError.

    A time without a zone is in UTC, as nbgrader reads it. The zones only say what an
    abbreviation means, and `exchange_zone` is asked first.
    """
    clock, abbreviation = timestamp_clock(text)
    if clock.tzinfo is None and abbreviation in ("", "UTC"):
        return clock.replace(tzinfo=UTC)
    return moment_of(text, (clock, abbreviation), zone, exchange_zone)


def moment_of(
    text: str, clock: Clock, zone: tzinfo, first_choice: tzinfo | None = None
) -> datetime:
    """Return in UTC the `clock` that was read from `text`. Raises ValueError."""
    try:
        return in_zone(clock[0], zone, clock[1], first_choice)
    except OverflowError:
        raise _unreadable(text) from None
    except ValueError as error:
        raise ValueError(f"in {text.strip()!r}, {error}. {_EXAMPLE} +0100") from None


def timestamp_clock(text: str, timestamp_format: str | None = None) -> Clock:
    """Read what nbgrader wrote, with `c.Exchange.timestamp_format` if the course has set it."""
    text = text.strip()
    # A student's machine may not have the course's format.
    with contextlib.suppress(ValueError, zoneinfo.ZoneInfoNotFoundError):
        if usual := _TIMESTAMP.fullmatch(text):
            return _with_zone(datetime.fromisoformat(usual[1]), usual[2] or "")
        if timestamp_format and "%Z" not in timestamp_format:
            return datetime.strptime(text, timestamp_format), ""
        # strptime knows only this machine's names for %Z.
        if timestamp_format and (parts := re.fullmatch(rf"(.*?)({_ZONE})", text)):
            clock = datetime.strptime(parts[1], timestamp_format.removesuffix("%Z"))
            return _with_zone(clock, parts[2])
    return read_clock(text)


def read_clock(text: str, dayfirst: bool | None = None) -> Clock:
    """Read a date with a time, in English or another language. Raises ValueError."""
    plain = re.sub(r"o['’]clock", "", " ".join(text.split()))
    plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", plain)  # dateutil reverses such a sign
    date = _NUMERIC.search(plain)
    if date and dayfirst is None:
        dayfirst = day_first([plain])
        if dayfirst is None and int(date[1]) != int(date[3]):
            raise ValueError(f"in {text!r}, either the day or the month may be first. {_EXAMPLE}")
    dayfirst = bool(date and dayfirst)
    with contextlib.suppress(ValueError, OverflowError):
        return _english_clock(plain, dayfirst)
    try:
        return _english_clock(in_english(plain), dayfirst)
    except (ValueError, OverflowError):
        raise _unreadable(text) from None


def _english_clock(text: str, dayfirst: bool) -> Clock:
    abbreviations = []

    def note_zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            abbreviations.append(name)
        return offset

    with warnings.catch_warnings(action="ignore"):
        # What the text leaves out is taken from the default, so two defaults expose it.
        clock, again = (
            parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=note_zone)
            for default in (datetime(2000, 1, 1, 0, 0), datetime(2004, 3, 3, 1, 0))
        )
    if clock != again:
        raise ValueError(text)
    return clock, abbreviations[0] if abbreviations else ""


def _with_zone(clock: datetime, name: str) -> Clock:
    if name.startswith(("+", "-")):  # a zone without an abbreviation has a name like +04
        return datetime.fromisoformat(f"{clock}{name}"), ""
    if "/" in name:
        return clock.replace(tzinfo=zoneinfo.ZoneInfo(name)), ""
    return clock, name


def _unreadable(text: str) -> ValueError:
    return ValueError(f"cannot read {text!r} as a date with a time. {_EXAMPLE}")
