"""Notices the errors that a client catches and does not pass on."""

import logging


class Failures(logging.Handler):
    """Collects each failure that the server sends to Neo4j's driver, and each logged error."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[str] = []
        self.replies = 0
        logging.getLogger().addHandler(self)
        logging.getLogger("neo4j.io").setLevel(logging.DEBUG)

    def emit(self, record: logging.LogRecord) -> None:
        self.replies += "S: SUCCESS" in str(record.msg)
        if "S: FAILURE" in str(record.msg) or record.levelno >= logging.ERROR:
            self.seen.append(self.format(record))

    def expect(self, *parts: str) -> None:
        """Checks that each failure since the last call has one of these texts, and each came."""
        assert self.replies > 0, "the driver's log is not being read"
        seen, self.seen = self.seen, []
        assert all(any(part in failure for part in parts) for failure in seen), seen
        assert all(any(part in failure for failure in seen) for part in parts), (parts, seen)
