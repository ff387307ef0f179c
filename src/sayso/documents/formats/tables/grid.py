"""A table as every reader gives it: rows of places, with a merged cell in each place that it covers."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sayso.documents.formats.blocks import GAP
from sayso.documents.passages import Glyphs

# A file may claim any span, and a grid costs memory for every place.
_WIDEST_SPAN = 200
_BLANK = f"{string.whitespace}\xa0\u200b\u3000{GAP}"
_LABEL = re.compile(r"[^\W\d_]|^(?:19|20)\d\d$|^[#%]$")


@dataclass(eq=False, slots=True)
class Cell:
    """Cells are compared by identity: the same one in two places is a merged cell."""

    text: str
    """Raw text. In a file of lines, each line end in it is one of the file's."""
    header: bool = False
    """Whether it is marked or shown as a header, as in bold."""
    line: int | None = None
    glyphs: Glyphs = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip(_BLANK))


EMPTY = Cell("")


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    line: int | None = None
    page: int | None = None
    last_line: int | None = None
    """Given where cells stand side by side over several lines, so that none has lines of its own."""

    @cached_property
    def filled(self) -> list[Cell]:
        """The cells that hold text, each once."""
        return [cell for cell in dict.fromkeys(self.cells) if cell]

    @property
    def is_marked(self) -> bool:
        return all(cell.header for cell in self.filled)

    @property
    def is_labels(self) -> bool:
        """Whether it could name columns: it holds only short words or years."""
        return all(len(cell.text) < 80 and _LABEL.search(cell.text.strip()) for cell in self.filled)

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else EMPTY


def spread(rows: Iterable[Iterable[tuple[Cell, int, int]]]) -> Iterator[list[Cell]]:
    """Each row's places, from cells that say how many columns and rows they span, as in HTML."""
    hanging: dict[int, tuple[Cell, int]] = {}
    for number, row in enumerate(rows):
        places = {column: cell for column, (cell, last) in hanging.items() if last >= number}
        column = 0
        for cell, across, down in row:
            while column in places:
                column += 1
            for covered in range(column, column := column + min(max(across, 1), _WIDEST_SPAN)):
                places[covered], hanging[covered] = cell, (cell, number + down - 1)
        yield [places.get(column, EMPTY) for column in range(max(places, default=-1) + 1)]


def run_together(paragraphs: Sequence[str]) -> str:
    """A cell's paragraphs and items as one text, with a semicolon where one has no stop of its own."""
    parts = list(paragraphs)
    for index in [index for index, part in enumerate(parts) if any(map(str.isalnum, part))][:-1]:
        words = parts[index].rstrip()
        parts[index] = words + ("" if words[-1] in ".,;:!?。" else ";") + parts[index][len(words) :]
    return " ".join(parts)
