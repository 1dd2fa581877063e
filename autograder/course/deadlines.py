"""What lateness costs, and how times are shown. Nothing here reads the gradebook."""

import math
from datetime import UTC, datetime, timedelta, tzinfo

from autograder.course.settings import LatePolicy

DAY = timedelta(days=1)


def later_by(time: datetime, span: timedelta, zone: tzinfo) -> datetime:
    """Add on the zone's clock, so that two more days end at the same hour when clocks change."""
    return (time.astimezone(zone) + span).astimezone(UTC)


def share_lost(policy: LatePolicy, late: timedelta) -> float:
    if late <= policy.grace:
        return 0
    if policy.cutoff_days is not None and late > policy.cutoff_days * DAY:
        return 1
    return min(1, policy.per_day * math.ceil(late / DAY))


def slip_days_spent(
    policy: LatePolicy, zone: tzinfo, due: datetime, time: datetime, available: int
) -> int:
    """Return the fewest slip days that put the work on time, or else all that are available.

    None are spent on work that would lose its whole score anyway.
    """
    for days in range(available + 1):
        late = time - later_by(due, days * DAY, zone)
        if late <= policy.grace:
            return days
    return available if share_lost(policy, late) < 1 else 0


def on_clock(time: datetime, zone: tzinfo) -> str:
    return f"{time.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"


def duration(span: timedelta) -> str:
    """Return the span rounded up to the minute, like `1 d 2 h 5 min`."""
    hours, minutes = divmod(math.ceil(span.total_seconds() / 60), 60)
    parts = zip((*divmod(hours, 24), minutes), ("d", "h", "min"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 min"
