"""A questionnaire in an Excel workbook. Only its sheets and styles are edited, and the rest is copied.

A workbook library writes the whole file anew, and drops what it does not know: shapes, form controls, and
dropdowns that list another sheet's cells.
"""

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from lxml import etree

from sayso.documents.formats.archives import SAFE_XML
from sayso.documents.formats.office.package import Package
from sayso.documents.formats.office.workbooks import LAST_COLUMN, sheets_in
from sayso.research.reports.export.archives import repacked
from sayso.research.reports.questionnaires.entries import ANSWER, NEEDS_A_PERSON, SOURCES, Entry, Form
from sayso.research.reports.questionnaires.layout import Layout

# Widths are in characters, and heights in points. Excel allows no taller row.
_WIDTHS = {ANSWER: 60, SOURCES: 36, NEEDS_A_PERSON: 28}
_DEFAULT_WIDTH, _LINE_HEIGHT, _TALLEST = 9, 15, 409
_CELL = re.compile(r"([A-Z]*)(\d*)")
_RANGE = re.compile(r"[A-Z$]+[\d$]*:[A-Z$]+[\d$]*")
_LAST_ROW = 1_048_576


class Workbook(Form):
    def __init__(self, content: bytes) -> None:
        self._content, self._package = content, (package := Package(io.BytesIO(content)))
        self.tables = list(sheets_in(package))
        listed = package.xml(package.main).iterfind("sheets/sheet")
        self._parts = {sheet.get("name"): package.related(package.main, sheet.get("id")) for sheet in listed}
        self._edited: dict[str, Any] = {}
        self._sheets: dict[str, _SheetXml] = {}
        self._styles: dict[str, str] = {}
        self._texts_in = cache(self._read_texts)

    def choices(self, layout: Layout, row: int, column: int) -> Sequence[str] | None:
        by_header = super().choices(layout, row, column)
        if (listed := self._sheet(layout).dropdown(row, column)) is None:
            return by_header
        if listed.startswith('"'):
            return listed.strip('"').split(",")
        return self._texts_in(listed, layout.table.name) or by_header or ()

    def is_free(self, layout: Layout, row: int, column: int) -> bool:
        """A formula that shows nothing is still the user's."""
        cell = self._sheet(layout).cells(row).get(column)
        return super().is_free(layout, row, column) and (cell is None or cell.find("{*}f") is None)

    def write(
        self, layout: Layout, headers: Sequence[str], header_rows: set[int], entries: Mapping[int, Entry]
    ) -> None:
        sheet = self._sheet(layout)
        columns = dict(zip(headers, sheet.free_columns(layout), strict=False))
        for name, column in columns.items():
            sheet.set_width(column, _WIDTHS[name])
            for row in header_rows:
                sheet.put(row, column, name, sheet.style(row, layout.column))
        for row, entry in entries.items():
            texts = (entry if header_rows else entry.labelled()).added
            cells = entry.cells | {columns[name]: texts.get(name, "") for name in headers}
            for column, text in cells.items():
                own = sheet.style(row, column) if column in entry.cells else None
                sheet.put(row, column, text, self._wrapping(own or sheet.style(row, layout.column)))
            sheet.fit_height(row, cells | {at: it.text for at, it in layout.table.cells[row].items()})

    def saved(self) -> bytes:
        options: dict[str, Any] = {"xml_declaration": True, "encoding": "UTF-8", "standalone": True}
        return repacked(
            self._content, {part: etree.tostring(it, **options) for part, it in self._edited.items()}
        )

    def _read_texts(self, reference: str, own_sheet: str) -> list[str]:
        """The texts of a range or a named range, often on a hidden sheet. A formula gives none."""
        package = self._package
        named = package.xml(package.main).xpath("definedNames/*[@name=$name]/text()", name=reference)
        sheet, _, area = (named[0] if named else reference).rpartition("!")
        part = self._parts.get(sheet.strip("'").replace("''", "'") or own_sheet)
        if not (part and _RANGE.fullmatch(area)):
            return []
        strings = package.xml(package.related(package.main, "sharedStrings")).findall("si")
        cells = package.xml(part).xpath("sheetData/row/c[@r][v or is]")
        listed = (it for it in cells if _holds(_area(area), *_area(it.get("r"))[:2]))
        values = (strings[int(it.findtext("v"))] if it.get("t") == "s" else it for it in listed)
        return ["".join(it.xpath(".//t/text() | v/text()")) for it in values]

    def _xml(self, part: str) -> Any:
        if part not in self._edited:
            self._edited[part] = etree.fromstring(
                self._package.archive.read(part), etree.XMLParser(**SAFE_XML)
            )
        return self._edited[part]

    def _sheet(self, layout: Layout) -> "_SheetXml":
        if (name := layout.table.name) not in self._sheets:
            self._sheets[name] = _SheetXml(self._xml(self._parts[name]))
        return self._sheets[name]

    def _wrapping(self, style: str | None) -> str | None:
        """A copy of a style that wraps its text, and keeps it text even if someone edits the cell."""
        part, style = self._package.related(self._package.main, "styles"), style or "0"
        if style not in self._styles and part and (every := self._xml(part).find("{*}cellXfs")) is not None:
            every.append(copy := deepcopy(every[int(style)]))
            every.set("count", str(len(every)))
            copy.attrib.update({"applyAlignment": "1", "quotePrefix": "1"})
            if (alignment := copy.find("{*}alignment")) is None:
                copy.insert(0, alignment := _element(copy, "alignment"))
            alignment.attrib.update({"wrapText": "1", "vertical": "top"})
            self._styles[style] = str(len(every) - 1)
        return self._styles.get(style)


