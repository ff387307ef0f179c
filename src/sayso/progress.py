"""Progress reporting for slow work outside a run, such as a download."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal


class Progress:
    """Reports nothing. The command line draws bars with a subclass."""

    @contextmanager
    def task(
        self, title: str, total: int | None, unit: Literal["items", "bytes"] = "items"
    ) -> Iterator[Callable[[int], None]]:
        """Track one piece of work. Call the yielded function with each amount newly done."""
        yield lambda done: None

    def note(self, text: str) -> None:
        """Say something that the person should know, such as a fallback that was taken."""


SILENT = Progress()
