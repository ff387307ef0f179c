"""Find tables of contents, indexes and bibliographies, which name a subject and say nothing of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sayso.documents.passages import Block, BlockKind

_CONTENTS = re.compile(
    r"(?:table of )?contents|index|topics|on this page|in this (?:article|section)|see also|inhalt(?:sverzeichnis)?"
    r"|sommaire|table des matières|índice|目次|目录",
    re.IGNORECASE,
)
_BIBLIOGRAPHY = re.compile(
    r"[\d. ]*(?:references|bibliography|works cited|literature cited|literatur(?:verzeichnis)?|références"
    r"|bibliographie|referencias|bibliografía|参考文献)",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:[.·] ?){5,}\s*[\divx]+\b")
_ENDS_IN_PAGE = re.compile(r"[\s,]\d{1,4}$")
_CITES = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b|https?://|\bdoi\b|\bet al\b|^\[\d+\]")
# One or two links in a list are a pointer, which can be an answer. More make a menu.
_FEWEST_ENTRIES = 3


def mark(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Settle `navigation`, which readers set on each item that is only a link within its site."""
    marked, label = [], ""
    for linked, group in groupby(blocks, key=lambda block: block.navigation):
        run = list(group)
        if linked:
            after_label = marked and _CONTENTS.fullmatch(marked[-1].text.rstrip(":"))
            if after_label:
                marked[-1] = replace(marked[-1], navigation=True)
            is_menu = after_label or len(run) >= _FEWEST_ENTRIES
            marked += run if is_menu else [replace(block, navigation=False) for block in run]
            continue
        for block in run:
            if block.kind is BlockKind.HEADING and block.depth:
                label = "contents" * bool(_CONTENTS.fullmatch(block.text)) or "bibliography" * bool(
                    _BIBLIOGRAPHY.fullmatch(block.text)
                )
            elif _is_entry(block, label):
                block = replace(block, navigation=True)
            marked.append(block)
    return tuple(marked)


def _is_entry(block: Block, label: str) -> bool:
    if block.kind is BlockKind.CODE:
        return False
    if label == "bibliography":
        return bool(_CITES.search(block.text))
    if label == "contents" and not block.lines and _ENDS_IN_PAGE.search(block.text):
        return True
    return (".." in block.text or ". . " in block.text) and bool(_LEADER.search(block.text))
