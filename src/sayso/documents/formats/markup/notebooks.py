"""Jupyter notebooks: Markdown, code and printed results, cited by cell."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from sayso.documents.formats import blocks
from sayso.documents.formats.decoding import read_text
from sayso.documents.formats.markup import markdown
from sayso.documents.passages import Block, Document

# A longer output is a log or a dump of data, and would crowd out what the author wrote.
_OUTPUT_CHARACTERS = 4000


def read(file: BinaryIO) -> Iterator[Document]:
    notebook = json.loads(read_text(file))
    made: list[Block] = []
    warnings = []
    for number, cell in enumerate(notebook["cells"], 1):
        made += blocks.at(_cell(cell), place=f"cell {number}")
        if any(len(printed) > _OUTPUT_CHARACTERS for printed in _outputs(cell)):
            warnings.append(f"cell {number}: its output is read only to {_OUTPUT_CHARACTERS:,} characters")
    yield Document(tuple(made), warnings=tuple(warnings))


def _cell(cell: dict[str, Any]) -> Iterator[Block]:
    source = "".join(cell.get("source", ""))
    yield from (
        markdown.parse(blocks.clean(source)) if cell["cell_type"] == "markdown" else blocks.code(source)
    )
    for printed in _outputs(cell):
        yield from blocks.code(printed[:_OUTPUT_CHARACTERS])


def _outputs(cell: dict[str, Any]) -> Iterator[str]:
    for output in cell.get("outputs", ()):
        if "ename" in output:
            yield f"{output['ename']}: {output.get('evalue', '')}"
        elif not any(kind.startswith("image/") for kind in output.get("data", ())):
            yield "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
