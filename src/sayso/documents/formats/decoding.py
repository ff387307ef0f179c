"""The one place where bytes become text."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from sayso.documents.formats.errors import UnreadableError

# Code pages that nobody saves in any more, but that a short Windows file can be mistaken for.
_OBSOLETE = ("maclatin2", "maciceland", "macturkish", "macgreek", "hp-roman8", "utf-7")
_CONTROL = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_CHUNK = 64 << 20
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def decode(data: bytes, declared: str | None = None) -> str:
    """As UTF-8 if it is; else by its byte order mark, its declared encoding, or statistics."""
    # Japanese mail's ISO-2022-JP has only seven bits, so it would pass for UTF-8.
    text = None if "2022" in (declared or "") else _as_utf8(data)
    if text is None:
        encoding = _guess(data, declared)
        text = data.removeprefix(codecs.BOM_UTF8).decode(encoding, "replace").removeprefix("\ufeff")
    if _is_binary(text[:4000]):
        raise UnreadableError("it is binary, not text; give it the extension of its real format")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: BinaryIO) -> str:
    return decode(file.read())


def read_lines(file: BinaryIO) -> Iterator[str]:
    """The lines of a file that may be too large to hold in memory."""
    while chunk := file.read(_CHUNK) + file.readline():
        yield from decode(chunk).removesuffix("\n").split("\n")


def encoding_of(opening: bytes) -> str:
    """The encoding of a file that is read as a stream, by its first bytes."""
    if marked := next((name for mark, name in _MARKS.items() if opening.startswith(mark)), None):
        return marked
    for name, high_bytes in (("utf-16-le", opening[1::2]), ("utf-16-be", opening[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return name
    if _as_utf8(opening[: opening.rfind(b"\n") + 1]) is not None:
        return "utf-8"
    guess = _guess(opening)
    return guess if b"0 a\n".decode(guess, "replace") == "0 a\n" else "utf-8"


def _as_utf8(data: bytes) -> str | None:
    """None unless at most one in three of the characters past ASCII is a stray byte, as in a log."""
    text = data.decode("utf-8-sig", "replace")
    strays = text.count("\ufffd") - data.count("\ufffd".encode())
    return None if strays and 3 * strays > len(text) - len(text.encode("ascii", "ignore")) else text


def _guess(data: bytes, declared: str | None = None) -> str:
    from bs4.dammit import UnicodeDammit

    likely = [declared] if declared else []
    found = UnicodeDammit(data, user_encodings=likely, is_html=True, exclude_encodings=_OBSOLETE)
    name = found.original_encoding or "utf-8"
    # Windows programs label their code page Latin-1, which has control codes in the place of € and dashes.
    return "cp1252" if codecs.lookup(name).name == "iso8859-1" else name


def _is_binary(opening: str) -> bool:
    """Random bytes are one part in ten control codes. Text may hold a few strays."""
    return len(_CONTROL.findall(opening)) > 3 + len(opening) // 50
