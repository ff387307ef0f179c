"""Read a file into documents. A format is one small module and one row of `FORMATS`.

A reader's module, and so its library, is imported only when a file of its format is met.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from sayso.documents.formats import credentials, navigation
from sayso.documents.formats.errors import UnreadableError
from sayso.documents.passages import BlockKind, Document
from sayso.documents.results import EMPTY, NO_TEXT

__all__ = ["FORMATS", "READERS", "VERSION", "UnreadableError", "can_read", "is_appendable", "read"]

READERS = "8"
"""Raised whenever the same bytes would be read or split differently, so that indexes read them again."""
VERSION = READERS + "+ocr" * (find_spec("rapidocr") is not None)

_MB = 1_000_000
_OPENING_BYTES = 2000
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_IN_LFS = "it only points to a file in Git LFS; run `git lfs pull` in a clone, and name that folder"
_WEB_PAGE = re.compile(rb"(?i)\W*<(?:!doctype html|html|head|meta|table)|(?:[\w-]+:.*\n)*mime-version:")


@dataclass(frozen=True)
class Format:
    name: str
    reader: str
    """`module.function`, which takes a binary file and yields documents."""
    endings: str
    """Extensions, and whole names of files that have none."""
    largest: int = 100 * _MB
    appendable: bool = False
    """Whether bytes added at the end leave the text before them standing. In a PDF they can replace it."""


_SOURCE = """
    .bash .bat .c .cc .cfg .clj .cmake .conf .cpp .cs .css .dart .erl .ex .exs .go .gradle .graphql .h .hcl
    .hpp .hs .ini .java .jl .js .jsonc .jsonnet .jsx .kt .lua .m .mjs .nix .php .pl .properties .proto .ps1
    .py .pyi .r .rb .rs .scala .scss .service .sh .sql .svelte .swift .tf .toml .ts .tsx .vue .xml .yaml
    .yml .zig .zsh containerfile dockerfile gemfile jenkinsfile justfile makefile
"""
FORMATS = (
    Format("Markdown", "markup.markdown.read", ".md .markdown .mdx .mdown .mkd .qmd .rmd", appendable=True),
    Format("text", "text.read", ".txt .text .log readme license notice changelog todo", appendable=True),
    Format("TeX", "text.read_tex", ".tex", appendable=True),
    Format("AsciiDoc", "text.read_asciidoc", ".adoc", appendable=True),
    Format("Org", "text.read_org", ".org", appendable=True),
    Format("JSON", "records.read", ".json"),
    Format("JSON Lines", "records.read_by_line", ".jsonl .ndjson", 20_000 * _MB, appendable=True),
    Format("PDF", "pdf.reader.read", ".pdf", 2_000 * _MB),
    Format("an image", "pdf.ocr.read", ".png .jpg .jpeg .tif .tiff .bmp .webp", 500 * _MB),
    Format("a Word document", "office.word.read", ".docx .docm", 1_000 * _MB),
    Format("a Word document", "office.libreoffice.read_doc", ".doc", 500 * _MB),
    Format("a PowerPoint deck", "office.slides.read", ".pptx .pptm", 1_000 * _MB),
    Format("a PowerPoint deck", "office.libreoffice.read_ppt", ".ppt", 500 * _MB),
    Format("a workbook", "office.workbooks.read", ".xlsx .xlsm"),
    Format("a workbook", "office.binary_workbooks.read_xls", ".xls"),
    Format("a workbook", "office.binary_workbooks.read_xlsb", ".xlsb"),
    Format("a workbook", "office.opendocument.read", ".ods"),
    Format("OpenDocument", "office.opendocument.read", ".odt .odp", 1_000 * _MB),
    Format("RTF", "office.rtf.read", ".rtf"),
    Format("EPUB", "markup.epub.read", ".epub", 1_000 * _MB),
    Format("e-mail", "mail.read", ".eml", 200 * _MB),
    Format("an Outlook message", "mail.read_outlook", ".msg", 200 * _MB),
    Format("a mailbox", "mail.read_mailbox", ".mbox", 500 * _MB, appendable=True),
    Format("reStructuredText", "markup.rst.read", ".rst", appendable=True),
    Format("CSV", "tables.delimited.read", ".csv .tsv", appendable=True),
    Format("a notebook", "markup.notebooks.read", ".ipynb", 500 * _MB),
    Format("another document", "unsupported.read", ".pst .one .pages .numbers .mobi", 50_000 * _MB),
    Format("HTML", "markup.html.read", ".html .htm .xhtml", appendable=True),
    Format("source code or configuration", "source.read", _SOURCE, 20 * _MB, appendable=True),
)
_BY_ENDING = {ending: known for known in FORMATS for ending in known.endings.split()}


def can_read(path: str | os.PathLike[str]) -> bool:
    """Whether the name is that of a known format. The file is not opened."""
    return _format_of(path) is not None


def is_appendable(path: str) -> bool:
    return bool((known := _format_of(path)) and known.appendable)


def read(path: str | os.PathLike[str]) -> Iterator[Document]:
    """The file's documents. Whatever is wrong with the file, the only error is `UnreadableError`."""
    try:
        with Path(path).open("rb") as file:
            yield from read_file(file, os.fspath(path))
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror}); check its permissions") from error


