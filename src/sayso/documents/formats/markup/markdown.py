"""Markdown, through pulldown-cmark, whose events carry their offsets in the source."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, BinaryIO

import pyromark
from pyromark import Options

from sayso.documents.formats.blocks import iso_date, one_line
from sayso.documents.formats.decoding import read_text
from sayso.documents.formats.markup import dialects, html, html_elements
from sayso.documents.formats.markup.composer import Composer, OpenList
from sayso.documents.formats.runs import TICKED, UNTICKED, Mark
from sayso.documents.passages import Block, Document

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
)
_TAG = re.compile(r"</?([a-z][a-z0-9]*)[\s/>]|<!", re.IGNORECASE)
_ANCHOR = re.compile(r'<a name="[^"]*">|</a>')
_HEADING_ID = re.compile(r"\{ *#[^{}]*\}\s*$")
_BOLD_LINE = re.compile(rb"\*\*[^*\n]{2,120}(?<![.!?:,;])\*\*(?:<a name=[^>]*></a>)?\s*")
_BOLD_HEADING_LEVEL = 7
_HOLD_TEXT = ("Paragraph", "Heading", "Item", "TableCell")
_CALLOUTS = {"Note", "Tip", "Important", "Warning", "Caution", "Example"}


def read(file: BinaryIO) -> Iterator[Document]:
    fields, text = dialects.take_front_matter(read_text(file))
    named = {key: one_line(str(value)) for key, value in fields.items() if isinstance(value, str | int)}
    date = iso_date(fields.get("lastmod") or fields.get("updated") or fields.get("date"))
    yield Document(tuple(parse(text)), named.get("id") or None, named.get("title") or None, date)


def parse(text: str) -> list[Block]:
    return _Reader(dialects.to_commonmark(text)).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._source = text.encode()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._source.split(b"\n"))]
        self._out = Composer()
        self._address = ""
        self._at_link = self._in_table_head = False
        self._open_in_html = 0
        """How many HTML elements were open when the paragraph began. Its own end with it."""
        self._html = html.HtmlReader(self._out)
        self._events: Iterator[Any] = pyromark.events_with_range(text, options=_OPTIONS, merge_text=True)

    def read(self) -> list[Block]:
        for event, span in self._events:
            kind, value = (event, "") if isinstance(event, str) else event.popitem()
            if kind == "Text":
                self._write(value, span["start"])
            elif kind in ("Start", "End"):
                tag, detail = (value, None) if isinstance(value, str) else value.popitem()
                if kind == "Start":
                    self._open(tag, detail, span["start"], span["end"])
                else:
                    self._close(tag, span["end"])
            else:
                self._inline(kind, value, span["start"], span["end"])
        self._html.close_from(0)
        self._out.close_table()
        return self._out.blocks

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _write(self, text: str, offset: int) -> None:
        if self._out.heading:
            text = _HEADING_ID.sub("", text)
        # Only a link's brackets may stand between two words, or any markup in a script without spaces.
        if (self._at_link or text >= "\u2e80") and text[:1].isalpha() and self._out.ends_in_letter:
            text = f" {text}"
        self._at_link = False
        if self._html.open and self._html.open[-1].math is not None:
            self._html.handle_data(text)
        elif not self._html.is_skipping:
            self._out.write(text, self._line(offset))

    def _open(self, tag: str, detail: Any, start: int, end: int) -> None:
        out = self._out
        if tag in _HOLD_TEXT:
            self._open_in_html = len(self._html.open)
        match tag:
            case "Strikethrough":
                self._tildes(start, "<s>")
            case "Strong":
                out.bold += 1
            case "TableHead":
                self._in_table_head = True
            case "Paragraph":
                out.end()
                if out.at_top and _BOLD_LINE.fullmatch(self._source, start, end):
                    out.heading = _BOLD_HEADING_LEVEL
            case "Link":
                self._address = detail["dest_url"] * (detail["link_type"] == "Inline")
                out.in_link, self._at_link = html.is_internal(detail["dest_url"]), True
            case "Item":
                out.open_item()
            case "List":
                out.open_list(OpenList(detail))
            case "Heading":
                out.end()
                out.heading = int(detail["level"][1])
            case "CodeBlock":
                out.end()
                out.verbatim = True
            case "Table":
                out.open_table()
            case "Image":
                out.gap(self._text_until("Image"))
            case "HtmlBlock":
                out.end()
                self._html.read(self._text_until("HtmlBlock"), self._line(start))

    def _tildes(self, at: int, tag: str) -> None:
        """Two strike text out. One is as often "about", or a subscript, and stays as typed."""
        if b"~~" in self._source[max(at - 1, 0) : at + 2]:
            self._html.read(tag, self._line(at))
        else:
            self._write("~", at)

    def _close(self, tag: str, end: int) -> None:
        out = self._out
        if tag in _HOLD_TEXT:
            self._html.close_from(self._open_in_html)
        match tag:
            case "Strikethrough":
                self._tildes(end - 1, "</s>")
            case "Strong":
                out.bold -= 1
            case "Paragraph" | "Heading" | "CodeBlock":
                if out.heading == _BOLD_HEADING_LEVEL and out.label in _CALLOUTS:
                    out.discard()
                out.end()
                out.heading, out.verbatim = 0, False
            case "Link":
                out.in_link, self._at_link = False, True
                # Past a bracket, the rest of an address cannot be told from the text that follows it.
                out.gap(self._address.partition(")")[2])
            case "List":
                out.close_list()
            case "TableCell":
                out.close_cell(self._in_table_head)
            case "TableHead" | "TableRow":
                out.close_row()
                self._in_table_head = False
            case "Table":
                out.close_table()

    def _inline(self, kind: str, value: Any, start: int, end: int) -> None:
        match kind:
            case "Code":
                # The parser joins a wrapped span's lines; its last word stays on the last of them.
                wraps = "\n" * self._source.count(b"\n", start, end)
                self._write(f"`{wraps.join(value.rsplit(' ', 1)) if wraps else value}`", start)
            case "InlineHtml":
                self._inline_html(value, start)
            case "HardBreak" if self._out.label in _CALLOUTS:
                self._out.discard()
            case "HardBreak" if not self._source[end : end + 80].lstrip()[:1].islower():
                self._out.end()
            case "FootnoteReference":
                self._out.write(value, self._line(start), Mark.NOTE)
            case "TaskListMarker":
                self._write(f"{TICKED if value else UNTICKED} ", start)
            case "Rule":
                self._out.end()

    def _inline_html(self, markup: str, start: int) -> None:
        if _ANCHOR.fullmatch(markup):
            self._out.in_link = False
        elif self._is_html(markup) or any(each.tag == "math" for each in self._html.open[-20:]):
            self._html.read(markup, self._line(start))
        else:
            self._write(markup, start)  # A placeholder, as in `ssh <host>`.

    def _is_html(self, markup: str) -> bool:
        if not (tag := _TAG.match(markup)) or not tag[1]:
            return bool(tag)
        name = tag[1].lower()
        is_bare = markup == f"<{tag[1]}>" and name not in ("br", "hr", "li", "p", "wbr")
        return name in html_elements.TAGS and not (is_bare and f"</{tag[1]}>" not in self._text)

    def _text_until(self, tag: str) -> str:
        parts = []
        for event, _ in self._events:
            if event == {"End": tag}:
                break
            if isinstance(event, dict):
                parts.append(event.get("Text") or event.get("Html") or event.get("Code") or "")
        return "".join(parts)
