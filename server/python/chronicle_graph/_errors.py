"""The exceptions and the warning of this package."""


class Error(Exception):
    """The base of every exception that this package defines."""


class QueryError(Error):
    """The statement does not parse, lacks a parameter, or names something that does not exist."""


class DataError(Error):
    """A value has the wrong type, is out of range, or cannot be converted or stored."""


class ConstraintError(Error):
    """The write would break a constraint, or a rule of the history."""


class ReadOnlyError(Error):
    """The statement would write, and only reading is allowed."""


class LimitError(Error):
    """The statement or transaction has passed a limit on time, memory or nesting."""


class StorageError(Error):
    """The database cannot be opened, unlocked, read or written."""


class UsageError(Error):
    """The object cannot be used like this, for example because it is closed."""


class QueryWarning(UserWarning):
    """The statement is valid but probably mistaken, as when no node has a label that it names."""
