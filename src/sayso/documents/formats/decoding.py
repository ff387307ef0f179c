"""The one place where bytes become text."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from sayso.documents.formats.errors import UnreadableError

# Code pages that nobody saves in any more, but that a short Windows file can be mistaken for.
_OBSOLETE = ("maclatin2", "maciceland", "macturkish", "macgreek", "hp-roman8", "utf-7")
_CONTROL = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_LARGEST_HELD = 64 << 20
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class _Decoded(UnicodeDammit):
    # Windows programs label their code page Latin-1, which has control codes in the place of € and dashes.
    CHARSET_ALIASES = UnicodeDammit.CHARSET_ALIASES | {"iso-8859-1": "windows-1252"}


def decode(data: bytes, declared: str | None = None) -> str:
    """A byte order mark decides, then UTF-8 if valid, then a declared encoding, then statistics."""
    labels = [declared] if declared else []
    # Japanese mail's ISO-2022-JP has only seven bits, so it would pass for UTF-8.
    likely = labels if declared == "iso-2022-jp" else ["utf-8", *labels]
    text = _Decoded(data, user_encodings=likely, is_html=True, exclude_encodings=_OBSOLETE).unicode_markup
    if text is None or _is_binary(text[:4000]):
        raise UnreadableError("it is binary, not text; give it the extension of its real format")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: BinaryIO) -> str:
    return decode(file.read())


def read_lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a file that may be too large to hold in memory."""
    opening = file.read(_LARGEST_HELD)
    if len(opening) < _LARGEST_HELD:
        yield from decode(opening).removesuffix("\n").split("\n")
        return
    file.seek(0)
    with io.TextIOWrapper(file, encoding_of(opening), "replace") as text:
        yield from (line.removesuffix("\n").replace("\0", "") for line in text)


def encoding_of(opening: bytes) -> str:
    """The encoding of a file that is read as a stream, by its first bytes. A few strays leave it UTF-8."""
    if marked := next((name for mark, name in _MARKS.items() if opening.startswith(mark)), None):
        return marked
    for name, high_bytes in (("utf-16-le", opening[1::2]), ("utf-16-be", opening[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return name
    text = opening[: opening.rfind(b"\n") + 1].decode(errors="replace")
    if 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    guess = UnicodeDammit(opening, exclude_encodings=_OBSOLETE).original_encoding or "utf-8"
    return guess if b"0 a\n".decode(guess, "replace") == "0 a\n" else "utf-8"


def _is_binary(opening: str) -> bool:
    """Random bytes are one part in ten control codes. Text may hold a few strays."""
    return len(_CONTROL.findall(opening)) > 3 + len(opening) // 50
