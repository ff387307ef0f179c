"""PDF, through PDFium: `words` finds where the words stand, and `layout` makes blocks of them."""

import logging
import math
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, BinaryIO

import pypdfium2
from pypdfium2 import raw

from sayso.documents.formats import blocks
from sayso.documents.formats.errors import ENCRYPTED, UnreadableError
from sayso.documents.formats.pdf import annotations, layout, ocr, phrases, ruled_tables
from sayso.documents.formats.pdf.spans import Span
from sayso.documents.formats.pdf.words import Words
from sayso.documents.passages import Block, BlockKind, Document

# Or it prints advice on rebuilding PDFium for each XFA form, whose ordinary fields are read all the same.
logging.getLogger("pypdfium2").addHandler(logging.NullHandler())

_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.
_GARBLED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_NO_TITLE = re.compile(r"^\W*(?:anonymous|untitled|unspecified)|\.\w{3,4}$|^\S*$|^Microsoft ", re.IGNORECASE)
# Text set sideways is read after the rest. As short as a label or a stamp, it takes no part in the layout.
_LABEL_WORDS = 15
# A scanner's stamp or a page number is shorter than this. A court's is longer, but stays in the margin.
_STAMP_CHARACTERS = 60
_MARGIN = 0.1
_SCAN_PIXELS = 1800
_ATTACHED = "the files attached to it are not read; save them beside it"


def read(file: BinaryIO) -> Iterator[Document]:
    pages, scanned = [], []
    labels: dict[str, tuple[int, Span]] = {}  # By their text, since a stamp may stand on every page.
    with _PDFIUM, closing(_open(file)) as pdf:
        pdf.init_forms()
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL and len(pdf) == 1:  # That page says "Please wait...".
            raise UnreadableError("it is a dynamic XFA form; open it in Adobe Reader and print it to PDF")
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text_page:
                added = annotations.read(page)
                spans, sideways = _spans(page, text_page, number, added)
                for label in sideways:
                    labels.setdefault(label.text, (number, label))
                if _is_scan(page, text_page, spans, added.typed):
                    scanned.append(number)
                    spans = _recognised(page) if ocr.is_installed() else spans
                pages.append(spans)
        title, day = blocks.one_line(pdf.get_metadata_value("Title")), pdf.get_metadata_value("CreationDate")
        warnings: tuple[str, ...] = (_ATTACHED,) if pdf.count_attachments() else ()
    if scanned and not ocr.is_installed():
        warnings = (f"{_scans(scanned, len(pages))}; {ocr.REMEDY}", *warnings)
    title = "" if _NO_TITLE.search(title) else title
    date = blocks.iso_date(day.removeprefix("D:")[:8])
    made = sorted([*layout.blocks_of(pages), *_paragraphs(labels.values())], key=lambda it: it.page or 0)
    yield Document(tuple(made), title=title or None, date=date, warnings=warnings)


def _paragraphs(labels: Iterable[tuple[int, Span]]) -> Iterator[Block]:
    for page, label in labels:
        if any(map(str.isalpha, label.text)):  # Not the number of a page whose table is turned.
            for block in blocks.prose(BlockKind.PARAGRAPH, label.text):
                yield replace(block, page=page, glyphs=label.glyphs)


def _open(file: BinaryIO) -> Any:
    try:
        return pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from error
        raise


def _is_scan(page: Any, text_page: Any, spans: list[Span], typed: list[annotations.Field]) -> bool:
    """A picture of text: a large image, letters drawn as shapes, or a font that names no letters."""
    text = "".join(span.text for span in spans)
    for each in typed:
        text = text.replace(each.value, "", 1)
    if len(text) > _STAMP_CHARACTERS:
        is_garbled = len(_GARBLED.findall(text)) > len(text) / 3
        if is_garbled or len(_inside_margins(page, text_page)) > _STAMP_CHARACTERS:
            return is_garbled
    objects = list(page.get_objects())
    boxes = [drawn.get_bounds() for drawn in objects if drawn.type == raw.FPDF_PAGEOBJ_IMAGE]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    if text:
        return bool(covered > math.prod(page.get_size()) * 0.8)
    return bool(boxes) or len(objects) > 200


def _inside_margins(page: Any, text_page: Any) -> str:
    left, bottom, right, top = page.get_bbox()
    x, y = (right - left) * _MARGIN, (top - bottom) * _MARGIN
    return str(text_page.get_text_bounded(left + x, bottom + y, right - x, top - y))


def _recognised(page: Any) -> list[Span]:
    return ocr.recognise(page.render(scale=_SCAN_PIXELS / max(page.get_size())).to_pil())


def _scans(scanned: list[int], total: int) -> str:
    if len(scanned) == total:
        return "it is a scan"
    numbers = ", ".join(map(str, scanned[:8])) + f" and {len(scanned) - 8} more" * (len(scanned) > 8)
    return f"page {numbers} is a scan" if len(scanned) == 1 else f"pages {numbers} are scans"


def _spans(
    page: Any, text_page: Any, number: int, added: annotations.Annotations
) -> tuple[list[Span], list[Span]]:
    """The page's text, and its short sideways labels."""
    reader = Words(page, text_page.raw, added.strikes, bool(added.fields or added.typed))
    words = reader.read()
    spans, labels = list[Span](), list[Span]()
    turns = Counter(word.style.turn or 0 for word in words).most_common() or [(0, 0)]
    for rank, (turn, count) in enumerate(turns):
        rules = reader.rules[turn]
        found = list(phrases.spans_of((word for word in words if word.style.turn == turn), rules, number))
        if not rank:
            filled = annotations.filled_in(found, [field.turned(turn) for field in added.fields], rules)
            filled += (annotations.typed_on(found, each.turned(turn)) for each in added.typed)
            spans += ruled_tables.gathered(filled, rules)
        elif count > _LABEL_WORDS:
            found = ruled_tables.gathered(found, rules)
            spans += (replace(span, baseline=span.baseline + 1e5 * rank) for span in found)
        else:
            labels += found
    return spans, labels
