"""Finding the tables on a sheet or in a CSV file: side by side, one under another, and below their titles."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, pairwise

from sayso.documents.formats import blocks
from sayso.documents.formats.tables import labelling
from sayso.documents.formats.tables.grid import EMPTY, Cell, Row
from sayso.documents.passages import Block, BlockKind

# How far down a header is looked for.
_OPENING_ROWS = 20
_FIGURE = re.compile(r"\W*\d[\d.,:/' -]*\W*")


@dataclass
class Sheet:
    """A workbook's sheet. Rows and columns count from 1."""

    name: str
    cells: dict[int, dict[int, Cell]] = field(default_factory=dict)
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    """The top, left, bottom and right of each merged range."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    text_boxes: list[str] = field(default_factory=list)

    def put(self, row: int, column: int, cell: Cell) -> None:
        if cell:
            self.cells.setdefault(row, {})[column] = replace(cell, text=" ".join(cell.text.split()))

    def blocks(self) -> Iterator[Block]:
        place = f"sheet {blocks.one_line(self.name)}"
        made = chain(blocks_of(list(self._rows())), *map(blocks.typed, self.text_boxes))
        for count, block in enumerate(made):
            if not count:
                yield from blocks.at(blocks.prose(BlockKind.HEADING, self.name, depth=2), place=place)
            yield from blocks.at([block], place=f"{place}, row {block.lines[0]}" if block.lines else place)

    def _rows(self) -> Iterator[Row]:
        rows = _visible(self.cells, self.hidden_rows)
        columns = _visible({column for row in self.cells.values() for column in row}, self.hidden_columns)
        for top, left, bottom, right in self.merged:
            cell = self.cells.get(top, {}).get(left, EMPTY)
            covered = dict.fromkeys(columns[bisect_left(columns, left) : bisect_right(columns, right)], cell)
            for row in rows[bisect_left(rows, top) : bisect_right(rows, bottom)]:
                self.cells.setdefault(row, {}).update(covered)
        for row in rows:
            yield Row([self.cells.get(row, {}).get(column, EMPTY) for column in columns], row)


def _visible(used: Collection[int], hidden: set[int]) -> list[int]:
    """The rows or columns in use, with one empty one for each empty stretch between them."""
    shown = sorted(set(used) - hidden)
    gaps = (next((at for at in range(a + 1, b) if at not in hidden), a) for a, b in pairwise(shown))
    return sorted({*shown, *gaps})


def blocks_of(rows: Sequence[Row]) -> Iterator[Block]:
    """Each row's `line` is its number. An empty row is a gap."""
    tables = [_with_titles(table) for side in _side_by_side(rows) for table in _stacked(side)]
    for titles, table in tables:
        for at, row in enumerate(titles):
            kind, depth = (
                (BlockKind.HEADING, 3) if not at and len(row.filled) == 1 else (BlockKind.PARAGRAPH, 0)
            )
            yield from blocks.prose(kind, " ".join(cell.text for cell in row.filled), row.line, depth)
        yield from labelling.blocks_of(_with_captions(table, titles), labelling.Unmarked.HEADER)


def _with_captions(table: Sequence[Row], titles: Sequence[Row]) -> Iterator[Row]:
    """A row that opens as a title did, with as few cells, is the caption of the rows below it."""
    openings = {(title.filled[0].text, len(title.filled)) for title in titles if len(title.filled) > 1}
    for row in table:
        is_caption = (row.filled[0].text, len(row.filled)) in openings
        caption = Cell(" ".join(cell.text for cell in row.filled)) if is_caption else None
        yield replace(row, cells=[caption, caption]) if caption else row


