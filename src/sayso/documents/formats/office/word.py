"""Word documents. Cited by heading, and by page where Word has recorded its pages."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from sayso.documents.formats import blocks, equations
from sayso.documents.formats.errors import EMBEDDED
from sayso.documents.formats.office import charts, drawings
from sayso.documents.formats.office.flow import Flow
from sayso.documents.formats.office.package import Package, is_on, value
from sayso.documents.formats.office.word_styles import Lists, Styles
from sayso.documents.formats.runs import TICKED, UNTICKED, Mark, Run, spell
from sayso.documents.formats.tables.grid import EMPTY, Cell, Row
from sayso.documents.passages import Block, BlockKind, Document

_SPELLED = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, a second copy of each drawing for old programs, ruby, and properties such as tab stops.
_UNREAD = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_CODE_STYLE = re.compile(r"code|preformatted|source|verbatim|macro")
_WIDEST_TABLE = 64
_NAMED_AS_UNREAD = {
    "altChunk": "it holds text that a program left for Word to merge; open it in Word and save it again",
    "OLEObject": EMBEDDED,
}


def read(file: BinaryIO) -> Iterator[Document]:
    package = Package(file)
    reader = _Reader(package, body := package.xml(package.main).find("body"))
    reader.read(body)
    title = package.xml(package.related("", "core-properties")).findtext("title") or ""
    made = (*reader.flow.blocks(), *reader.notes())
    warnings = tuple(why for tag, why in _NAMED_AS_UNREAD.items() if body.find(f".//{tag}") is not None)
    yield Document(made, title=blocks.one_line(title) or None, warnings=warnings)


class _Reader:
    def __init__(self, package: Package, body: Any) -> None:
        self.flow = Flow(paginated=body.find(".//lastRenderedPageBreak") is not None)
        self._package = package
        self._styles = Styles(self._part("styles"))
        self._lists = Lists(self._part("numbering"), self._styles)
        self._cited: dict[str, dict[str, int]] = {kind: {} for kind in _NOTES.values()}
        """The number of each note that the text refers to, by its id."""
        self._floating: list[Any] = []
        """Text boxes, charts and diagrams, which are read after the paragraph or table that anchors them."""

    def read(self, parent: Any) -> None:
        for element in _children(parent):
            if element.tag == "p":
                self._paragraph(element)
            elif element.tag == "tbl":
                self.flow.add_table(self._rows(element))
            floating, self._floating = self._floating, []
            for each in floating:
                if each.tag == "chart":
                    self.flow.add_blocks(charts.blocks_of(self._part(each.get("id", ""))))
                elif each.tag == "relIds":
                    self.flow.add_blocks(drawings.diagram(self._part(each.get("dm", ""))))
                else:
                    self.read(each)

    def notes(self) -> Iterator[Block]:
        for kind, numbers in self._cited.items():
            for note in self._part(f"{kind}s"):
                if number := numbers.get(note.get("id")):
                    made = blocks.prose(BlockKind.PARAGRAPH, self._cell(note).text)
                    yield from blocks.at(made, place=f"{kind} {number}")

    def _part(self, kind_or_id: str) -> Any:
        return self._package.xml(self._package.related(self._package.main, kind_or_id))

    def _paragraph(self, paragraph: Any) -> None:
        styles = self._styles.lineage(value(paragraph, "pPr/pStyle"))
        names = " ".join(value(style, "name") or "" for style in styles).lower()
        text, item = self._text(paragraph), self._lists.next(paragraph)
        depth, number = item or (0, "")
        outline = int(self._styles.inherited(paragraph, "outlineLvl") or 9)
        if _CODE_STYLE.search(names):
            self.flow.add_code(text)
        elif names.startswith(("toc ", "index ", "bibliography")):
            self.flow.add(BlockKind.PARAGRAPH, text, navigation=True)
        elif names.startswith("title"):
            self.flow.add(BlockKind.HEADING, text, 1)
        elif (heading := re.match(r"heading (\d)", names)) or outline < 9:
            self.flow.add(BlockKind.HEADING, text, int(heading[1]) + 1 if heading else outline + 2, number)
        elif item:
            nested = re.match(r"list \w+ (\d)", names)
            self.flow.add_item(text, int(nested[1]) - 1 if nested and not depth else depth, number)
        else:
            self.flow.add_paragraph(text, self._is_bold(paragraph))

    def _rows(self, table: Any) -> Iterator[list[Cell]]:
        above: list[Cell] = []
        for row in (each for each in _children(table) if each.tag == "tr"):
            if row.find("trPr/del") is not None or is_on(value(row, "trPr/hidden")):
                continue
            is_header = is_on(value(row, "trPr/tblHeader")) or (not above and self._styles.heads(table))
            cells = [EMPTY] * min(int(value(row, "trPr/gridBefore") or 0), _WIDEST_TABLE)
            for each in (each for each in _children(row) if each.tag == "tc"):
                if value(each, "tcPr/vMerge") in ("", "continue") and len(cells) < len(above):
                    cell = above[len(cells)]
                elif value(each, "tcPr/hMerge") in ("", "continue") and cells:
                    cell = cells[-1]
                else:
                    cell = self._cell(each, is_header)
                cells += [cell] * min(int(value(each, "tcPr/gridSpan") or 1), _WIDEST_TABLE)
            yield (above := cells)

    def _cell(self, cell: Any, is_header: bool = False) -> Cell:
        lines = []
        for element in _children(cell):
            if element.tag == "p":
                text, (_, number) = self._text(element), self._lists.next(element) or (0, "")
                lines.append(f"{number} {text}" if number else text)
            elif element.tag == "tbl":
                lines += (", ".join(each.text for each in Row(row).filled) for row in self._rows(element))
        return Cell("\n".join(lines), is_header or all(map(self._is_bold, cell.iter("p"))))

    def _text(self, paragraph: Any) -> str:
        """With a form feed wherever Word last broke the page."""
        return spell(self._runs(paragraph, value(paragraph, "pPr/pStyle"), Run("")))

    def _runs(self, parent: Any, style: str | None, look: Run) -> Iterator[Run]:
        for element in parent:
            tag = element.tag
            if tag == "r":
                yield from self._runs(element, style, self._styles.look(element, style))
            elif tag == "t":
                yield look._replace(text=element.text or "")
            elif tag == "lastRenderedPageBreak":
                yield Run("\f")
            elif tag in _UNREAD or look.mark is Mark.REMOVED:
                continue
            elif tag in ("txbxContent", "chart", "relIds"):
                self._floating.append(element)
            elif (run := self._sign(element, look)) is not None:
                yield run
            else:
                yield from self._runs(element, style, look)

    def _sign(self, element: Any, look: Run) -> Run | None:
        """What an element shows that is not typed text."""
        match element.tag:
            case "sym":
                return Run(chr(int(element.get("char"), 16)), look.mark, element.get("font", ""))
            case "oMath" | "oMathPara":
                return Run(equations.linear(element))
            case "checkBox":
                state = value(element, "checked")
                return Run(
                    TICKED if is_on(value(element, "default") if state is None else state) else UNTICKED
                )
            case "ddList":
                chosen = element.findall("listEntry")[int(value(element, "result") or 0) :]
                return Run(chosen[0].get("val") if chosen else "")
            case tag if tag in _NOTES:
                numbers = self._cited[_NOTES[tag]]
                return Run(str(numbers.setdefault(element.get("id"), len(numbers) + 1)), Mark.NOTE)
        return Run(_SPELLED[element.tag]) if element.tag in _SPELLED else None

    def _is_bold(self, paragraph: Any) -> bool:
        style = value(paragraph, "pPr/pStyle")
        runs = (run for run in paragraph.iter("r") if (run.findtext("t") or "").strip())
        return all(is_on(self._styles.of_run(run, style).get("b")) for run in runs)


def _children(parent: Any) -> Iterator[Any]:
    for element in parent:
        yield from _children(element) if element.tag in _WRAPPERS else [element]
