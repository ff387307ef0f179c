"""Excel's two binary formats: `.xls` through xlrd, and `.xlsb` through calamine, which gives only values."""

import io
from collections.abc import Iterator
from datetime import datetime, time
from itertools import pairwise
from typing import Any, BinaryIO

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sayso.documents.formats.archives import open_archive
from sayso.documents.formats.errors import ENCRYPTED, UnreadableError
from sayso.documents.formats.office.workbooks import CellStyle, document_of
from sayso.documents.formats.runs import Mark, Run
from sayso.documents.formats.tables import number_formats
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.documents.passages import Document

_SCRIPTS = {1: Mark.RAISED, 2: Mark.LOWERED}
# Built in, but Excel writes them out with the author's currency.
_CURRENCY_FORMATS = (5, 6, 7, 8, 42, 44)


def read_xls(file: BinaryIO) -> Iterator[Document]:
    try:
        book = xlrd.open_workbook(
            file_contents=file.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableError(ENCRYPTED) from error
        raise
    yield document_of(_xls_sheet(book, each) for each in book.sheets() if not each.visibility)


def _xls_sheet(book: Any, source: Any) -> Sheet:
    sheet = Sheet(source.name)
    sheet.merged = [(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
    sheet.hidden_rows = {at + 1 for at, row in source.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {at + 1 for at, column in source.colinfo_map.items() if column.hidden}
    for row, cells in enumerate(source.get_rows()):
        for column, cell in enumerate(cells):
            fonts = source.rich_text_runlist_map.get((row, column), [])
            sheet.put(row + 1, column + 1, _xls_cell(book, cell, fonts))
    return sheet


def _xls_cell(book: Any, cell: Any, fonts: list[tuple[int, int]]) -> Cell:
    """`fonts` holds each offset at which the font changes, with the new font's number."""

    def look(number: int) -> Run:
        font = book.font_list[number]
        return Run("", Mark.REMOVED if font.struck_out else _SCRIPTS.get(font.escapement), font.name)

    own = book.xf_list[cell.xf_index]
    built_in = None if own.format_key in _CURRENCY_FORMATS else number_formats.BUILT_IN.get(own.format_key)
    code = built_in or book.format_map[own.format_key].format_str or ""
    style = CellStyle(code, look(own.font_index), book.font_list[own.font_index].weight > 500)
    if isinstance(cell.value, float):
        return style.cell(cell.value, bool(book.datemode))
    others = {xlrd.XL_CELL_BOOLEAN: {0: "FALSE", 1: "TRUE"}, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code}
    text = others[cell.ctype].get(cell.value, "") if cell.ctype in others else cell.value
    changes = pairwise([(0, own.font_index), *fonts, (len(text), 0)])
    return style.cell([look(font)._replace(text=text[start:end]) for (start, font), (end, _) in changes])


def read_xlsb(file: BinaryIO) -> Iterator[Document]:
    open_archive(file)
    book = CalamineWorkbook.from_filelike(file)
    shown = (
        each.name
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    )
    yield document_of(_xlsb_sheet(book, name) for name in shown)


def _xlsb_sheet(book: CalamineWorkbook, name: str) -> Sheet:
    source, sheet = book.get_sheet_by_name(name), Sheet(name)
    for row, values in enumerate(source.to_python(), source.start[0] + 1 if source.start else 1):
        for column, value in enumerate(values, 1):
            value = value.date() if isinstance(value, datetime) and value.time() == time() else value
            sheet.put(row, column, Cell(f"{value:.15g}" if isinstance(value, float) else str(value)))
    return sheet
