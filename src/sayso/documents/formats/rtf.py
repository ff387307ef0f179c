"""Rich Text Format, through striprtf, which gives its paragraphs and no more structure than that."""

from collections.abc import Iterator
from typing import BinaryIO

from striprtf.striprtf import rtf_to_text

from sayso.documents.formats import blocks
from sayso.documents.formats.decoding import read_text
from sayso.documents.passages import BlockKind, Document


def read(file: BinaryIO) -> Iterator[Document]:
    paragraphs = filter(str.strip, rtf_to_text(read_text(file), errors="replace").split("\n"))
    made = [block for text in paragraphs for block in blocks.prose(BlockKind.PARAGRAPH, text)]
    yield Document(tuple(made))
