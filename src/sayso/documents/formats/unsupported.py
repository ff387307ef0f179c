"""Documents that no reader handles. They are named as skipped, so that nobody thinks they were searched."""

from collections.abc import Iterator
from typing import BinaryIO

from sayso.documents.formats.errors import UnreadableError
from sayso.documents.passages import Document


def read(file: BinaryIO) -> Iterator[Document]:
    raise UnreadableError("its format is not read; export it as PDF, DOCX, PPTX, XLSX or EML")
