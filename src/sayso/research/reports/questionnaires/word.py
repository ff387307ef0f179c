"""A questionnaire in Word tables. Each gains one column, and keeps its width on the page."""

import io
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import islice
from typing import Any

import docx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from sayso.documents.formats.archives import open_archive
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.research.reports.export.archives import word_bytes
from sayso.research.reports.questionnaires.entries import ANSWER, Entry, Form
from sayso.research.reports.questionnaires.layout import Layout

# The added column's share of the table's width, with and without answers in it.
_WIDE, _NARROW = 0.4, 0.25


class WordTables(Form):
    def __init__(self, content: bytes) -> None:
        open_archive(io.BytesIO(content))
        self._document = docx.Document(io.BytesIO(content))
        self._tables = self._document.element.body.xpath(".//w:tbl")
        self._places = [[_by_column(row) for row in table.tr_lst] for table in self._tables]
        self.tables = list(map(_as_sheet, map(_caption, self._tables), self._places))

    def paragraphs(self) -> list[str]:
        return [paragraph.text for paragraph in self._document.paragraphs]

    def choices(self, layout: Layout, row: int, column: int) -> Sequence[str] | None:
        listed = self._places[layout.number][row - 1][column].xpath(".//w:dropDownList/w:listItem")
        names = [item.get(qn("w:displayText")) or item.get(qn("w:value")) for item in listed]
        return names or super().choices(layout, row, column)

    def is_free(self, layout: Layout, row: int, column: int) -> bool:
        cell = self._places[layout.number][row - 1].get(column)
        is_own = cell is not None and cell.vMerge is None and not cell.xpath(".//w:drawing | .//w:tbl")
        return is_own and super().is_free(layout, row, column)

    def write(
        self, layout: Layout, headers: Sequence[str], header_rows: set[int], entries: Mapping[int, Entry]
    ) -> None:
        table = self._tables[layout.number]
        has_answers = sum(ANSWER in entry.added for entry in entries.values()) > len(entries) / 2
        width = _make_room(table, _WIDE if has_answers else _NARROW)
        for number, (row, cells) in enumerate(
            zip(table.tr_lst, self._places[layout.number], strict=True), start=1
        ):
            if number not in entries and len(cells) == 1 and layout.last_column > 1:
                for merged in cells.values():
                    merged.grid_span += 1
                continue
            if (model := cells.get(layout.column, next(iter(cells.values()), None))) is None:
                continue
            row.append(added := _cell_like(model, width))
            if entry := entries.get(number):
                for column, text in entry.cells.items():
                    _write(cells[column], text, model)
                lines = filter(None, map(entry.labelled().added.get, headers))
                _write(added, "\n".join(lines), model)
            elif number in header_rows:
                _write(added, "Answer and sources" if has_answers else "Sources and review", model)

    def saved(self) -> bytes:
        return word_bytes(self._document)


def _by_column(row: Any) -> dict[int, Any]:
    cells, column = {}, row.grid_before + 1
    for cell in row.xpath("w:tc | w:sdt/w:sdtContent/w:tc"):
        cells[column], column = cell, column + cell.grid_span
    return cells


def _caption(table: Any) -> str:
    """The paragraph just above it, past an empty one or two."""
    above = [it for it in islice(table.itersiblings(qn("w:p"), preceding=True), 3) if it.text.strip()]
    return str(above[0].text.strip()) if above else ""


def _as_sheet(name: str, rows: Sequence[Mapping[int, Any]]) -> Sheet:
    sheet = Sheet(name)
    for row, cells in enumerate(rows, start=1):
        for column, cell in cells.items():
            runs = [run for run in cell.xpath(".//w:r") if run.text.strip()]
            sheet.put(
                row, column, Cell(_text(cell), bool(runs) and all(run.xpath("w:rPr/w:b") for run in runs))
            )
            if cell.grid_span > 1:
                sheet.merged.append((row, column, row, column + cell.grid_span - 1))
    return sheet


def _text(cell: Any) -> str:
    """A field's prompt, such as "Choose an item", is no answer."""
    paragraphs = cell.xpath("w:p | w:sdt/w:sdtContent/w:p")
    typed = ".//w:r[not(ancestor::w:sdt[w:sdtPr/w:showingPlcHdr])]"
    return " ".join("".join(run.text for run in paragraph.xpath(typed)) for paragraph in paragraphs)


def _make_room(table: Any, share: float) -> int:
    """Narrow every column, add one in the room that this makes, and return its width."""
    total = sum(float(width) for width in table.xpath("w:tblGrid/w:gridCol/@w:w"))
    for sized in table.xpath("w:tblGrid/w:gridCol | w:tr/w:tc/w:tcPr/w:tcW"):
        if (width := sized.get(qn("w:w"), "")).isdigit():
            sized.set(qn("w:w"), str(round(int(width) * (1 - share))))
    table.tblGrid.append(OxmlElement("w:gridCol", {qn("w:w"): str(round(total * share))}))
    return round(total * share)


def _cell_like(model: Any, width: int) -> Any:
    cell: Any = OxmlElement("w:tc")
    cell.append(properties := OxmlElement("w:tcPr"))
    properties.append(OxmlElement("w:tcW", {qn("w:w"): str(width), qn("w:type"): "dxa"}))
    properties.extend(map(deepcopy, model.xpath("w:tcPr/w:tcBorders | w:tcPr/w:shd | w:tcPr/w:tcMar")))
    cell.add_p().extend(map(deepcopy, model.xpath("w:p[1]/w:pPr[not(w:numPr)]")))
    return cell


def _write(cell: Any, text: str, model: Any) -> None:
    """In the model cell's font, and in place of a field's prompt if there is one."""
    prompts = cell.xpath(".//w:r[ancestor::w:sdt[w:sdtPr/w:showingPlcHdr]]")
    run = Paragraph(cell.xpath(".//w:p")[0], cell).add_run(text).element
    run[:0] = [deepcopy(font) for font in model.xpath("(.//w:r)[1]/w:rPr")]
    if prompts:
        prompts[0].addprevious(run)
        for shown in (*prompts, *run.xpath("ancestor::w:sdt[1]/w:sdtPr/w:showingPlcHdr")):
            shown.getparent().remove(shown)