def read_file(file: BinaryIO, name: str) -> Iterator[Document]:
    """As `read`, for a file that is open or in memory, such as an attachment."""
    known = _format_of(name)
    if known is None:
        raise UnreadableError("its format is not one that Sayso reads; export it as PDF or text")
    _check_size(file, known)
    opening = file.read(_OPENING_BYTES)
    if opening.startswith(_LFS_POINTER):
        raise UnreadableError(_IN_LFS)
    if known.appendable and credentials.opens_like_a_table_of_them(opening):
        _refuse_exported_credentials(file)
    elif name.lower().endswith((".doc", ".xls")) and _WEB_PAGE.match(opening):
        known = replace(known, reader="mail.read_web_page")
    file.seek(0)
    has_text = False
    held: list[Document] = []  # Warnings wait for text: if none comes, the whole file is skipped.
    for document in map(credentials.screened, _parse(file, known)):
        has_text |= bool(document.blocks)
        if document.blocks or document.warnings:
            held.append(document)
        if has_text:
            yield from map(_finished, held)
            held.clear()
    if not has_text:
        raise UnreadableError(held[0].warnings[0] if held else NO_TEXT)


def _format_of(path: str | os.PathLike[str]) -> Format | None:
    stem, extension = os.path.splitext(os.path.basename(path).lower())  # noqa: PTH119, PTH122 - 5x faster.
    return _BY_ENDING.get(extension or stem)


def _check_size(file: BinaryIO, known: Format) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not size:
        raise UnreadableError(EMPTY)
    if size > known.largest:
        limit = f"the limit for {known.name} is {known.largest // _MB:,} MB"
        raise UnreadableError(f"it is too large ({size / _MB:,.0f} MB; {limit}); split it into smaller files")


def _refuse_exported_credentials(file: BinaryIO) -> None:
    """A table that is saved as `.txt` or `.log` would be read as prose, where a column has no header."""
    if file.seek(0, os.SEEK_END) <= _BY_ENDING[".csv"].largest:
        file.seek(0)
        for table in _parse(file, _BY_ENDING[".csv"]):
            if credentials.SKIPPED in credentials.screened(table).warnings:
                raise UnreadableError(credentials.SKIPPED)


def _parse(file: BinaryIO, known: Format) -> Iterator[Document]:
    module, _, function = known.reader.rpartition(".")
    reader = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        yield from reader(file)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # A parser meets damaged bytes with any exception at all.
        raise UnreadableError(f"it is corrupt, or is not {known.name}; open it and save it again") from error


def _finished(document: Document) -> Document:
    return replace(
        document, blocks=navigation.mark(document.blocks), title=document.title or _title(document)
    )


def _title(document: Document) -> str | None:
    """An opening top-level heading, unless it is only the first of several chapters."""
    tops = [block for block in document.blocks if block.kind is BlockKind.HEADING and block.depth == 1]
    return tops[0].text if 0 < len(tops) < 3 and tops[0] is document.blocks[0] else None
