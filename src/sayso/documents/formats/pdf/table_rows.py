"""Label a PDF's tables as every format's are labelled, carrying a header on to later pages."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from sayso.documents.formats.pdf import right_to_left
from sayso.documents.formats.pdf.hyphens import Joiner
from sayso.documents.formats.pdf.spans import BULLETS, Extent, Grid, Span
from sayso.documents.formats.tables import labelling
from sayso.documents.formats.tables.grid import EMPTY, Cell, Row
from sayso.documents.formats.tables.labelling import Unmarked
from sayso.documents.passages import Block, BlockKind, Glyphs, joined_glyphs

_BULLET = re.compile(rf"(?<=[.;:]) [{BULLETS}]|^[{BULLETS}](?=.)")


class TableReader:
    def __init__(self, joiner: Joiner) -> None:
        self._joiner = joiner
        self._header: list[Row] = []
        self._columns: list[Extent] = []
        self._key = EMPTY
        """The first cell of the last row read, if rows have one."""

    def read(self, grid: Grid, is_near: bool, opens_page: bool) -> list[Block]:
        """A table that `is_near` the last may be more of it, after a page break or a remark across it."""
        rows, columns = self._rows(grid), grid.columns
        if right_to_left.prevails("".join(cell.text for row in rows for cell in row.filled)):
            rows = [Row(row.cells[::-1]) for row in rows]
            columns = [(-right, -left) for left, right in reversed(columns)]
        key, self._key = self._key, rows[-1].cells[0] if all(row.cells[0] for row in rows[2:]) else EMPTY
        key = key if opens_page else EMPTY
        header = self._header if is_near and grid.is_sure else []
        if header and _texts(rows[: len(header)]) == _texts(header):
            return _continued(header, rows[len(header) :], key)
        goes_on = bool(header) and not rows[0].is_marked and (opens_page or not rows[0].is_labels)
        if goes_on and (places := self._places(columns)):
            rows = [Row([row.at(at) if at is not None else EMPTY for at in places]) for row in rows]
            return _continued(header, rows, key)
        made = _labelled(rows, Unmarked.MAYBE_HEADER if grid.is_sure and not goes_on else Unmarked.DATA)
        opening = list(takewhile(lambda each: each[1].kind is not BlockKind.ROW, made))
        height = max((number for number, block in opening if block.kind is BlockKind.HEADING), default=0)
        self._header, self._columns = rows[:height], columns
        return [block for _, block in made]

    def _places(self, columns: Sequence[Extent]) -> Sequence[int | None]:
        """Which of these columns stands under each of the header's. A page may leave some empty."""
        if len(columns) == len(self._columns):
            return range(len(columns))
        under = [
            [at for at, (left, right) in enumerate(columns) if left < end - 1 and right > start + 1]
            for start, end in self._columns
        ]
        is_matched = [at for each in under for at in each] == list(range(len(columns)))
        return (
            [each[0] if each else None for each in under] if is_matched and max(map(len, under)) == 1 else []
        )

    def _rows(self, grid: Grid) -> list[Row]:
        cells = {id(spans): self._cell(spans, grid.is_sure) for row in grid.rows for spans in row}
        return [Row([cells[id(spans)] for spans in row]) for row in grid.rows if any(row)]

    def _cell(self, spans: Sequence[Span], may_label: bool) -> Cell:
        text = _BULLET.sub("", self._joiner.join(span.text for span in spans))
        is_header = may_label and bool(spans) and all(span.bold for span in spans)
        return Cell(text, is_header, glyphs=joined_glyphs(span.glyphs for span in spans))


def _continued(header: Sequence[Row], rows: list[Row], key: Cell) -> list[Block]:
    """Words that open a page with no first cell are the rest of the row that the last page ended in."""
    if rows and not rows[0].cells[0] and all(any(map(str.isalpha, cell.text)) for cell in rows[0].filled):
        rows = [Row([key, *rows[0].cells[1:]]), *rows[1:]]
    return [block for number, block in _labelled([*header, *rows], Unmarked.HEADER) if number > len(header)]


def _labelled(rows: Sequence[Row], unmarked: Unmarked) -> list[tuple[int, Block]]:
    """Each block with its row's number, from 1. A row that only repeats merged cells makes no block."""
    made = labelling.blocks_of((Row(row.cells, number) for number, row in enumerate(rows, 1)), unmarked)
    return [
        (block.lines[1], replace(block, glyphs=_glyphs(rows[block.lines[0] - 1 : block.lines[1]])))
        for block in made
        if block.lines
    ]


def _glyphs(rows: Sequence[Row]) -> Glyphs:
    return joined_glyphs(cell.glyphs for row in rows for cell in row.filled)


def _texts(rows: Sequence[Row]) -> list[list[str]]:
    return [[cell.text for cell in row.filled] for row in rows]
