"""HTML, without its navigation. The standard library's parser is used because it reports lines."""

import re
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any, BinaryIO, NamedTuple

from lxml import etree

from sayso.documents.formats import equations
from sayso.documents.formats.blocks import clean, one_line
from sayso.documents.formats.decoding import read_text
from sayso.documents.formats.markup import html_elements
from sayso.documents.formats.markup.composer import LINE_BREAK, Composer, OpenList
from sayso.documents.formats.markup.html_elements import BLOCKS, CODE, ENDS_OPEN, HEADINGS, VOID
from sayso.documents.formats.runs import TICKED, UNTICKED, Mark, Run
from sayso.documents.passages import Document

_EXTERNAL = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_CONTENT = ("article", "main", "section")
# How many open elements are searched for one that a tag ends. Pages leave many inline ones unclosed.
_LOOK_BACK = 50


def read(file: BinaryIO) -> Iterator[Document]:
    yield parse(read_text(file))


def parse(text: str, *, on_site: bool = True, is_mail: bool = False) -> Document:
    """A page `on_site` has menus around it. In a book or a mail, a sidebar or a footer is the text's own."""
    composer = Composer()
    reader = HtmlReader(composer, on_site=on_site, is_mail=is_mail)
    reader.read(text, 1)
    reader.close_from(0)
    composer.close_table()
    return Document(tuple(composer.blocks), title=one_line(reader.title) or None)


def is_internal(address: str) -> bool:
    return not _EXTERNAL.match(address)


class _Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    is_unread: bool
    """It, or an element around it, is left out."""
    is_bold: bool
    outer_look: Run
    math: Any = None
    """Inside MathML, its node of the equation."""


