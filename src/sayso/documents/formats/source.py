"""Source code and configuration, kept as written. The splitter cuts it at blank lines."""

from collections.abc import Iterator
from typing import BinaryIO

from sayso.documents.formats import blocks
from sayso.documents.formats.decoding import read_text
from sayso.documents.passages import Document


def read(file: BinaryIO) -> Iterator[Document]:
    yield Document(tuple(blocks.code(read_text(file), 1)))
