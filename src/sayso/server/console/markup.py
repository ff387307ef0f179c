"""Template filters that turn untrusted text into HTML. All markup outside the templates is made here."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from sayso.core.text import printable, visible

_CODE = re.compile(r"^```\n(?P<block>(?s:.*?))\n```$|`(?P<inline>[^`\n]+)`", re.MULTILINE)
_NOT_ASCII = re.compile(r"([^\n\t -~])")
_DIFF_START = re.compile(r"^--- .*\n\+\+\+ .*\n@@ ", re.MULTILINE)
_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}
_SPACES = str.maketrans(" \t\n", "␣⇥↵")
_EDGE = Markup('<span class="unseen edge" title="White space, which would be sent">{}</span>')


def inert(value: object) -> object:
    """Escape control and bidi characters in every printed value, so none can reorder the text around it."""
    if isinstance(value, Markup):
        return Markup(printable(value).replace("<U+", "&lt;U+"))
    return printable(value) if isinstance(value, str) else value


def as_typed(text: str) -> Markup:
    """For a form's field, which must send back what it was given. `inert` leaves references as they are."""
    return Markup(
        _NOT_ASCII.sub(lambda it: it[0] if printable(it[0]) == it[0] else f"&#{ord(it[0])};", escape(text))
    )


def prose(text: str) -> Markup:
    """Render code spans and blocks. No other Markdown is read, so a document can make no link or image."""
    parts, done = [], 0
    for found in _CODE.finditer(text):
        shape = Markup('<code class="block">{}</code>' if found["block"] is not None else "<code>{}</code>")
        parts += [escape(text[done : found.start()]), shape.format(found["block"] or found["inline"] or "")]
        done = found.end()
    return Markup().join([*parts, text[done:]])


def revealed(text: str) -> Markup:
    """Each character that a reviewer could not see is spelled out, in a way that no text can imitate."""
    unseen = Markup('<span class="unseen" title="A hidden character">{}</span>')
    pieces = _NOT_ASCII.split(text)
    return Markup().join(
        piece if visible(piece) == piece else unseen.format(visible(piece)) for piece in pieces
    )


def exact(text: str) -> Markup:
    """As `revealed`, and white space at either end is spelled out too."""
    body = text.strip()
    start = text.index(body) if body else 0
    before, after = (
        _EDGE.format(_spelled(edge)) if edge else "" for edge in (text[:start], text[start + len(body) :])
    )
    return Markup().join([before, revealed(body), after])


def _spelled(space: str) -> str:
    return visible(space.translate(_SPACES))


def diff_lines(details: str) -> Iterator[tuple[str, str]]:
    """Each line, and its kind if it is part of a unified diff. A list's dashes are no removals."""
    found = _DIFF_START.search(details)
    first = details.count("\n", 0, found.start()) if found else None
    for number, line in enumerate(details.split("\n")):
        if first is None or number < first:
            yield "", line
        else:
            yield "hunk" if number < first + 2 else _DIFF_LINES.get(line[:1], ""), line


FILTERS = (as_typed, prose, revealed, exact, diff_lines)