def _side_by_side(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """An empty column divides two tables if what follows it has names of its own for its rows."""
    used = {at for row in rows if len(row.filled) > 1 for at, cell in enumerate(row.cells) if cell}
    width = max((len(row.cells) for row in rows), default=0)
    groups = [list(run) for is_used, run in groupby(range(width), key=used.__contains__) if is_used]
    starts = [0]
    for before, group in pairwise(groups):
        names = [cell.text.strip() for row in rows if (cell := row.at(group[0]))]
        if len(before) > 1 < len(group) and sum(map(_is_name, names)) > len(names) * 0.8:
            starts.append(group[0])
    for start, end in pairwise([*starts, width]):
        side = [replace(row, cells=row.cells[start:end]) for row in rows] if starts[1:] else rows
        margin = next((at for at in range(end - start) if any(row.at(at) for row in side)), 0)
        yield [replace(row, cells=row.cells[margin:]) for row in side] if margin else side


def _is_name(text: str) -> bool:
    """Neither a figure, nor a dash that stands for none."""
    return blocks.has_words(text) and not _FIGURE.fullmatch(text)


def _stacked(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """After a gap come remarks, and then more rows or another table."""
    table: list[Row] = []
    remarks: list[Row] = []
    after_gap = False
    for row, below in pairwise([*rows, Row(())]):
        if not row.filled:
            after_gap = bool(table)
        elif after_gap and len(row.filled) == 1 < len(table[-1].filled):
            remarks.append(row)
        else:
            if after_gap and _is_new_header(row, table, below, has_title=bool(remarks)):
                yield table
                table = [*remarks, row]
            else:
                table += [*map(_as_banner, remarks), row]
            remarks, after_gap = [], False
    if table:
        yield table + list(map(_as_banner, remarks))


def _as_banner(row: Row) -> Row:
    return replace(row, cells=row.filled * 2)


def _is_new_header(row: Row, table: Sequence[Row], below: Row, has_title: bool) -> bool:
    above = table[-1]
    if len(table) < 2 or len(above.filled) < 2 or not (row.is_labels and below.filled):
        return False
    over_figures = {
        cell.text
        for at, cell in enumerate(row.cells)
        if len(cell.text) > 3
        and any(_FIGURE.fullmatch(other.at(at).text.strip()) for other in (above, below))
    }
    is_reshaped = len(above.filled) != len(row.filled) == len(below.filled)
    return row.is_marked or len(over_figures) + has_title + is_reshaped > 1


def _with_titles(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows above the table, and the table. Titles and `Exported: today` are sparser than it is."""
    opening = rows[:_OPENING_ROWS]
    widest = max(map(_breadth, opening))
    for at, (row, below) in enumerate(pairwise([*opening, Row(())])):
        if groups := _as_column_groups(row, below):
            return rows[:at], [groups, *rows[at + 1 :]]
        is_remark = len(row.filled) <= 2 and row.filled[0].text.rstrip().endswith(":") and bool(below.filled)
        # A header may leave its corner empty; a row with other gaps may stand over the real one.
        is_upper = (
            _breadth(row) + (not row.cells[0]) < _breadth(below) + (not below.at(0)) and below.is_labels
        )
        is_merged = len(row.filled) < sum(map(bool, row.cells)) and not _is_title(row)
        is_sparse = _breadth(row) <= widest * (0.7 if is_upper else 0.6) and not is_merged
        if not is_sparse and not is_remark:
            return rows[:at], rows[at:]
    return [], rows


def _as_column_groups(row: Row, below: Row) -> Row | None:
    """The row with each label drawn out to the next, if the labels below repeat and so need them."""
    labels = [cell.text.strip() for cell in below.filled]
    is_sparse = 1 < len(row.filled) == sum(map(bool, row.cells)) < len(labels)
    if not (is_sparse and row.is_labels and below.is_labels and len(set(labels)) < len(labels) - 1):
        return None
    return replace(row, cells=list(_filled_rightwards(map(row.at, range(len(below.cells))))))


def _filled_rightwards(cells: Iterable[Cell]) -> Iterator[Cell]:
    last = EMPTY
    for cell in cells:
        yield (last := cell or last)


def _is_title(row: Row) -> bool:
    return row.filled == [row.at(0)]


def _breadth(row: Row) -> int:
    return 1 if _is_title(row) else sum(map(bool, row.cells))
