"""A questionnaire in CSV or TSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from sayso.documents.formats import UnreadableError
from sayso.documents.formats.decoding import decode
from sayso.documents.formats.tables.delimited import table_in
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.research.reports.questionnaires.entries import Entry, Form
from sayso.research.reports.questionnaires.layout import Layout, asks

_OPENS_A_FORMULA = ("=", "+", "-", "@")
_MOST_CELLS = 2_000_000


class Delimited(Form):
    def __init__(self, content: bytes) -> None:
        self._delimiter, rows = table_in(typed := decode(content) if content else "")
        self._rows = [cells for _, cells in rows]
        if _is_one_column(self._rows, typed, self._delimiter):
            self._rows = [[f"{self._delimiter} ".join(filter(None, cells))] for cells in self._rows]
        if len(self._rows) * max(map(len, self._rows), default=0) > _MOST_CELLS:  # Each row is padded.
            raise UnreadableError(f"it spans over {_MOST_CELLS:,} cells; keep only the questions")
        self.tables = [Sheet("")]
        for row, cells in enumerate(self._rows, start=1):
            for column, text in enumerate(cells, start=1):
                self.tables[0].put(row, column, Cell(text))

    def write(
        self, layout: Layout, headers: Sequence[str], header_rows: set[int], entries: Mapping[int, Entry]
    ) -> None:
        width = layout.last_column
        for row, cells in enumerate(self._rows, start=1):
            entry = entries.get(row, Entry({}, {name: name for name in headers if row in header_rows}))
            texts = (entry if header_rows else entry.labelled()).added
            added = [_as_text(texts.get(name, "")) for name in headers]
            cells[:] = [*(cells + [""] * width)[:width], *added]
            for column, text in entry.cells.items():
                cells[column - 1] = _as_text(text)

    def saved(self) -> bytes:
        """In UTF-8 with its mark, without which Excel misreads every accent."""
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerows(self._rows)
        return text.getvalue().encode("utf-8-sig")


def _is_one_column(rows: Sequence[list[str]], typed: str, delimiter: str) -> bool:
    """Whether it was typed by hand, so that its commas are the questions' own."""
    first = next(filter(None, rows), [""])
    is_spaced = typed.count(delimiter) == typed.count(f"{delimiter} ")
    if is_spaced and (len(first) == 1 or (asks(first[-1]) and len(first[-1].split()) > 1)):
        return True
    return sum(len(cells) == 1 for cells in rows) > sum(len(cells) > 1 for cells in rows)


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(_OPENS_A_FORMULA) else text
