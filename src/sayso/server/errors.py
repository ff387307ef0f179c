"""The server's own errors, and its log, which never holds a question or a document's text."""

import logging
import time
import traceback

from sayso.core.errors import SaysoError

log = logging.getLogger("sayso.server")
_FRAMES = 12


class UnauthenticatedError(SaysoError):
    pass


class TooLargeError(SaysoError):
    pass


class UnavailableError(SaysoError):
    pass


def log_fault(doing: str, error: BaseException) -> None:
    """Log the traceback but not the message, which may hold a question or a document's text."""
    frames = "".join(traceback.format_tb(error.__traceback__, limit=-_FRAMES))
    log.error("%s failed with %s\n%s", doing, type(error).__name__, frames.rstrip())


class OnceAMinute(logging.Filter):
    """Lets the same warning through once a minute, so that a lasting fault cannot fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self._window_ends, self._seen = 0.0, set[str]()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if (now := time.monotonic()) > self._window_ends:
            self._window_ends, self._seen = now + 60, set()
        is_new = record.getMessage() not in self._seen
        self._seen.add(record.getMessage())
        return is_new
