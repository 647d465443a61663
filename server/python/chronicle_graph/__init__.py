"""An embedded graph database that speaks Cypher, and the way to your Chronicle history.

import chronicle_graph

with chronicle_graph.open_history() as db:
    frame = db.query("MATCH (a:app) RETURN a.name AS app, a.secs AS secs").to_pandas()
"""

from ._errors import (
    ConstraintError,
    DataError,
    Error,
    LimitError,
    QueryError,
    QueryWarning,
    ReadOnlyError,
    StorageError,
    UsageError,
)
from ._native import Database, Result, Stream, Transaction, __version__, open, open_history
from ._values import Duration, Node, Path, Point, Relationship

__all__ = [
    "ConstraintError",
    "DataError",
    "Database",
    "Duration",
    "Error",
    "LimitError",
    "Node",
    "Path",
    "Point",
    "QueryError",
    "QueryWarning",
    "ReadOnlyError",
    "Relationship",
    "Result",
    "StorageError",
    "Stream",
    "Transaction",
    "UsageError",
    "__version__",
    "open",
    "open_history",
]

# Tracebacks and pickles then name no private module.
for _name in __all__:
    if isinstance(_class := globals()[_name], type) and _class.__module__ != __name__:
        _class.__module__ = __name__