class HtmlReader(HTMLParser):
    """Feeds a composer. Elements may stay open from one call of `read` to the next."""

    def __init__(self, composer: Composer, *, on_site: bool = False, is_mail: bool = False) -> None:
        super().__init__()
        self.title = ""
        self.open: list[_Element] = []
        self._open_tags: Counter[str] = Counter()
        self._out, self._on_site, self._is_mail = composer, on_site, is_mail
        self._stylesheet = html_elements.Stylesheet()
        self._first = 1
        self._table: int | None = None
        """Where in `open` the table is whose rows are being read. Tables inside it are its cells' text."""

    @property
    def is_skipping(self) -> bool:
        return bool(self.open) and self.open[-1].is_unread

    def read(self, text: str, line: int) -> None:
        self._first = line
        self.feed(text)
        self.close()
        self.reset()

    def close_from(self, depth: int) -> None:
        while len(self.open) > depth:
            element = self.open.pop()
            self._open_tags[element.tag] -= 1
            if not element.is_unread:
                self._close(element)
                self._out.look = element.outer_look
                self._out.bold -= element.is_bold

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_implied(tag)
        attributes, parent = {name: value or "" for name, value in attrs}, self.open[-1:]
        style = self._stylesheet.of(attributes) if attributes else ""
        is_unread = self.is_skipping or self._is_unread(tag, attributes, style)
        element = _Element(tag, attributes, is_unread, html_elements.is_bold(tag, style), self._out.look)
        if tag == "math" or (parent and parent[0].math is not None):
            element = element._replace(math=etree.Element(tag if tag.isalpha() else "annotation"))
            if tag != "math":
                parent[0].math.append(element.math)
        if not is_unread:
            self._open(element, style)
        elif not self.is_skipping and tag in BLOCKS:
            self._out.end()
        elif not self.is_skipping:
            self._out.gap(tag)
        self.open.append(element)
        self._open_tags[tag] += 1
        if tag in VOID:
            self.close_from(len(self.open) - 1)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == "br":  # Browsers take `</br>` for `<br>`.
            self.handle_starttag(tag, [])
        if not self._open_tags[tag]:
            return
        depth = next(at for at in reversed(range(len(self.open))) if self.open[at].tag == tag)
        # A stray end tag inside a cell or a list must not end them.
        inside = {each.tag for each in self.open[depth + 1 :]}
        if tag in ("table", "body", "html") or "table" not in inside:
            self.close_from(depth)

    def handle_data(self, data: str) -> None:
        tag, math = (self.open[-1].tag, self.open[-1].math) if self.open else ("", None)
        if math is not None:
            math.text = (math.text or "") + clean(data)
        elif tag == "title":
            self.title = self.title or data
        elif tag == "style":
            self._stylesheet.add(data)
        elif not self.is_skipping:
            self._write(data)

    def handle_comment(self, data: str) -> None:
        self._out.gap(data)

    def _is_unread(self, tag: str, attributes: dict[str, str], style: str) -> bool:
        if tag == "button" and self._out.heading and "aria-expanded" in attributes:
            return False  # It is the heading, which folds its section open.
        in_content = any(self._open_tags[each] for each in _CONTENT)
        is_of_the_site = self._on_site and html_elements.is_of_the_site(tag, attributes, in_content)
        return is_of_the_site or html_elements.is_hidden(tag, attributes, style)

    def _write(self, text: str) -> None:
        self._out.write(text, self._first + self.getpos()[0] - 1)

    def _end_implied(self, tag: str) -> None:
        if tag == "main" and self.is_skipping:  # Its wrapper was named for the sidebar beside it.
            first = next(at for at, each in enumerate(self.open) if each.is_unread)
            self.close_from(first if self.open[first].tag == "div" else len(self.open))
        ended, boundary = ENDS_OPEN.get(tag, (set(), set()))
        if any(self._open_tags[each] for each in ended):
            for at in reversed(range(max(len(self.open) - _LOOK_BACK, 0), len(self.open))):
                if self.open[at].tag in boundary:
                    break
                if self.open[at].tag in ended:
                    self.close_from(at)

    def _open(self, element: _Element, style: str) -> None:
        out, tag, attributes = self._out, element.tag, element.attributes
        if tag in BLOCKS:
            self._open_block(tag, attributes)
        mark = out.look.mark if out.look.mark is Mark.REMOVED else html_elements.mark_of(tag, style)
        out.look = Run("", mark or out.look.mark, html_elements.font_of(attributes, style) or out.look.font)
        out.bold += element.is_bold
        if tag == "a":
            out.in_link = "href" in attributes and is_internal(attributes["href"])
        elif tag == "input":
            self._write(_shown_in(attributes))
        elif "data-inline-task-id" in attributes:  # Confluence draws a task's box with its stylesheet.
            self._write(f"{TICKED if 'checked' in attributes.get('class', '').split() else UNTICKED} ")
        elif tag in CODE and not out.verbatim:
            self._write("`")

    def _open_block(self, tag: str, attributes: dict[str, str]) -> None:
        out = self._out
        if tag == "br" and (out.verbatim or out.heading):
            self._write(LINE_BREAK if out.verbatim and not out.in_table else " ")
            return
        out.end()
        if self._table is not None and (tag in HEADINGS or tag == "table") and out.leave_layout_table():
            self._table = None
        if tag in HEADINGS:
            out.heading = HEADINGS[tag]
        elif tag == "pre":
            out.verbatim = True
        elif tag in ("ol", "ul"):
            start = _integer(attributes, "start")
            count = None if tag == "ul" else 1 if start is None else start
            out.open_list(OpenList(count, attributes.get("type", "1")))
        elif tag == "li":
            out.open_item(_integer(attributes, "value"))
        elif tag == "table" and self._table is None:
            self._table = len(self.open)
        elif tag in ("td", "th") and self._in_own_table() and not out.in_table:
            out.open_table()
        elif tag == "blockquote":
            out.quoting += self._is_mail

    def _close(self, element: _Element) -> None:
        out, tag = self._out, element.tag
        if tag == "a":
            out.in_link = False
        elif tag == "math":
            out.gap(tag)
            self._write(equations.linear(element.math))
            out.gap(tag)
        elif tag in CODE and not out.verbatim:
            self._write("`")
        elif tag in BLOCKS and tag != "br":
            self._close_block(tag, element.attributes)

    def _close_block(self, tag: str, attributes: dict[str, str]) -> None:
        out = self._out
        out.end()
        if tag in HEADINGS:
            out.heading = 0
        elif tag == "pre":
            out.verbatim = False
        elif tag in ("ol", "ul"):
            out.close_list()
        elif tag == "blockquote":
            out.quoting -= self._is_mail
        elif tag == "table" and self._table == len(self.open):
            self._table = None
            out.close_table()
        elif tag == "tr" and self._in_own_table():
            out.close_row()
        elif tag in ("td", "th") and self._in_own_table():
            across, down = (_integer(attributes, name) or 1 for name in ("colspan", "rowspan"))
            is_in_head = any(each.tag == "thead" for each in self.open[self._table :])
            out.close_cell(tag == "th" or is_in_head, across, down)

    def _in_own_table(self) -> bool:
        return self._table is not None and all(each.tag != "table" for each in self.open[self._table + 1 :])


def _integer(attributes: dict[str, str], name: str) -> int | None:
    return int(attributes[name]) if re.fullmatch(r"\d{1,6}", attributes.get(name, "")) else None


def _shown_in(field: dict[str, str]) -> str:
    """What a form's field shows."""
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return f"{TICKED if 'checked' in field else UNTICKED} "
    is_typed = kind not in ("hidden", "password", "submit", "button", "reset", "image")
    return f" {one_line(field['value'])} " if is_typed and field.get("value") else ""
