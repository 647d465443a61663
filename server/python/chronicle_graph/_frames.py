"""Makes a pandas DataFrame or an Arrow table of a result.

The compiled module makes the arrays of plain types. This one deals with the other columns.
"""

from datetime import date, datetime, time, timedelta
from typing import Any

from ._extras import need
from ._native import Result
from ._times import counts_of
from ._values import Duration, Node, Path, Point, Relationship

# A struct has a cell for every row and key, so maps whose keys all differ would fill the memory.
MAX_FIELDS = 1000
# Arrow's C interface refuses deeper types.
MAX_DEPTH = 60


def to_pandas(result: Result) -> Any:
    pandas, arrow = need("pandas"), need("pyarrow")
    numpy = need("numpy")
    # pandas would otherwise turn integers with gaps into floats, and booleans into objects.
    with_gaps = {arrow.int64(): pandas.Int64Dtype(), arrow.bool_(): pandas.BooleanDtype()}
    # It would also turn dates into datetimes, which equal no date when they are passed back.
    exact = {arrow.date32(): pandas.ArrowDtype(arrow.date32())}
    columns = {}
    for index, name in enumerate(result.columns):
        if (array := result._array(index)) is None:
            objects = numpy.fromiter(result._objects(index), dtype=object, count=len(result))
            columns[name] = pandas.Series(objects, dtype=object, copy=False)
        else:
            mapper = (with_gaps | exact if array.null_count else exact).get
            # A table passes its strings on as they are, where an array makes an object of each.
            series = arrow.table({"cells": array}).to_pandas(types_mapper=mapper)["cells"]
            # The copy can be written to, which the result's own memory cannot.
            columns[name] = series.copy()
    return pandas.DataFrame(columns, copy=False)


def to_arrow(result: Result) -> Any:
    arrow, columns = need("pyarrow"), {}
    for index, name in enumerate(result.columns):
        if (array := result._array(index)) is None:
            try:
                array = nested(arrow, result._objects(index), 0)
            except NoOneType:
                array = arrow.array(result._json(index), arrow.large_string())
        columns[name] = array
    return arrow.table(columns)


class NoOneType(Exception):
    """Arrow has no type that holds all the values exactly."""


def nested(arrow: Any, cells: list[Any], depth: int) -> Any:
    """Builds an array level by level. pyarrow's own guess would make dates of datetimes, or floats
    of booleans, to fit them into one column."""
    present = [cell for cell in cells if cell is not None]
    classes = {type(cell) for cell in present}
    missing = arrow.array([cell is None for cell in cells], arrow.bool_())
    if depth > MAX_DEPTH:
        raise NoOneType
    if classes == {list} or classes == {tuple}:
        offsets = [0]
        for cell in cells:
            offsets.append(offsets[-1] + len(cell or ()))
        items = nested(arrow, [item for cell in present for item in cell], depth + 1)
        return arrow.LargeListArray.from_arrays(offsets, items, mask=missing)
    if len(classes) == 1 and classes <= {Node, Relationship, Path, Point}:
        keys = list(present[0].__slots__)
        fields = ([getattr(cell, key, None) for cell in cells] for key in keys)
    elif classes == {dict}:
        keys = sorted({key for cell in present for key in cell})
        fields = ([cell.get(key) if cell else None for cell in cells] for key in keys)
    else:
        return flat(arrow, cells, classes)
    if len(keys) > MAX_FIELDS:
        raise NoOneType
    if not keys:
        return arrow.array(cells, arrow.struct([]))
    children = [nested(arrow, field, depth + 1) for field in fields]
    return arrow.StructArray.from_arrays(children, keys, mask=missing)


def flat(arrow: Any, cells: list[Any], classes: set[type]) -> Any:
    try:
        if classes == {str}:
            return arrow.array(cells, arrow.large_string())
        if classes <= {int, float} or classes in ({bool}, {date}):
            return arrow.array(cells)
        if all(issubclass(it, datetime | time | timedelta | Duration) for it in classes):
            return times(arrow, cells)
    except (arrow.ArrowInvalid, OverflowError):
        pass
    raise NoOneType


def times(arrow: Any, cells: list[Any]) -> Any:
    counts = [None if cell is None else counts_of(cell) for cell in cells]
    kinds = {(it.kind, it.offset is not None) for it in counts if it}
    if len(kinds) > 1 or kinds == {("time", True)}:
        raise NoOneType
    [(kind, is_zoned)] = kinds
    if kind == "duration":
        parts = [it and (it.months, it.days, it.nanos) for it in counts]
        return arrow.array(parts, arrow.month_day_nano_interval())
    unit, size = ("ns", 1) if any(it.nanos % 1000 for it in counts if it) else ("us", 1000)
    numbers = arrow.array([it and it.nanos // size for it in counts], arrow.int64())
    if kind == "time":
        return numbers.cast(arrow.time64(unit))
    return numbers.cast(arrow.timestamp(unit, "UTC" if is_zoned else None))
