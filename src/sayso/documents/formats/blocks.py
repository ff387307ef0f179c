"""Make blocks from raw text. Every reader builds its blocks here, so all text is cleaned alike."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate

from sayso.core.text import clip
from sayso.documents.passages import Block, BlockKind

_ESCAPE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
_UNSEEN = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\ud800-\udfff]"
_LITTER = re.compile(f"{_ESCAPE}|{_UNSEEN}")
_ODD_SPACE = re.compile(r"[\r\x0b\x0c\x85\u2028\u2029]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LABEL = re.compile(r"[^\W\d_]|^(?:19|20)\d\d$|^[#%]$")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*(?=\s+[^a-z])|。")
_WORD = re.compile(r"[^\W_]")


def clean(text: str) -> str:
    """Compose accents, spell out ligatures, and drop terminal escapes and control characters."""
    if text.isascii() and text.replace("\n", " ").isprintable():
        return text
    text = _LITTER.sub("", _ODD_SPACE.sub(" ", text))
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def sentence_end(text: str, start: int = 0) -> int:
    """Where the sentence that is under way at `start` ends."""
    found = _SENTENCE_END.search(text, start)
    return found.end() if found else len(text)


def prose(kind: BlockKind, raw: str, line: int | None = None, depth: int = 0) -> Iterator[Block]:
    """The block that `raw` makes when unwrapped, if it has words. `raw` starts on `line`."""
    if not has_words(raw := clean(raw)):
        return
    if line is None or "\n" not in raw:
        yield Block(kind, " ".join(raw.split()), (line, line) if line else None, depth=depth)
        return
    first = line + raw.count("\n", 0, len(raw) - len(raw.lstrip()))
    lines = [" ".join(text.split()) for text in raw.strip().split("\n")]
    breaks = tuple(accumulate(len(text) + bool(text) for text in lines[:-1]))
    text = " ".join(filter(None, lines))
    yield Block(kind, text, (first, first + len(breaks)), depth=depth, breaks=breaks)


def code(raw: str, line: int | None = None, depth: int = 0) -> Iterator[Block]:
    """The block that `raw` makes with its layout kept, if it has words."""
    if not has_words(raw := clean(raw).rstrip()):
        return
    blank = raw.count("\n", 0, len(raw) - len(raw.lstrip()))
    lines = raw.split("\n")[blank:]
    if line is None:
        yield Block(BlockKind.CODE, "\n".join(lines), depth=depth)
        return
    breaks = tuple(accumulate(len(text) + 1 for text in lines[:-1]))
    span = (line + blank, line + blank + len(breaks))
    yield Block(BlockKind.CODE, "\n".join(lines), span, depth=depth, breaks=breaks)


def row(cells: Sequence[str], headers: Sequence[str] = (), line: int | None = None) -> Iterator[Block]:
    """A table's row, if it has words. Each line end in `cells` is one of the file's."""
    shown = [cell if cell.isspace() or not cell else f"{cell.rstrip(' ')} | " for cell in cells]
    for block in prose(BlockKind.ROW, "".join(shown).rstrip(" |\n\t"), line):
        above = (*headers, *[""] * len(cells))[: len(cells)]
        yield replace(block, cells=tuple(map(one_line, cells)), headers=above)


def header(block: Block) -> Block:
    """A row as its table's header: a heading with cells, and with no level of its own."""
    return replace(block, kind=BlockKind.HEADING, depth=0, headers=())


def table(rows: Sequence[Sequence[str]], has_header: bool) -> Iterator[Block]:
    """A whole table, in a format that has no lines."""
    headers: tuple[str, ...] = ()
    if has_header and len(rows) > 1:
        headers = tuple(map(one_line, rows[0]))
        yield from map(header, row(rows[0]))
    for cells in rows[bool(headers) :]:
        yield from row(cells, headers)


def is_header(cells: Sequence[str]) -> bool:
    """Whether a first row names its columns: short labels or years, over all but perhaps the first."""
    labels = [cell.strip() for cell in cells if cell.strip()]
    named = all(len(label) < 80 and _LABEL.search(label) for label in labels)
    return named and len(labels) >= max(min(len(cells), 2), len(cells) / 2)


def run_together(paragraphs: Sequence[str]) -> str:
    """A cell's paragraphs and items as one text, with a semicolon where one has no stop of its own."""
    parts = list(paragraphs)
    for index in [index for index, part in enumerate(parts) if part.strip()][:-1]:
        words = parts[index].rstrip()
        parts[index] = words + ("" if words[-1] in ".,;:!?。" else ";") + parts[index][len(words) :]
    return " ".join(parts)


def under_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, cited by the heading above them."""
    place = None
    for block in blocks:
        if block.kind is BlockKind.HEADING and block.depth:
            place = f'under "{clip(block.text, 60)}"'
        yield from at([block], page=block.page, place=place)


def at(blocks: Iterable[Block], *, page: int | None = None, place: str | None = None) -> Iterator[Block]:
    """The blocks, cited by page or place where lines would mean nothing to a reader."""
    return (replace(block, lines=None, breaks=(), page=page, place=place) for block in blocks)


def iso_date(value: object) -> str | None:
    """The day that a date, a time or an ISO string names. Other spellings are ambiguous, so give None."""
    try:
        return date.fromisoformat(str(value)[:10].replace("/", "-")).isoformat()
    except ValueError:
        return None
