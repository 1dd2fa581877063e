"""Times as an LMS, a spreadsheet or a person writes them."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

from dateutil import parser

HOURS_AHEAD = {
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PDT": -7},
    **{"CST": -6, "PST": -8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_NUMERIC = re.compile(r"(?<![\d./:-])(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})(?!\d)")
_EXAMPLE = "Write it like 2027-03-05 17:00"


def day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates like 03/04/2027 put the day first, if some date among them settles that."""
    dates = [date for text in texts if (date := _NUMERIC.search(text))]
    first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    second = any(int(date[3]) > 12 for date in dates)
    return None if first == second else first


def read_time(text: str, zone: tzinfo, dayfirst: bool | None = None) -> datetime:
    """The moment in UTC; `zone` applies unless the text names one. Raises ValueError, with why."""
    plain = re.sub(r"o['’]clock", "", " ".join(text.split()))
    plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", plain)  # dateutil reverses such a sign
    date = _NUMERIC.search(plain)
    if date and dayfirst is None:
        dayfirst = day_first([plain])
        if dayfirst is None and int(date[1]) != int(date[3]):
            raise ValueError(f"in {text!r}, either the day or the month may be first. {_EXAMPLE}")
    names: list[str] = []

    def note_zone(name: str | None, offset: int | None) -> int | None:
        names.extend([name] if name and offset is None else [])
        return offset

    try:
        with warnings.catch_warnings(action="ignore"):
            # What the text leaves out is taken from the default, so two of them expose it.
            time, again = (
                parser.parse(
                    plain,
                    default=default,
                    dayfirst=bool(date and dayfirst),
                    tzinfos=note_zone,
                )
                for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
            )
        if time != again:
            raise ValueError
        if time.tzinfo:
            return time.astimezone(UTC)
        return in_zone(time, zone, names[0] if names else "")
    except (ValueError, OverflowError):
        raise ValueError(f"cannot read {text!r} as a date with a time. {_EXAMPLE}") from None


def in_zone(clock: datetime, zone: tzinfo, abbreviation: str = "") -> datetime:
    """A clock reading in UTC. Raises ValueError if the abbreviation is not known."""
    for fold in (0, 1):  # an hour comes twice when the clocks go back
        local = clock.replace(tzinfo=zone, fold=fold)
        if abbreviation in ("", local.tzname()):
            return local.astimezone(UTC)
    if abbreviation not in HOURS_AHEAD:
        raise ValueError(abbreviation)
    return datetime.fromisoformat(f"{clock}{HOURS_AHEAD[abbreviation]:+03}:00").astimezone(UTC)
