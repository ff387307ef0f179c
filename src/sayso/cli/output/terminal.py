"""Terminal output: results to stdout, progress to stderr, with control characters escaped."""

import json
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import click

from sayso.core.text import printable, visible
from sayso.progress import Progress

if TYPE_CHECKING:
    import rich.progress


def say(text: str = "") -> None:
    """Write a result to stdout."""
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def say_json(value: object) -> None:
    """Write a result as one line of JSON."""
    click.echo(json.dumps(value))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Write aligned columns. Names come from users, so each cell is made one line of visible text."""
    cells = [[visible(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def tell(text: str) -> None:
    """Write progress or a warning to stderr."""
    print(printable(text), file=sys.stderr, flush=True)


class ProgressBars(Progress):
    """Progress bars at a terminal; elsewhere, one line for each piece of work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._display: rich.progress.Progress | None = None

    def note(self, text: str) -> None:
        tell(text if text.startswith("WARNING") else f"note: {text}")

    @contextmanager
    def task(
        self, title: str, total: int | None, unit: Literal["items", "bytes"] = "items"
    ) -> Iterator[Callable[[int], None]]:
        size = "" if total is None else f" ({total / 1e6:,.0f} MB)" if unit == "bytes" else f" ({total:,})"
        if not sys.stderr.isatty():
            tell(title + size)
            yield lambda done: None
            return
        with self._lock:
            display = self._display = self._display or _display()
            bar = display.add_task(printable(title) + size, total=total)
            display.start()
        try:
            yield lambda done: display.advance(bar, done)
        finally:
            with self._lock:
                display.remove_task(bar)
                if not display.tasks:
                    display.stop()


def _display() -> "rich.progress.Progress":
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
