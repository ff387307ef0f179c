"""The one place where bytes become text."""

import io
from typing import BinaryIO, TextIO

import chardet

from sayso.documents.formats.errors import UnreadableError

# Enough to meet the first accent of almost any file, without holding a large one in memory.
_SAMPLE = 4 << 20


def open_text(file: BinaryIO) -> TextIO:
    """The file as text, whatever its encoding and line ends."""
    encoding = chardet.detect(file.read(_SAMPLE), max_bytes=_SAMPLE, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnreadableError("it is binary, not text; give it the extension of its real format")
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors="replace")
