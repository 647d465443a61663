"""The values that Python has no type for."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Node:
    """A node, as it was when the statement ran."""

    id: int
    labels: tuple[str, ...] = field(hash=False)
    properties: dict[str, Any] = field(hash=False)


@dataclass(frozen=True, slots=True)
class Relationship:
    """A relationship, as it was when the statement ran. `start` and `end` are the ids of nodes."""

    id: int
    type: str
    start: int
    end: int
    properties: dict[str, Any] = field(hash=False)


@dataclass(frozen=True, slots=True)
class Path:
    """A walk through the graph. It has one more node than it has relationships."""

    nodes: tuple[Node, ...]
    relationships: tuple[Relationship, ...]


@dataclass(frozen=True, slots=True)
class Point:
    """A position. In a geographic system, x is the longitude and y is the latitude."""

    srid: int
    x: float
    y: float
    z: float | None = None


@dataclass(frozen=True, slots=True)
class Duration:
    """A duration that no `timedelta` can hold, because it has months or is too long."""

    months: int = 0
    days: int = 0
    seconds: int = 0
    nanoseconds: int = 0
