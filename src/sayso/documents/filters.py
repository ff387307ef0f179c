"""Narrowing a search by folder, file type and date."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.core.errors import SaysoError
from sayso.core.text import storable


@dataclass(frozen=True)
class Filters:
    """Each field that is set must hold; within a field, any value may. `asdict` gives JSON."""

    folders: Sequence[str] = ()
    """Folders or files, absolute or relative to the collection's paths."""
    types: Sequence[str] = ()
    """File suffixes, such as `pdf`."""
    since: str | None = None
    until: str | None = None
    """A year, month or day, inclusive: a document's own date, else the day its file changed."""

    def __post_init__(self) -> None:
        for field in ("folders", "types"):
            values = getattr(self, field)
            given = [values] if isinstance(values, str | os.PathLike) else values
            object.__setattr__(
                self, field, tuple(storable(os.fspath(one)).replace("\0", "?") for one in given)
            )
        object.__setattr__(self, "types", tuple(kind.lstrip("*.").lower() for kind in self.types))
        first, last = self.days
        if first > last:
            raise SaysoError(f"since {self.since} is later than until {self.until}; swap the two")

    @property
    def days(self) -> tuple[int, int]:
        """The first and last day, as numbers of the form YYYYMMDD."""
        return day_number(self.since or "0001", "00"), day_number(self.until or "9999", "99")


def day_number(date: str, padding: str = "01") -> int:
    """`2024-03-09` as 20240309. A missing month or day is filled with the padding."""
    parts = date.split("-")
    try:
        datetime.date.fromisoformat("-".join([*parts, "01", "01"][: max(3, len(parts))]))
        return int("".join([*parts, padding, padding][:3]))
    except ValueError:
        raise SaysoError(f"{date!r} is not a date; write 2024, 2024-03 or 2024-03-09") from None
