"""Converts dates, times and durations between Python's types and the database's counts.

Python's types stop at microseconds, and a `timedelta` does not keep days apart from hours. A value
that would lose something becomes an instance of a subclass that remembers its counts, so that it is
still the same value when it is passed back.
"""

from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any, NamedTuple, SupportsIndex
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ._values import Duration

SECOND = 10**9
DAY = 86_400 * SECOND
NANOS_IN = {
    "W": 7 * DAY,
    "D": DAY,
    "h": 3600 * SECOND,
    "m": 60 * SECOND,
    "s": SECOND,
    "ms": 10**6,
    "us": 1000,
    "ns": 1,
}
EPOCH = date(1970, 1, 1).toordinal()
LAST_DAY = date.max.toordinal()


class Counts(NamedTuple):
    """A "date", "time", "datetime" or "duration", as the compiled module reads it."""

    kind: str
    # These count from midnight for a time, and from the epoch for a datetime.
    nanos: int = 0
    # In seconds east of UTC. A local time has none.
    offset: int | None = None
    zone: str | None = None
    months: int = 0
    days: int = 0


class Exact:
    # Arithmetic makes instances that have none.
    counts: Counts | None = None

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Python's times pickle only their own fields."""
        return *super().__reduce_ex__(protocol)[:2], vars(self)


class ExactDatetime(Exact, datetime):
    pass


class ExactTime(Exact, time):
    pass


class ExactTimedelta(Exact, timedelta):
    pass


def fixed(offset: int | None) -> tzinfo | None:
    return None if offset is None else timezone(timedelta(seconds=offset)) if offset else UTC


def named(zone: str) -> tzinfo | None:
    try:
        return ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def clock(nanos: int) -> tuple[int, int, int, int]:
    seconds = nanos // SECOND
    return seconds // 3600, seconds // 60 % 60, seconds % 60, nanos % SECOND // 1000


def to_date(days: int) -> date | None:
    return date.fromordinal(EPOCH + days) if 0 < EPOCH + days <= LAST_DAY else None


def to_time(nanos: int, offset: int | None = None) -> time:
    if nanos % 1000 == 0:
        return time(*clock(nanos), fixed(offset))
    exact = ExactTime(*clock(nanos), fixed(offset))
    exact.counts = Counts("time", nanos, offset)
    return exact


def to_datetime(
    days: int, nanos: int, offset: int | None = None, zone: str | None = None
) -> datetime | None:
    """`days` and `nanos` are on the local clock."""
    if (day := to_date(days)) is None:
        return None
    fields = (day.year, day.month, day.day, *clock(nanos))
    rules, fold, is_exact = fixed(offset), 0, nanos % 1000 == 0
    if zone is not None:
        # Python may lack the zone, or have other rules for it. The offset decides the instant.
        ours, wanted = named(zone), timedelta(seconds=offset or 0)
        folds = [it for it in (0, 1) if datetime(*fields, ours, fold=it).utcoffset() == wanted]
        if folds:
            rules, fold = ours, folds[0]
        is_exact &= zone_of(rules) == zone
    if is_exact:
        return datetime(*fields, rules, fold=fold)
    exact = ExactDatetime(*fields, rules, fold=fold)
    exact.counts = Counts("datetime", days * DAY + nanos - (offset or 0) * SECOND, offset, zone)
    return exact


def to_duration(months: int, days: int, seconds: int, nanos: int) -> timedelta | Duration:
    if months or abs(days + seconds // 86_400) >= timedelta.max.days:
        return Duration(months, days, seconds, nanos)
    counts = Counts("duration", seconds * SECOND + nanos, days=days)
    micros = (days * DAY + counts.nanos) // 1000
    if from_length(micros * 1000) == counts:
        return timedelta(microseconds=micros)
    exact = ExactTimedelta(microseconds=micros)
    exact.counts = counts
    return exact


def from_length(nanos: int) -> Counts:
    """Splits a length of time into whole days and a rest of the same sign."""
    days = nanos // DAY if nanos >= 0 else -(-nanos // DAY)
    return Counts("duration", nanos - days * DAY, days=days)


def offset_of(value: datetime | time) -> int | None:
    if (offset := value.utcoffset()) is None:
        return None
    if offset.microseconds:
        raise ValueError("an offset from UTC must be a whole number of seconds")
    return offset.days * 86_400 + offset.seconds


def zone_of(rules: tzinfo | None) -> str | None:
    """zoneinfo calls a zone's name its `key`, and pytz its `zone`. "UTC" is dropped, because a
    datetime in a zone of that name would not equal the same one written with `Z`."""
    name = getattr(rules, "key", None) or getattr(rules, "zone", None)
    return name if isinstance(name, str) and name != "UTC" else None


def counts_of(value: date | time | timedelta | Duration) -> Counts:
    if isinstance(value, Exact) and value.counts:
        return value.counts
    if isinstance(value, Duration):
        if not all(isinstance(part, int) for part in (value.seconds, value.nanoseconds)):
            raise ValueError("the parts of a Duration must be integers")
        nanos = value.seconds * SECOND + value.nanoseconds
        return Counts("duration", nanos, months=value.months, days=value.days)
    if isinstance(value, timedelta):
        return from_length(value.days * DAY + value.seconds * SECOND + value.microseconds * 1000)
    if not isinstance(value, datetime | time):
        return Counts("date", days=value.toordinal() - EPOCH)
    seconds, offset = (value.hour * 60 + value.minute) * 60 + value.second, offset_of(value)
    nanos = seconds * SECOND + value.microsecond * 1000
    if isinstance(value, datetime):
        nanos += (value.toordinal() - EPOCH) * DAY - (offset or 0) * SECOND
        return Counts("datetime", nanos, offset, zone_of(value.tzinfo))
    if offset is None and value.tzinfo is not None:
        raise ValueError("a time without a date needs a fixed offset, not a zone")
    return Counts("time", nanos, offset)
