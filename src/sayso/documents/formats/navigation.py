"""Find tables of contents, indexes and bibliographies, which name a subject and say nothing of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from sayso.documents.passages import Block, BlockKind

_CONTENTS = re.compile(
    r"(?:table of )?contents|index|topics|on this page|in this (?:article|section)|see also"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice|目次|目录",
    re.IGNORECASE,
)
_BIBLIOGRAPHY = re.compile(
    r"[\d. ]*(?:references|bibliography|works cited|literature cited|literatur(?:verzeichnis)?|références"
    r"|bibliographie|referencias|bibliografía|参考文献)",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:\. ?){5}[\divx]{1,4}(?: |$)")
_ENDS_IN_PAGE = re.compile(r"[\s,]\d{1,4}$")
_CITES = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b|https?://|\bdoi\b|\bet al\b|^\[\d+\]")
# One or two links in a list are a pointer, which can be an answer. More make a menu.
_FEWEST_ENTRIES = 3


def mark(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """Settle `navigation`, which readers set on each item that is only a link within its site."""
    return tuple(_with_entries(_with_menus(blocks)))


def _with_menus(blocks: Iterable[Block]) -> list[Block]:
    marked: list[Block] = []
    for linked, group in groupby(blocks, key=lambda block: block.navigation):
        run = list(group)
        if linked and marked and _CONTENTS.fullmatch(marked[-1].text.rstrip(":")):
            marked[-1] = replace(marked[-1], navigation=True)
        elif linked and len(run) < _FEWEST_ENTRIES:
            run = [replace(block, navigation=False) for block in run]
        marked += run
    return marked


def _with_entries(blocks: Iterable[Block]) -> Iterator[Block]:
    entry: re.Pattern[str] | None = None
    for block in blocks:
        if (".." in block.text or ". . " in block.text) and _has_leader(block):
            block = replace(block, kind=BlockKind.ITEM, depth=0, navigation=True)
        elif block.kind is BlockKind.HEADING and block.depth:
            is_printed_contents = block.page and _CONTENTS.fullmatch(block.text)
            entry = _ENDS_IN_PAGE if is_printed_contents else _BIBLIOGRAPHY.fullmatch(block.text) and _CITES
        elif entry and entry.search(block.text):
            block = replace(block, navigation=True)
        yield block


def _has_leader(block: Block) -> bool:
    return block.kind is not BlockKind.CODE and _LEADER.search(block.text) is not None
