"""Excel's two binary formats: `.xls` through xlrd, and `.xlsb` through calamine, which gives only values."""

import io
import struct
from collections.abc import Iterator
from datetime import datetime, time
from itertools import pairwise
from typing import Any, BinaryIO

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sayso.documents.formats.errors import ENCRYPTED, UnreadableError
from sayso.documents.formats.office.package import Package
from sayso.documents.formats.office.workbooks import LAST_COLUMN, CellStyle, document_of
from sayso.documents.formats.runs import Mark, Run
from sayso.documents.formats.tables import number_formats
from sayso.documents.formats.tables.grid import Cell
from sayso.documents.formats.tables.sheets import Sheet
from sayso.documents.passages import Document

_SCRIPTS = {1: Mark.RAISED, 2: Mark.LOWERED}
# Built in, but Excel writes them out with the author's currency.
_CURRENCY_FORMATS = (5, 6, 7, 8, 42, 44)
# The types of the records that [MS-XLSB] calls BrtRowHdr, BrtColInfo and BrtBundleSh.
_ROW, _COLUMNS, _SHEET = 0, 60, 156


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
    package = Package(file)
    links = [link for _, data in _records(package, package.main, _SHEET) if (link := _link(data))]
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    yield document_of(
        _with_hidden(_xlsb_sheet(book, each.name), package, package.related(package.main, link))
        for each, link in zip(book.sheets_metadata, links, strict=True)
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    )


def _xlsb_sheet(book: CalamineWorkbook, name: str) -> Sheet:
    source, sheet = book.get_sheet_by_name(name), Sheet(name)
    top, left = source.start or (0, 0)
    for row, values in enumerate(source.to_python(), top + 1):
        for column, value in enumerate(values, left + 1):
            value = value.date() if isinstance(value, datetime) and value.time() == time() else value
            sheet.put(row, column, Cell(f"{value:.15g}" if isinstance(value, float) else str(value)))
    return sheet


def _link(sheet: bytes) -> str:
    """The id of the sheet's part. A module has none, and calamine does not list it."""
    (length,) = struct.unpack_from("<8xi", sheet)
    return sheet[12 : 12 + 2 * length].decode("utf-16-le")


def _with_hidden(sheet: Sheet, package: Package, part: str) -> Sheet:
    for kind, data in _records(package, part, _ROW, _COLUMNS):
        first, last = struct.unpack_from("<II", data)
        if kind == _ROW and data[11] & 0x10:
            sheet.hidden_rows.add(first + 1)
        elif kind == _COLUMNS and data[16] & 0x01:
            sheet.hidden_columns.update(range(first + 1, min(last + 1, LAST_COLUMN) + 1))
    return sheet


def _records(package: Package, part: str, *kinds: int) -> Iterator[tuple[int, bytes]]:
    stream = io.BytesIO(package.archive.read(part))
    while (kind := _number(stream)) is not None:
        data = stream.read(_number(stream))
        if kind in kinds:
            yield kind, data


def _number(stream: BinaryIO) -> int | None:
    """A record's type or size: seven bits to a byte, and the eighth says that another follows."""
    number = shift = 0
    while shift < 28 and (byte := stream.read(1)):
        number, shift = number | (byte[0] & 0x7F) << shift, shift + 7
        if byte[0] < 0x80:
            return number
    return None
