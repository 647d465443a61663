"""Reduces a value to the built-in types and `Counts`, which the compiled module reads itself."""

import sys
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from enum import Enum
from typing import Any

from ._loading import pandas_cells, read
from ._times import NANOS_IN, Counts, counts_of, from_length, offset_of, zone_of
from ._values import Duration, Node, Path, Point, Relationship


def plain(value: Any) -> object:
    """Raises ValueError if Cypher has no such value. It imports neither pandas nor numpy, because
    their types can only turn up once something else has."""
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.Timestamp):
            instant = nanos_in(value.to_datetime64())
            return Counts("datetime", instant, offset_of(value), zone_of(value.tzinfo))
        if isinstance(value, pandas.Timedelta):
            return from_length(nanos_in(value.to_timedelta64()))
        if isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
            return pandas_cells(pandas.Series(value))
    if is_frame(value):
        names, batches = read(value)
        if len(set(names)) < len(names):
            raise ValueError("the frame has two columns of one name")
        rows = (row for _, columns in batches for row in zip(*columns, strict=True))
        return [dict(zip(names, row, strict=True)) for row in rows]
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic | numpy.ndarray):
        return from_numpy(numpy, value)
    if isinstance(value, date | time | timedelta | Duration):
        return counts_of(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Point):
        return Point(value.srid, value.x, value.y, value.z)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise refusal(value)


def is_frame(value: object) -> bool:
    """A single column may have the Arrow C stream interface too, but it has no `columns`."""
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")


def refusal(value: object) -> ValueError:
    name = type(value).__name__
    if isinstance(value, Node | Relationship | Path):
        return ValueError(f"a {name} cannot be passed back: pass an `id`, and match it with `id()`")
    if isinstance(value, bytes | bytearray | memoryview):
        return ValueError("Cypher has no bytes: pass text, such as `value.hex()`")
    return ValueError(f"Cypher has no type for `{name}`: convert it to a number, string or list")


def from_numpy(numpy: Any, value: Any) -> object:
    kind = value.dtype.kind
    if value is getattr(sys.modules.get("numpy.ma"), "masked", None):
        return None
    if isinstance(value, numpy.ndarray):
        # `tolist` would turn nanoseconds into bare integers.
        return value.tolist() if kind not in "mM" else list(value) if value.ndim else value[()]
    if kind in "biuU":
        return value.item()
    if kind == "f":
        return float(value)
    if kind not in "mM":
        raise refusal(value)
    if numpy.isnat(value):
        return None
    unit, step = numpy.datetime_data(value.dtype)
    if kind == "M" and unit in "YMWD":
        return Counts("date", days=int(value.astype("datetime64[D]").view("int64")))
    if unit in "YM":
        return Counts("duration", months=int(value.view("int64")) * step * {"Y": 12, "M": 1}[unit])
    return Counts("datetime", nanos_in(value)) if kind == "M" else from_length(nanos_in(value))


def nanos_in(value: Any) -> int:
    """Returns the count of a numpy datetime64 or timedelta64, in nanoseconds."""
    unit, step = sys.modules["numpy"].datetime_data(value.dtype)
    if unit not in NANOS_IN:
        raise ValueError(f"Cypher has no times in the unit `{unit}`")
    return int(value.view("int64")) * int(step) * NANOS_IN[unit]
