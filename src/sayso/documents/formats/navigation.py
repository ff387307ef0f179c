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
    return tuple(_with_entries(_with_leaders(_with_menus(blocks))))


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


def _with_leaders(blocks: list[Block]) -> Iterator[Block]:
    """Dots may lead to a price. They lead to a page in a list that is titled so, or that names a heading."""
    headings = {_letters(block.text) for block in blocks if block.kind is BlockKind.HEADING} - {""}
    for _, group in groupby(blocks, key=lambda block: block.text.endswith(".")):
        run = [(block, _before_leader(block)) for block in group]
        names = {_letters(name) for _, name in run if name is not None}
        is_contents = names and (names & headings or any(_CONTENTS.fullmatch(it.text) for it, _ in run))
        for block, name in run:
            is_entry = is_contents and name is not None
            yield replace(block, kind=BlockKind.ITEM, depth=0, navigation=True) if is_entry else block


def _with_entries(blocks: Iterable[Block]) -> Iterator[Block]:
    entry: re.Pattern[str] | None = None
    for block in blocks:
        if block.kind is BlockKind.HEADING and block.depth:
            is_printed_contents = block.page and _CONTENTS.fullmatch(block.text)
            entry = _ENDS_IN_PAGE if is_printed_contents else _BIBLIOGRAPHY.fullmatch(block.text) and _CITES
        elif entry and entry.search(block.text):
            block = replace(block, navigation=True)
        yield block


def _before_leader(block: Block) -> str | None:
    has_dots = block.kind is not BlockKind.CODE and (".." in block.text or ". . " in block.text)
    leader = _LEADER.search(block.text) if has_dots else None
    return block.text[: leader.start()] if leader else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))
