"""Collect blocks from a stream of markup events. Markdown and the HTML inside it share one composer."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sayso.documents.formats import blocks
from sayso.documents.formats.numbering import written
from sayso.documents.formats.runs import Mark, Run, spell
from sayso.documents.formats.tables import labelling
from sayso.documents.formats.tables.grid import Cell, Row, run_together, spread
from sayso.documents.passages import Block, BlockKind

_PAUSE = "\0"
LINE_BREAK = "\ufdd1"
"""Stands in a listing's raw text for a line end that is not one of the file's, such as `<br>`."""


@dataclass
class OpenList:
    count: int | None = None
    """The next item's number, or None for bullets."""
    style: str = "1"


@dataclass
class _Table:
    rows: list[list[tuple[Cell, int, int]]] = field(default_factory=lambda: [[]])
    is_plain: bool = False
    """The open cell has text that is not bold."""


class Composer:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.heading = 0
        """The level of the open heading, or 0."""
        self.verbatim = False
        self.in_link = False
        """Inside a link to another part of the same site."""
        self.bold = self.quoting = 0
        """How many elements are open that make text bold, or an earlier message's."""
        self.look = Run("")
        """The mark and font of what is written next."""
        self._lists: list[OpenList] = []
        self._number: str | None = None
        """The number of the item that the open block begins: empty for a bullet."""
        self._table: _Table | None = None
        self._runs: list[Run] = []
        self._first = self._line = 0
        self._only_links = True

    @property
    def label(self) -> str:
        """The open block's text, if it is one piece."""
        return self._runs[0].text.strip() if len(self._runs) == 1 else ""

    @property
    def ends_in_letter(self) -> bool:
        return bool(self._runs) and self._runs[-1].text[-1:].isalpha()

    @property
    def at_top(self) -> bool:
        return not self._lists and not self._table

    @property
    def in_table(self) -> bool:
        return self._table is not None

    def write(self, text: str, line: int, mark: Mark | None = None) -> None:
        """Add text that starts on `line`. The buffer holds one line end for each of the file's."""
        if not self._runs:
            self._first = self._line = line
        elif line > self._line:
            self._runs.append(Run("\n" * (line - self._line)))
        mark = self.look.mark if self.look.mark is Mark.REMOVED else mark or self.look.mark
        self._runs.append(
            Run(text, Mark.NOTE if mark is Mark.RAISED and self.in_link else mark, self.look.font)
        )
        self._line = max(line, self._line) + text.count("\n")
        if (self._only_links or self._table) and blocks.has_words(text):
            self._only_links &= self.in_link
            if self._table and not self.bold:
                self._table.is_plain = True

    def gap(self, words: str) -> None:
        """Leave out markup that holds `words`, which no one citation may then span."""
        if self._runs and blocks.has_words(words):
            self._runs.append(Run("gap", Mark.REMOVED))

    def end(self) -> None:
        """End the open block. Inside a table's cell, which is never divided, leave a pause."""
        if not self._runs:
            return
        if self._table:
            self._runs.append(Run(_PAUSE))
            return
        text, only_links = self._take()
        depth, number = len(self._lists), self._number
        if self.verbatim:
            listing = blocks.code(text.rstrip(f"{LINE_BREAK} \t\n"), self._first, depth)
            made: Iterable[Block] = [replace(it, text=it.text.replace(LINE_BREAK, "\n")) for it in listing]
        elif self.heading:
            made = blocks.prose(BlockKind.HEADING, text, self._first, self.heading, number or "")
        elif number is not None:
            made = blocks.prose(
                BlockKind.STEP if number else BlockKind.ITEM, text, self._first, depth - 1, number
            )
        else:
            made = blocks.prose(BlockKind.PARAGRAPH, text, self._first, depth)
        for block in made:
            self._keep(replace(block, navigation=True) if only_links and number is not None else block)
            self._number = None

    def discard(self) -> None:
        self._take()

    def open_list(self, opened: OpenList) -> None:
        self.end()
        self._lists.append(opened)

    def open_item(self, count: int | None = None) -> None:
        self.end()
        if not self._lists:
            return
        self._number, listed = "", self._lists[-1]
        if listed.count is not None:
            count = listed.count if count is None else count
            self._number, listed.count = f"{written(count, listed.style)}.", count + 1

    def close_list(self) -> None:
        self.end()
        del self._lists[-1:]
        self._number = None

    def open_table(self) -> None:
        self.close_table()
        self._table = _Table()

    def close_cell(self, is_header: bool, across: int = 1, down: int = 1) -> None:
        if table := self._table:
            text = run_together(self._take()[0].split(_PAUSE))
            words = text.strip()
            line = self._first + text.partition(words)[0].count("\n") if words else None
            cell = Cell(words, is_header or not table.is_plain, line)
            table.rows[-1].append((cell, across, down))
            table.is_plain = False

    def close_row(self) -> None:
        if self._table:
            self.discard()
            self._table.rows += [[]] * bool(self._table.rows[-1])

    def leave_layout_table(self) -> bool:
        """Read on as if there were no table, unless it has a header and so holds data."""
        rows = self._table.rows if self._table else []
        if len(rows) > 1 and len(rows[0]) > 1 and all(cell.header for cell, _, _ in rows[0]):
            return False
        self.close_table()
        return True

    def close_table(self) -> None:
        table, self._table = self._table, None
        if table:
            cells = zip(spread(table.rows), table.rows, strict=True)
            rows = (Row(places, next((c.line for c, _, _ in own if c.line), None)) for places, own in cells)
            for block in labelling.blocks_of(rows):
                self._keep(block)
            self._runs = [run._replace(text=run.text.replace(_PAUSE, " ")) for run in self._runs]
        self.end()

    def _keep(self, block: Block) -> None:
        self.blocks.append(replace(block, earlier=True) if self.quoting else block)

    def _take(self) -> tuple[str, bool]:
        taken = spell(self._runs), self._only_links
        self._runs, self._only_links = [], True
        return taken
