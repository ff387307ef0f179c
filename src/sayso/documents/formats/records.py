"""JSON and JSON Lines. Each record with a `text` is a document; any other JSON is read as it stands."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

from sayso.documents.formats import blocks, text
from sayso.documents.formats.decoding import read_lines, read_text
from sayso.documents.formats.errors import UnreadableError
from sayso.documents.passages import Block, BlockKind, Document

_TEXT_FIELD = re.compile(r'"text"\s*:')
_NAMED_LINES = 3
_NESTED = 'records with "groups" are nested too deep to be read; list them at the top'
_OTHER_KEYS = "the keys beside its records are not read; move them into a record"


def read(file: BinaryIO) -> Iterator[Document]:
    return _whole(read_text(file))


def read_by_line(file: BinaryIO) -> Iterator[Document]:
    """One line at a time, so that a corpus of any size can be read."""
    lines = read_lines(file)
    first = next(lines, "")
    is_one_array = first.lstrip().startswith("[") and _parsed(first) is None
    return _whole("\n".join([first, *lines])) if is_one_array else _by_line(chain([first], lines))


def _whole(content: str) -> Iterator[Document]:
    try:
        value = json.loads(content, strict=False)
    except json.JSONDecodeError as error:
        if _is_record(_parsed(content.lstrip().partition("\n")[0])):
            yield from _by_line(content.split("\n"))
            return
        # Read as it stands, a faulty file of records would lose its ids and publish its groups' text.
        if _TEXT_FIELD.search(content):
            raise UnreadableError(
                f"line {error.lineno} is not valid JSON ({error.msg}); correct it"
            ) from error
        value = None
    records = _records_in(value)
    for number, record in enumerate(records, 1):
        document = _document(record, f"record {number}")
        yield replace(document, blocks=tuple(blocks.at(document.blocks, place=f"record {number}")))
    yield _beside_records(value, content) if records else _as_it_stands(value, content)


def _beside_records(value: Any, content: str) -> Document:
    others = _other_keys(value)
    # They may sum up what is restricted, and do not say who may read it.
    if others and '"groups"' in content:
        return Document((), warnings=(_OTHER_KEYS,))
    return Document(tuple(blocks.at(blocks.code(_written(others, indent=2)), place="beside its records")))


def _as_it_stands(value: Any, content: str) -> Document:
    if (public := _without_restricted(value)) == value:
        return Document(tuple(blocks.code(content, 1)))
    return Document(tuple(blocks.code(_written(public, indent=2))), warnings=(_NESTED,))


def _by_line(lines: Iterable[str]) -> Iterator[Document]:
    others: list[Block] = []
    broken: list[int] = []
    unread: set[str] = set()
    for number, line in enumerate(lines, 1):
        records = _records_in(value := _parsed(line))
        for document in (_document(record, f"line {number}") for record in records):
            placed = (replace(block, lines=(number, number), breaks=()) for block in document.blocks)
            yield replace(document, blocks=tuple(placed))
        if value is None:
            broken += [number] * bool(line.strip())
        elif records:
            unread.update([_OTHER_KEYS] if _other_keys(value) else ())
        elif groups := _groups(value, f"line {number}"):
            yield Document(tuple(blocks.code(line, number)), groups=groups)
        elif (public := _without_restricted(value)) == value:
            others += blocks.code(line, number)
        else:
            others += blocks.code(_written(public), number)
            unread.add(_NESTED)
    if others or broken or unread:
        yield Document(tuple(others), warnings=(*_warnings(broken), *sorted(unread)))


def _warnings(broken: list[int]) -> tuple[str, ...]:
    named = [f"line {number} is not valid JSON; correct or remove it" for number in broken[:_NAMED_LINES]]
    rest = len(broken) - len(named)
    return (*named, f"{rest} more lines are not valid JSON") if rest else tuple(named)


def _parsed(content: str) -> Any:
    try:
        return json.loads(content, strict=False)
    except (ValueError, RecursionError):
        return None


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("text", 0), str | None)


def _records_in(value: Any) -> list[dict[str, Any]]:
    """A record, a list of records, or such lists under keys, as in `{"documents": [...]}`."""
    if _is_record(value):
        return [value]
    lists = filter(_lists_records, value.values() if isinstance(value, dict) else [value])
    shared = {"groups": value["groups"]} if isinstance(value, dict) and "groups" in value else {}
    return [shared | record for listed in lists for record in listed if isinstance(record, dict)]


def _lists_records(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_record, value))


def _other_keys(value: Any) -> dict[str, Any]:
    pairs = value.items() if isinstance(value, dict) and not _is_record(value) else ()
    return {key: inner for key, inner in pairs if key != "groups" and not _lists_records(inner)}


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


def _without_restricted(value: Any) -> Any:
    """JSON without records is read as it stands, which would publish a restricted one that is nested."""
    if isinstance(value, list):
        return list(map(_without_restricted, value))
    if not isinstance(value, dict):
        return value
    if value.get("groups") and _records_in(value):
        return "(restricted)"
    return {key: _without_restricted(inner) for key, inner in value.items()}


def _written(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)


def _groups(record: Any, where: str) -> tuple[str, ...]:
    """Groups that cannot be honoured stop the file, because ignoring them would publish the record."""
    groups = record.get("groups") if isinstance(record, dict) else None
    names = [] if groups is None else [groups] if isinstance(groups, str) else groups
    if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
        raise UnreadableError(f'"groups" in {where} is not a list of names; write it as ["staff"]')
    return tuple(names)
