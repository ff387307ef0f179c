"""Excel workbooks, with each cell as it is shown. A formula is read as its last saved value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, BinaryIO, NamedTuple

from lxml import etree

from sayso.documents.formats.archives import SAFE_XML, without_namespaces
from sayso.documents.formats.errors import EMBEDDED
from sayso.documents.formats.office import drawings
from sayso.documents.formats.office.package import SCRIPTS, Package, is_on, value
from sayso.documents.formats.runs import Mark, Run, spell
from sayso.documents.formats.tables import number_formats
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.documents.passages import Document

_ESCAPED = re.compile(r"_x([0-9A-F]{4})_")
LAST_COLUMN = 16_384
_IN_TEXT_BOXES = "(*/sp | */grpSp//sp)[not(nvSpPr/cNvPr/@hidden = '1')]/txBody/p"
_NOT_CALCULATED = "some of its formulas have no saved value; open it and save it again"


class CellStyle(NamedTuple):
    code: str = ""
    look: Run = Run("")
    is_bold: bool = False

    def cell(self, content: float | list[Run], from_1904: bool = False) -> Cell:
        if isinstance(content, float):
            text = spell([self.look._replace(text=number_formats.shown(content, self.code, from_1904))])
        else:
            text = number_formats.shown_text(spell(content), self.code)
        return Cell(text, self.is_bold)


def read(file: BinaryIO) -> Iterator[Document]:
    book = _Workbook(Package(file))
    document = document_of(book.sheets())
    yield replace(document, warnings=tuple(sorted(book.warnings)))


def sheets_in(package: Package) -> Iterator[Sheet]:
    """The visible sheets."""
    return _Workbook(package).sheets()


def document_of(sheets: Iterator[Sheet]) -> Document:
    return Document(tuple(block for sheet in sheets for block in sheet.blocks()))


class _Workbook:
    """No library streams a sheet and still tells its number formats, and what is merged or hidden."""

    def __init__(self, package: Package) -> None:
        self._package, self._root = package, package.xml(package.main)
        self.warnings: set[str] = set()
        self._from_1904 = any(map(is_on, self._root.xpath("workbookPr/@date1904")))
        self._strings = package.xml(package.related(package.main, "sharedStrings")).findall("si")
        styles = package.xml(package.related(package.main, "styles"))
        codes = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("numFmts/*")}
        codes, fonts = number_formats.BUILT_IN | codes, dict(enumerate(styles.iterfind("fonts/font")))
        self._styles = {
            str(at): _style(
                codes.get(int(each.get("numFmtId", 0)), ""), fonts.get(int(each.get("fontId", 0)))
            )
            for at, each in enumerate(styles.iterfind("cellXfs/xf"))
        }

    def sheets(self) -> Iterator[Sheet]:
        for listed in self._root.iterfind("sheets/sheet"):
            part = self._package.related(self._package.main, listed.get("id"))
            if part and listed.get("state", "visible") == "visible":
                yield self._sheet(Sheet(listed.get("name")), part)

    def _sheet(self, sheet: Sheet, part: str) -> Sheet:
        row, tags = 0, ("{*}col", "{*}row", "{*}mergeCell")
        for _, element in etree.iterparse(self._package.archive.open(part), tag=tags, **SAFE_XML):
            kind = element.tag.rpartition("}")[2]
            is_hidden = is_on(element.get("hidden")) or element.get("ht", element.get("width")) == "0"
            if kind == "row":
                self._row(sheet, row := int(element.get("r", row + 1)), element)
            elif kind == "mergeCell":
                first, _, last = element.get("ref").partition(":")
                sheet.merged.append((*_address(first), *_address(last or first)))
            if is_hidden and kind == "row":
                sheet.hidden_rows.add(row)
            elif is_hidden:
                last_column = min(int(element.get("max")), LAST_COLUMN)
                sheet.hidden_columns.update(range(int(element.get("min")), last_column + 1))
            element.clear()
        if self._package.related(part, "oleObject") or self._package.related(part, "package"):
            self.warnings.add(EMBEDDED)
        drawing = self._package.xml(self._package.related(part, "drawing"))
        sheet.text_boxes = [drawings.text_of(paragraph) for paragraph in drawing.xpath(_IN_TEXT_BOXES)]
        return sheet

    def _row(self, sheet: Sheet, row: int, element: Any) -> None:
        column = 0
        for cell in element.iterfind("{*}c"):
            column = _column(name.rstrip("0123456789")) if (name := cell.get("r")) else column + 1
            if len(cell):
                style = self._styles.get(cell.get("s", "0"), CellStyle())
                sheet.put(row, column, style.cell(self._content(cell, style.look), self._from_1904))

    def _content(self, cell: Any, look: Run) -> float | list[Run]:
        kind, saved = cell.get("t", "n"), cell.findtext("{*}v") or ""
        if kind == "n" and saved:
            return float(saved)
        if kind == "s" and saved:
            return _runs(self._strings[int(saved)], look)
        if (inline := cell.find("{*}is")) is not None:
            return _runs(without_namespaces(inline), look)
        if kind == "n" and cell.find("{*}f") is not None:  # As in a file that a script wrote.
            self.warnings.add(_NOT_CALCULATED)
        return [look._replace(text=("FALSE", "TRUE")[saved == "1"] if kind == "b" else saved)]


def _style(code: str, font: Any) -> CellStyle:
    return CellStyle(code) if font is None else CellStyle(code, _look(font), is_on(value(font, "b")))


def _look(font: Any) -> Run:
    mark = Mark.REMOVED if is_on(value(font, "strike")) else SCRIPTS.get(value(font, "vertAlign") or "")
    return Run("", mark, value(font, "name") or value(font, "rFont") or "")


def _runs(string: Any, look: Run) -> list[Run]:
    runs = []
    for part in (string, *string.iterfind("r")):
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), part.findtext("t") or "")
        runs.append((look if (font := part.find("rPr")) is None else _look(font))._replace(text=text))
    return runs


def _address(name: str) -> tuple[int, int]:
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :]), _column(letters)


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters.upper())))
