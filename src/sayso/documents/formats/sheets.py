"""Rows of cells, as spreadsheets and CSV files hold them: the titles above, the header, then the data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from sayso.documents.formats import blocks
from sayso.documents.passages import Block, BlockKind

# How far down a header is looked for.
_OPENING_ROWS = 20
_FIGURE = re.compile(r"\W*\d[\d.,' ]*\W*")


def blocks_of(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Block]:
    """Each row comes with its number, which its block keeps as its line."""
    filled = ((number, cells) for number, cells in rows if any(map(str.strip, cells)))
    opening = list(islice(filled, _OPENING_ROWS))
    start = _first_row([cells for _, cells in opening])
    for index, (number, cells) in enumerate(opening[:start]):
        is_title = not index and _count(cells) == 1
        kind = BlockKind.HEADING if is_title else BlockKind.PARAGRAPH
        yield from blocks.prose(kind, " ".join(cells), number, depth=3 * is_title)
    has_header = len(opening) > start + 1 and blocks.is_header(_trimmed(opening[start][1]))
    yield from _table(chain(opening[start:], filled), has_header)


def _first_row(rows: Sequence[Sequence[str]]) -> int:
    """Where the table starts. Titles, `Exported: today` and labels over groups of columns are sparser."""
    widest = max(map(_count, rows), default=0)
    for index, (cells, below) in enumerate(pairwise([*rows, []])):
        filled = _trimmed(cells)
        is_remark = len(filled) <= 2 and filled[0].rstrip().endswith(":") and bool(below)
        # A header may leave its corner empty; a row with other gaps may stand over the real one.
        is_upper = len(filled) + (not cells[0].strip()) < _count(below) and blocks.is_header(_trimmed(below))
        if len(filled) > widest * 0.6 and not is_remark and not (is_upper and len(filled) <= widest * 0.7):
            return index
    return 0


def _table(rows: Iterable[tuple[int, Sequence[str]]], has_header: bool) -> Iterator[Block]:
    headers: tuple[str, ...] = ()
    figures: set[int] = set()
    previous = 0
    for number, cells in rows:
        after_gap, previous = number > previous + 1, number
        if has_header and (not headers or (after_gap and _is_new_header(cells, figures))):
            headers, figures = tuple(map(blocks.one_line, cells)), set()
            yield from map(blocks.header, blocks.row(cells, line=number))
        elif after_gap and _count(cells) <= min(2, len(headers) // 4):
            yield from blocks.prose(BlockKind.PARAGRAPH, " ".join(cells), number)
            previous = 0
        else:
            figures = {column for column, cell in enumerate(cells) if _FIGURE.fullmatch(cell)}
            yield from (block for block in blocks.row(cells, headers, number) if block.cells != headers)


def _is_new_header(cells: Sequence[str], figures: set[int]) -> bool:
    """Another table starts where distinct labels stand in all the columns that held figures."""
    labels = [cell.strip() for column, cell in enumerate(cells) if column in figures]
    worded = all(len(label) > 3 and label[0].isalpha() for label in labels)
    return len(set(labels)) == len(figures) > 1 and worded


def _count(cells: Sequence[str]) -> int:
    return len(_trimmed(cells))


def _trimmed(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]
