"""Cuts a data frame into batches of Python values, for a load."""

import sys
from collections.abc import Iterator
from typing import Any

from ._errors import DataError
from ._extras import need
from ._times import NANOS_IN, Counts, from_length

# Other threads and Ctrl-C get a turn after each column of a batch.
BATCH_ROWS = 16_384

# A number of rows, and the cells of each column.
Batch = tuple[int, list[list[Any]]]


def read(frame: Any) -> tuple[list[Any], Iterator[Batch]]:
    """Returns the names of the columns, and the batches."""
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        if named := [name for name in frame.index.names if name not in (None, *frame.columns)]:
            raise DataError(
                f"the frame's index `{named[0]}` would be lost: call `reset_index()` to load it, "
                "or `reset_index(drop=True)`"
            )
        return list(frame.columns), pandas_batches(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(
            "a frame must be a pandas DataFrame or have the Arrow C stream interface, "
            f"and a `{type(frame).__name__}` is neither"
        )
    arrow = need("pyarrow")
    try:
        reader = arrow.RecordBatchReader.from_stream(frame)
    except arrow.ArrowInvalid as error:
        raise TypeError(f"a `{type(frame).__name__}` is no table of columns") from error
    return reader.schema.names, arrow_batches(reader)


def pandas_batches(frame: Any) -> Iterator[Batch]:
    for start in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        yield len(part), [pandas_cells(column) for _, column in part.items()]


def pandas_cells(column: Any) -> list[Any]:
    """Whatever pandas takes as missing becomes None, and that includes NaN."""
    if column.dtype.kind in "mM":
        return arrow_cells(need("pyarrow").array(column))
    cells: list[Any] = column.tolist()
    for row in column.isna().to_numpy().nonzero()[0].tolist():
        cells[row] = None
    return cells


def arrow_batches(reader: Any) -> Iterator[Batch]:
    before = 0
    for batch in reader:
        for start in range(0, len(batch), BATCH_ROWS):
            part, columns = batch.slice(start, BATCH_ROWS), []
            for name, column in zip(part.schema.names, part.columns, strict=True):
                try:
                    columns.append(arrow_cells(column))
                except (ValueError, OverflowError, NotImplementedError) as error:
                    rows = f"rows {before} to {before + len(part) - 1}"
                    raise DataError(f"{rows}, column `{name}`: {error}") from error
            yield len(part), columns
            before += len(part)


def arrow_cells(column: Any) -> list[Any]:
    """Times are read as their counts, because Python's own types would not hold them all."""
    arrow, kind = sys.modules["pyarrow"], column.type
    types = arrow.types

    def each(convert: Any, cells: Any) -> list[Any]:
        return [None if cell is None else convert(cell) for cell in cells.to_pylist()]

    if types.is_dictionary(kind) and types.is_temporal(kind.value_type):
        return arrow_cells(column.cast(kind.value_type))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        if types.is_temporal(kind.value_type):
            return [arrow_cells(cell.values) if cell.is_valid else None for cell in column]
    elif types.is_interval(kind):
        return each(lambda it: Counts("duration", it[2], months=it[0], days=it[1]), column)
    elif types.is_temporal(kind):
        counts = column.cast(arrow.int32() if kind.bit_width == 32 else arrow.int64())
        if types.is_date(kind):
            per_day = 1 if types.is_date32(kind) else 86_400_000
            return each(lambda it: Counts("date", days=it // per_day), counts)
        unit = NANOS_IN[kind.unit]
        if types.is_duration(kind):
            return each(lambda it: from_length(it * unit), counts)
        if types.is_time(kind):
            return each(lambda it: Counts("time", it * unit), counts)
        offset, zone = (0 if kind.tz else None), (None if kind.tz == "UTC" else kind.tz)
        return each(lambda it: Counts("datetime", it * unit, offset, zone), counts)
    cells: list[Any] = column.to_pylist()
    return cells
