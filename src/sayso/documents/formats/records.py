"""JSON and JSON Lines. Each record with a `text` is a document; any other JSON is read as it stands."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from sayso.documents.formats import blocks, text
from sayso.documents.formats.decoding import read_lines, read_text
from sayso.documents.formats.errors import UnreadableError
from sayso.documents.passages import Block, BlockKind, Document


def read(file: BinaryIO) -> Iterator[Document]:
    content = read_text(file)
    records = _records_in(_parsed(content))
    if records:
        for number, record in enumerate(records, 1):
            document = _document(record, f"record {number}")
            yield replace(document, blocks=tuple(blocks.at(document.blocks, place=f"record {number}")))
    elif _is_record(_parsed(content.lstrip().partition("\n")[0])):
        yield from _by_line(iter(content.split("\n")))
    else:
        yield Document(tuple(blocks.code(content, 1)))


def read_by_line(file: BinaryIO) -> Iterator[Document]:
    """One line at a time, so that a corpus of any size can be read."""
    return _by_line(read_lines(file))


def _by_line(lines: Iterator[str]) -> Iterator[Document]:
    others: list[Block] = []
    broken: list[int] = []
    for number, line in enumerate(lines, 1):
        if _is_record(value := _parsed(line)):
            document = _document(value, f"line {number}")
            placed = (replace(block, lines=(number, number), breaks=()) for block in document.blocks)
            yield replace(document, blocks=tuple(placed))
        elif value is not None:
            _groups(value, f"line {number}", allowed=False)
            others += blocks.code(line, number)
        elif line.strip():
            broken.append(number)
    if others or broken:
        warnings = [f"line {number} is not valid JSON; correct or remove it" for number in broken[:3]]
        warnings += [f"{len(broken) - 3} more lines are not valid JSON"] * (len(broken) > 3)
        yield Document(tuple(others), warnings=tuple(warnings))


def _parsed(content: str) -> Any:
    try:
        return json.loads(content, strict=False)
    except (ValueError, RecursionError):
        return None


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("text"), str)


def _records_in(value: Any) -> list[Any]:
    """A record, a list of records, or such a list under a key, as in `{"documents": [...]}`."""
    if _is_record(value):
        return [value]
    for listed in value.values() if isinstance(value, dict) else [value]:
        if isinstance(listed, list) and any(map(_is_record, listed)):
            return [record for record in listed if isinstance(record, dict)]
    return []


def _document(record: dict[str, Any], where: str) -> Document:
    name = record.get("id", record.get("_id"))
    title = blocks.one_line(str(record.get("title") or ""))
    return Document(
        (*blocks.prose(BlockKind.HEADING, title, depth=1), *text.parse(str(record.get("text") or ""))),
        id=None if name is None else blocks.one_line(str(name)) or None,
        title=title or None,
        date=blocks.iso_date(record.get("date")),
        groups=_groups(record, where),
    )


def _groups(record: Any, where: str, allowed: bool = True) -> tuple[str, ...]:
    """Groups that cannot be honoured stop the file, because ignoring them would publish the record."""
    groups = record.get("groups") if isinstance(record, dict) else None
    if groups is None or groups == []:
        return ()
    names = [groups] if isinstance(groups, str) else groups
    if not allowed:
        raise UnreadableError(f'{where} has "groups" but no "text"; add its text or remove the line')
    if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
        raise UnreadableError(f'"groups" in {where} is not a list of names; write it as ["staff"]')
    return tuple(names)
