"""Telling whether a claim is a verbatim quote of a passage."""

import re
from collections.abc import Iterator, Sequence

from sayso.documents.passages import Block, BlockKind
from sayso.documents.results import Hit
from sayso.research.brief import Citation, citation_of
from sayso.research.drafts import Claim
from sayso.verify.sentences import split_sentences

ELLIPSIS = "…"
QUALIFIER = re.compile(
    r"\b(?:not|no|never|none|neither|nor|cannot|without|unless|except|only|if|until|but|however|avoid"
    r"|false|myth|nicht|kein\w*)\b|n['’]t\b",
    re.IGNORECASE,
)
_CLOSING = ".,;:。： "


def quoted(claim: Claim, hit: Hit) -> tuple[Citation, ...]:
    """The claim's citations, if it is made of this passage's words and at most its headings. Else none."""
    quotes = claim.quotes or (_unlabelled(claim.text, hit),)
    blocks = [_locate(quote, hit, may_cut=ELLIPSIS in claim.text) for quote in quotes]
    found = [block for block in blocks if block]
    if len(found) < len(quotes) or all(block.kind is BlockKind.HEADING for block in found):
        return ()
    return tuple(citation_of(hit, block) for block in found) if _adds_nothing(claim.text, quotes, hit) else ()


def _labels(hit: Hit) -> list[str]:
    headers = (header for block in hit.passage.blocks for header in block.headers)
    labels = {_plain(label) for label in (hit.title, *hit.passage.headings, *headers)}
    return sorted(filter(None, labels), key=len, reverse=True)


def _unlabelled(text: str, hit: Hit) -> str:
    plain = _plain(text)
    if plain not in _plain(hit.passage.text):
        plain = next((plain[len(x) + 2 :] for x in _labels(hit) if plain.startswith(f"{x}: ")), plain)
    return plain


def _adds_nothing(text: str, quotes: Sequence[str], hit: Hit) -> bool:
    rest = _plain(text)
    for quote in sorted(map(_plain, quotes), key=len, reverse=True):
        if quote not in rest:
            return False
        rest = rest.replace(quote, "\n", 1)
    for label in _labels(hit):
        rest = rest.replace(f"{label}:", "\n")
    return not rest.strip(_CLOSING + ELLIPSIS + "\n")


def _plain(text: str) -> str:
    """What two spellings of one quote share: no backticks, single spaces, no closing stop."""
    return " ".join(text.replace("`", "").split()).rstrip(_CLOSING)


def _locate(quote: str, hit: Hit, may_cut: bool) -> Block | None:
    if not (plain := _plain(quote)):
        return None
    pattern = None
    for block in hit.passage.blocks:
        if block.navigation or plain not in _plain(block.text):
            continue
        pattern = pattern or _loosely(plain)
        for found in pattern.finditer(block.text):
            if whole := _fairly_cut(block, *found.span(), may_cut):
                return whole
    return None


def _loosely(plain: str) -> re.Pattern[str]:
    return re.compile(r"[\s`]+".join("`*".join(map(re.escape, word)) for word in plain.split(" ")))


def _fairly_cut(block: Block, start: int, end: int, may_cut: bool) -> Block | None:
    """The stretch, if it is whole sentences, or shows that it is cut and drops no qualifier."""
    touched = [(first, last) for first, last in _units(block) if first < end and last > start]
    if not touched:
        return None
    first, last = touched[0][0], touched[-1][1]
    dropped = f"{block.text[first:start]} {block.text[end:last]}"
    if not dropped.strip(_CLOSING + "`$\t\r\n"):
        return block.part(start if block.kind is BlockKind.CODE else first, last)
    return block.part(start, end) if may_cut and not QUALIFIER.search(dropped) else None


def _units(block: Block) -> Iterator[tuple[int, int]]:
    """Where each line of code, or each sentence of prose or of a cell, starts and ends."""
    if block.kind is BlockKind.CODE:
        yield from (line.span() for line in re.finditer(r"(?:.*\\\n)*.*\S", block.text))
        return
    offset = 0
    for cell in block.cells or (block.text,):
        if (start := block.text.find(cell, offset)) >= 0:
            yield from ((start + s.start, start + s.end) for s in split_sentences(cell))
            offset = start + len(cell)
