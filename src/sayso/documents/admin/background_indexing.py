"""The worker's background loop that indexes every tenant's PostgreSQL collections."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from sayso.core.errors import NotFoundError, SaysoError
from sayso.documents.admin import inventory
from sayso.documents.catalog import Catalog, catalogs
from sayso.documents.ingest.indexer import Indexer
from sayso.documents.models import Models
from sayso.documents.notes import Notes
from sayso.models.local import LocalModels
from sayso.progress import Progress

_PAUSE_SECONDS = 5.0
# A round stats every file, so an idle loop pauses 20 times as long as it took: a twentieth of a core.
_PAUSE_FACTOR = 20
_LONGEST_PAUSE_SECONDS = 300.0


def keep_indexing(
    stop: threading.Event, say: Callable[[str], None], models: LocalModels | None = None
) -> None:
    """Until stopped, index the folders on this machine, and embed for every collection."""
    progress = _Interruptible(stop, say)
    models, notes = models or LocalModels(progress), Notes(progress)
    with suppress(_StoppedError):
        while not stop.is_set():
            started, worked = time.monotonic(), False
            with _reporting_errors(notes, "catalog"):
                for catalog in catalogs():
                    worked |= _index_catalog(catalog, Models(models, notes), notes, progress)
            pause = 0 if worked else _PAUSE_FACTOR * (time.monotonic() - started)
            stop.wait(min(max(_PAUSE_SECONDS, pause), _LONGEST_PAUSE_SECONDS))


def _index_catalog(catalog: Catalog, models: Models, notes: Notes, progress: Progress) -> bool:
    """Whether there was any work. Skips a collection that is neither here nor indexed yet."""
    worked = False
    for targets in inventory.known_targets(catalog):
        with _reporting_errors(notes, catalog.index(targets).storage.place), suppress(NotFoundError):
            catalog.resolve(targets)
            worked |= Indexer(catalog, targets, models, notes, progress).do_pending_work()
    return worked


@contextmanager
def _reporting_errors(notes: Notes, topic: str) -> Iterator[None]:
    """Report an error once while it lasts, and carry on, so that other collections are indexed."""
    try:
        yield
        notes.clear(topic)
    except (SaysoError, OSError) as error:
        notes.add(topic, f"indexing: {error}")


class _StoppedError(BaseException):
    """Not an `Exception`, so that no error handler swallows it."""


class _Interruptible(Progress):
    """Raises at the next progress report once `stop` is set, since those are safe places to stop."""

    def __init__(self, stop: threading.Event, say: Callable[[str], None]) -> None:
        self._stop, self._say = stop, say

    @contextmanager
    def task(
        self, title: str, total: int | None, unit: Literal["items", "bytes"] = "items"
    ) -> Iterator[Callable[[int], None]]:
        yield self._advance

    def note(self, text: str) -> None:
        self._say(text)

    def _advance(self, done: int) -> None:
        if self._stop.is_set():
            raise _StoppedError