class _SheetXml:
    def __init__(self, root: Any) -> None:
        self._root, self._rows = root, _numbered(root.find("{*}sheetData"), int)
        self._dropdowns = [
            (area, "".join(formula.itertext()))
            for rule in root.iter("{*}dataValidation")
            if rule.get("type") == "list" and (formula := rule.find("{*}formula1")) is not None
            for area in map(_area, (rule.get("sqref") or rule.findtext("{*}sqref") or "").split())
        ]

    def cells(self, row: int) -> dict[int, Any]:
        return _numbered(self._rows[row], lambda name: _area(name)[1])

    def style(self, row: int, column: int) -> str | None:
        return None if (cell := self.cells(row).get(column)) is None else cell.get("s")

    def dropdown(self, row: int, column: int) -> str | None:
        return next((it for area, it in self._dropdowns if _holds(area, row, column)), None)

    def free_columns(self, layout: Layout) -> Iterator[int]:
        """Those past every value, formula and dropdown. Hidden ones are passed over, unless all are."""
        formulas = (
            _area(formula.getparent().get("r", "A"))[1] for formula in self._root.iterfind(".//{*}c/{*}f")
        )
        last = max([layout.last_column, *formulas, *(area[1] for area, _ in self._dropdowns)])
        hidden = layout.table.hidden_columns
        return (at for at in range(last + 1, LAST_COLUMN) if at not in hidden or LAST_COLUMN in hidden)

    def put(self, row: int, column: int, text: str, style: str | None) -> None:
        """As an inline string, which is never a formula."""
        parent, cells = self._rows[row], self.cells(row)
        cell = _element(
            parent, "c", r=f"{_letters(column)}{row}", t="inlineStr", **{"s": style} if style else {}
        )
        cell.append(_element(cell, "is"))
        cell[0].append(_element(cell, "t"))
        cell[0][0].text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
        cell[0][0].set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        if column in cells:
            parent.remove(cells[column])
        parent.insert(sum(at < column for at in cells), cell)
        parent.attrib.pop("spans", None)
        if (size := self._root.find("{*}dimension")) is not None:
            _, _, bottom, right = _area(size.get("ref", "A1"))
            size.set("ref", f"A1:{_letters(max(right, column))}{max(bottom, row)}")

    def set_width(self, column: int, width: int) -> None:
        if (every := self._root.find("{*}cols")) is None:
            self._root.find("{*}sheetData").addprevious(every := _element(self._root, "cols"))
        if (span := self._span(column)) is not None:
            every.remove(span)  # Ranges may not overlap, so it is cut around the column.
            for first, last in ((int(span.get("min")), column - 1), (column + 1, int(span.get("max")))):
                if first <= last:
                    every.append(
                        _element(every, "col", **{**span.attrib, "min": str(first), "max": str(last)})
                    )
        every.append(
            _element(every, "col", min=str(column), max=str(column), width=str(width), customWidth="1")
        )
        every[:] = sorted(every, key=lambda each: int(each.get("min")))

    def fit_height(self, row: int, texts: Mapping[int, str]) -> None:
        """It is stated, since LibreOffice does not always fit a row when it opens the file."""
        element = self._rows[row]
        needed = min(_LINE_HEIGHT * max(self._lines(*each) for each in texts.items()), _TALLEST)
        element.attrib.update({"ht": f"{max(float(element.get('ht', 0)), needed):g}", "customHeight": "1"})

    def _lines(self, column: int, text: str) -> int:
        span = self._span(column)
        width = _DEFAULT_WIDTH if span is None else float(span.get("width", _DEFAULT_WIDTH))
        return sum(math.ceil(len(line) / max(width - 2, 1)) for line in text.split("\n"))

    def _span(self, column: int) -> Any:
        spans = self._root.iterfind("{*}cols/{*}col")
        return next((it for it in spans if int(it.get("min")) <= column <= int(it.get("max"))), None)


def _element(beside: Any, tag: str, **attributes: str) -> Any:
    return etree.Element(etree.QName(etree.QName(beside).namespace, tag), attributes)


def _numbered(parent: Any, number_in: Any) -> dict[int, Any]:
    """Rows or cells by number. One with no address follows the one before."""
    found, number = {}, 0
    for child in parent.iterchildren("{*}row", "{*}c"):
        found[number := number_in(name) if (name := child.get("r")) else number + 1] = child
    return found


def _area(name: str) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of `C4`, `C4:D9` or `C:C`."""
    first, _, last = name.replace("$", "").partition(":")
    (left, top), (right, bottom) = (_CELL.findall(corner)[0] for corner in (first, last or first))
    return int(top or 1), _number(left) or 1, int(bottom or _LAST_ROW), _number(right) or LAST_COLUMN


def _holds(area: tuple[int, int, int, int], row: int, column: int) -> bool:
    top, left, bottom, right = area
    return top <= row <= bottom and left <= column <= right


def _number(letters: str) -> int:
    return _number(letters[:-1]) * 26 + ord(letters[-1]) - 64 if letters else 0


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""
