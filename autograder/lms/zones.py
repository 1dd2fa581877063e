"""What the abbreviation of a time zone means, such as the CST in `2027-03-05 17:00 CST`."""

from datetime import UTC, datetime, timedelta, tzinfo

# Hours ahead of UTC. These are the names that the time zone database uses today. People also
# write AST for Arabia, BST for Bangladesh and SST for Singapore.
HOURS_AHEAD: dict[str, tuple[float, ...]] = {
    **{"UTC": (0,), "GMT": (0,), "WET": (0,), "WEST": (1,), "CET": (1,), "CEST": (2,)},
    **{"MET": (1,), "MEST": (2,), "EET": (2,), "EEST": (3,), "MSK": (3,), "IDT": (3,)},
    **{"WAT": (1,), "CAT": (2,), "SAST": (2,), "EAT": (3,), "PKT": (5,), "HKT": (8,)},
    **{"WIB": (7,), "WITA": (8,), "WIT": (9,), "JST": (9,), "KST": (9,), "ChST": (10,)},
    **{"AWST": (8,), "ACST": (9.5,), "ACDT": (10.5,), "AEST": (10,), "AEDT": (11,)},
    **{"NZST": (12,), "NZDT": (13,), "NST": (-3.5,), "NDT": (-2.5,), "ADT": (-3,)},
    **{"EST": (-5,), "EDT": (-4,), "CDT": (-5,), "MST": (-7,), "MDT": (-6,), "PDT": (-7,)},
    **{"AKST": (-9,), "AKDT": (-8,), "HST": (-10,), "HDT": (-9,)},
    **{"AST": (-4, 3), "BST": (1, 6), "CST": (-6, 8), "IST": (1, 2, 5.5)},
    **{"PST": (-8, 8), "SST": (-11, 8)},
}


class AmbiguousZone(ValueError):
    """An abbreviation has several meanings, and the course's zone uses none of them."""


def in_zone(
    clock: datetime, zone: tzinfo, abbreviation: str = "", first_choice: tzinfo | None = None
) -> datetime:
    """Return a clock reading in UTC. Raises ValueError if the abbreviation is unknown or ambiguous.

    An abbreviation means what it does in `first_choice`, or else in `zone`, if either uses it.
    """
    if clock.tzinfo:
        return clock.astimezone(UTC)
    if not abbreviation:
        return clock.replace(tzinfo=zone).astimezone(UTC)
    for place in filter(None, (first_choice, zone)):
        offset = _offset_in(place, clock, abbreviation)
        if offset is not None:
            return (clock - offset).replace(tzinfo=UTC)
    moments = meanings(clock, abbreviation)
    if not moments:
        raise ValueError(f"the time zone {abbreviation} is not known")
    if len(moments) > 1:
        choices = " or ".join(_written(hours) for hours in HOURS_AHEAD[abbreviation])
        raise AmbiguousZone(f"{abbreviation} may mean {choices}")
    return moments[0]


def meanings(clock: datetime, abbreviation: str) -> list[datetime]:
    """Return every moment that a clock reading with this abbreviation may be."""
    offsets = [timedelta(hours=hours) for hours in HOURS_AHEAD.get(abbreviation, ())]
    return [(clock - offset).replace(tzinfo=UTC) for offset in offsets]


def _offset_in(zone: tzinfo, clock: datetime, abbreviation: str) -> timedelta | None:
    # An hour comes twice when the clocks go back.
    readings = [clock.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    # The winter name also holds in summer, as neighbours without summer time keep using it.
    seasons = [datetime(clock.year, month, 15, tzinfo=zone) for month in (1, 7)]
    readings.append(min(seasons, key=lambda season: season.utcoffset() or timedelta()))
    for reading in readings:
        if reading.tzname() == abbreviation:
            return reading.utcoffset()
    return None


def _written(hours: float) -> str:
    whole, minutes = divmod(round(abs(hours) * 60), 60)
    sign = "-" if hours < 0 else "+"
    return f"{sign}{whole:02}{minutes:02}"
