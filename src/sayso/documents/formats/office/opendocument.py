"""OpenDocument text, presentations and spreadsheets, read from their `content.xml`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO
from zipfile import ZipFile

from sayso.documents.formats import blocks, equations
from sayso.documents.formats.archives import open_archive, xml_in
from sayso.documents.formats.errors import EMBEDDED
from sayso.documents.formats.numbering import Level, Numbering
from sayso.documents.formats.office.flow import Flow
from sayso.documents.formats.office.reading_order import Box, in_reading_order
from sayso.documents.formats.runs import Mark, Run, spell
from sayso.documents.formats.tables.grid import Cell, run_together, spread
from sayso.documents.formats.tables.sheets import Sheet
from sayso.documents.passages import Block, BlockKind, Document

_SPELLED = {"tab": " ", "line-break": "\n"}
_UNREAD = {"annotation", "tracked-changes", "table-of-content", "alphabetical-index", "desc", "title"}
_UNREAD |= {"number", "ruby-text", "hidden-text", "image"}
_STRIKES = ("text-line-through-style", "text-line-through-type")
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1}
# An empty row or column may be repeated to the sheet's edge. One that holds anything seldom is.
_MOST_REPEATS = 1000


def read(file: BinaryIO) -> Iterator[Document]:
    archive = open_archive(file)
    root = xml_in(archive, "content.xml")
    styles = _Styles([xml_in(archive, "styles.xml"), root] if "styles.xml" in archive.namelist() else [root])
    made: list[Block] = []
    for number, slide in enumerate(root.iterfind("body/presentation/page"), 1):
        if not styles.hides(slide):
            made += blocks.at(_Reader(archive, styles).slide(slide), page=number, place=f"slide {number}")
    for table in root.iterfind("body/spreadsheet/table"):
        if not styles.hides(table):
            made += _Reader(archive, styles).sheet(table).blocks()
    for body in root.xpath("body[not(presentation or spreadsheet)]"):
        made += _Reader(archive, styles).read(body).blocks()
    yield Document(tuple(made), warnings=() if root.find(".//object-ole") is None else (EMBEDDED,))


class _Styles:
    def __init__(self, roots: list[Any]) -> None:
        self._styles = {style.get("name"): style for root in roots for style in root.iter("style")}
        self.lists = {
            style.get("name") if style.tag == "list-style" else None: _levels(style)
            for root in roots
            for style in root.iter("list-style", "outline-style")
        }
        self._settings = cache(self._inherited)

    def of(self, element: Any) -> dict[str, str]:
        """The element's style's properties, and under `names` the names of the styles that they come from."""
        return self._settings(element.get("style-name"))

    def hides(self, element: Any) -> bool:
        settings = self.of(element) | dict(element.items())
        is_off = settings.get("visibility") in ("hidden", "collapse", "filter")
        return is_off or settings.get("display") in ("none", "false") or element.tag in _UNREAD

    def look(self, element: Any, outer: Run) -> Run:
        settings = self.of(element)
        shift = settings.get("text-position", "0").split()[0].rstrip("%")
        strikes = {settings[key] for key in _STRIKES if key in settings}
        if strikes and "none" not in strikes:
            return Run("", Mark.REMOVED)
        mark = Mark.LOWERED if shift == "sub" or shift[0] == "-" else None if shift == "0" else Mark.RAISED
        kept = None if strikes else outer.mark
        return Run("", kept or mark, settings.get("font-name", outer.font))

    def _inherited(self, name: str | None) -> dict[str, str]:
        settings: dict[str, str] = {}
        names: list[str] = []
        while name and name not in names:
            names.append(name)
            if (style := self._styles.get(name)) is not None:
                settings = {key: each for properties in style for key, each in properties.items()} | settings
                name = style.get("parent-style-name")
        return settings | {"names": " ".join(names)}


def _levels(style: Any) -> dict[int, Level]:
    levels = {}
    for each in style:
        level = int(each.get("level", 1))
        shown = ".".join(f"%{at}" for at in range(level + 1 - int(each.get("display-levels", 1)), level + 1))
        template = each.get("num-prefix", "") + shown + each.get("num-suffix", "")
        written = each.get("num-format", "1" if each.tag == "list-level-style-number" else "")
        levels[level - 1] = Level(written, template, int(each.get("start-value", 1)))
    return levels


class _Reader:
    def __init__(self, archive: ZipFile, styles: _Styles) -> None:
        # Its soft page breaks leave out those that a style or a person forces, so pages cannot be counted.
        self._flow, self._archive, self._styles = Flow(), archive, styles
        self._outline = Numbering(styles.lists.get(None, {}))
        self._lists: dict[str, Numbering] = {}
        """By the list's id, and the latest by its style's name: a later list may continue either."""
        self._floating: list[Any] = []
        """Notes, frames and charts, which are read after the paragraph or table that anchors them."""

    def slide(self, page: Any) -> Iterator[Block]:
        shapes = [each for each in page if each.get("class") not in ("footer", "page-number", "date-time")]
        placed = [each for each in shapes if each.get("x") and each.get("class") != "title"]
        for title in (each for each in shapes if each.get("class") == "title"):
            self._flow.add(BlockKind.HEADING, self._cell(title).text, 1)
        boxes = [Box(each, *_bounds(each), "".join(each.itertext())) for each in placed]
        rest = [each for each in shapes if not each.get("x") and each.get("class") != "title"]
        return self.read(
            [*in_reading_order([box for box in boxes if box.text or len(box.shape)]), *rest]
        ).blocks()

    def sheet(self, table: Any) -> Sheet:
        sheet = Sheet(table.get("name", ""))
        for column, each, count in _repeated(table.iter("table-column"), "columns"):
            sheet.hidden_columns.update(range(column, column + count * self._styles.hides(each)))
        for top, row, height in _repeated(_rows(table), "rows"):
            sheet.hidden_rows.update(range(top, top + height * self._styles.hides(row)))
            for left, each, width in _repeated(row, "columns"):
                if each.tag == "table-cell" and (cell := self._cell(each)):
                    cell.text = run_together(cell.text.split("\n"))
                    across, down = _spans(each)
                    sheet.merged += [(top, left, top + down - 1, left + across - 1)] * (across * down > 1)
                    for at in range(height * width):
                        sheet.put(top + at // width, left + at % width, cell)
        return sheet

    def read(self, parent: Any, counters: Numbering | None = None, depth: int = -1, number: str = "") -> Flow:
        """`number` is that of the list item that `parent` is, for its first paragraph."""
        for element in (
            each for each in parent if isinstance(each.tag, str) and not self._styles.hides(each)
        ):
            match element.tag:
                case "h":
                    level = int(element.get("outline-level", 1))
                    number = self._outline.next(min(level, 10) - 1) if depth < 0 else number
                    self._flow.add(BlockKind.HEADING, self._text(element), level + 1, number)
                case "p":
                    self._paragraph(element, depth, number)
                case "list":
                    self.read(element, counters or self._numbering(element), depth + 1)
                case "list-item" if counters:
                    restart = int(start) if (start := element.get("start-value")) else None
                    is_numbered = len(element) and element[0].tag != "list"
                    self.read(element, counters, depth, counters.next(depth, restart) if is_numbered else "")
                case "table":
                    self._flow.add_table(spread(map(self._cells, _rows(element))))
                case "object":
                    self._floating += self._embedded(element).iter("table")
                case _:
                    self.read(element, counters, depth)
            floating, self._floating, number = self._floating, [], ""
            if floating:
                self.read(floating)
        return self._flow

    def _numbering(self, opening: Any) -> Numbering:
        style = opening.get("style-name", "")
        earlier = opening.get("continue-list") or (opening.get("continue-numbering") == "true" and style)
        counters = self._lists.get(earlier or "") or Numbering(self._styles.lists.get(style, {}))
        self._lists[style] = self._lists[opening.get("id", style)] = counters
        return counters

    def _paragraph(self, paragraph: Any, depth: int, number: str) -> None:
        names, text = self._styles.of(paragraph)["names"], self._text(paragraph)
        if "Preformatted" in names:
            self._flow.add_code(text)
        elif "Title" in names.split():
            self._flow.add(BlockKind.HEADING, text, 1)
        elif depth >= 0:
            self._flow.add_item(text, depth, number)
        else:
            self._flow.add_paragraph(text, self._is_bold(paragraph))

    def _cells(self, row: Any) -> Iterator[tuple[Cell, int, int]]:
        for _, each, count in _repeated(row.iterfind("table-cell"), "columns"):
            for _ in range(min(count, 64) * (not self._styles.hides(row))):
                cell = self._cell(each)
                cell.header |= row.getparent().tag == "table-header-rows"
                yield cell, *_spans(each)

    def _cell(self, cell: Any) -> Cell:
        look = self._styles.look(cell, Run(""))
        paragraphs = cell.xpath("p | h | text-box/p | .//list-item/p | table//p")
        text = "\n".join(spell(self._runs(each, look)) for each in paragraphs) or cell.get("value", "")
        is_bold = self._styles.of(cell).get("font-weight") == "bold" or all(map(self._is_bold, paragraphs))
        return Cell(text, is_bold)

    def _is_bold(self, element: Any) -> bool:
        if weight := self._styles.of(element).get("font-weight"):
            return weight == "bold"
        spans = element.findall("span")
        return (
            bool(spans) and not element.xpath("text()[normalize-space()]") and all(map(self._is_bold, spans))
        )

    def _text(self, paragraph: Any) -> str:
        return spell(self._runs(paragraph, Run("")))

    def _runs(self, element: Any, outer: Run) -> Iterator[Run]:
        if not isinstance(element.tag, str) or self._styles.hides(element):
            return
        look = self._styles.look(element, outer)
        if element.tag in ("note-body", "text-box"):
            self._floating += [element] * (look.mark is not Mark.REMOVED)
        elif element.tag == "note-citation":
            yield Run(element.text or "", look.mark if look.mark is Mark.REMOVED else Mark.NOTE)
        elif element.tag == "object":
            embedded = self._embedded(element)
            self._floating += embedded.iter("table")
            yield look._replace(text="".join(map(equations.linear, embedded.iter("math"))))
        else:
            spaces = " " * min(int(element.get("c", 1)), 200) * (element.tag == "s")
            yield look._replace(
                text=spaces + _SPELLED.get(element.tag, (element.text or "").replace("\n", " "))
            )
            for child in element:
                yield from self._runs(child, look)
                yield look._replace(text=(child.tail or "").replace("\n", " "))

    def _embedded(self, link: Any) -> Any:
        """An equation, or a chart with the table of its data."""
        name = f"{link.get('href', '').removeprefix('./').rstrip('/')}/content.xml"
        return xml_in(self._archive, name) if name in self._archive.NameToInfo else link


def _rows(table: Any) -> Iterator[Any]:
    return (row for row in table.iter("table-row") if next(row.iterancestors("table")) is table)


def _repeated(elements: Any, direction: str) -> Iterator[tuple[int, Any, int]]:
    """For each row, column or cell: the first place that it fills, the element, and how many it fills."""
    at = 1
    for element in elements:
        count = int(element.get(f"number-{direction}-repeated", 1))
        yield at, element, min(count, _MOST_REPEATS)
        at += count


def _spans(cell: Any) -> tuple[int, int]:
    return int(cell.get("number-columns-spanned", 1)), int(cell.get("number-rows-spanned", 1))


def _bounds(shape: Any) -> tuple[float, float, float, float]:
    lengths = (
        re.fullmatch(r"(-?[\d.]+)(\w*)", shape.get(name, "")) for name in ("x", "y", "width", "height")
    )
    left, top, width, height = (float(each[1]) * _POINTS.get(each[2], 1) if each else 0 for each in lengths)
    return left, top, width, height
