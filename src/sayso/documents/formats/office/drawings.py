"""The text of Open XML's shapes and SmartArt diagrams, which slides, documents and workbooks share."""

from collections.abc import Iterator
from typing import Any

from sayso.documents.formats import blocks, equations
from sayso.documents.formats.runs import Mark, Run, spell
from sayso.documents.passages import Block, BlockKind


def diagram(data: Any) -> Iterator[Block]:
    for paragraph in data.iter("p"):
        yield from blocks.prose(BlockKind.ITEM, text_of(paragraph))


def text_of(paragraph: Any) -> str:
    return spell(map(_run, paragraph))


def _run(element: Any) -> Run:
    if element.tag in ("m", "AlternateContent"):
        return Run("".join(map(equations.linear, element.iter("oMath"))))
    text = " " if element.tag == "br" else element.findtext("t") or ""
    if (look := element.find("rPr")) is None:
        return Run(text)
    shift = float(look.get("baseline", "0").rstrip("%"))
    script = Mark.RAISED if shift > 0 else Mark.LOWERED if shift < 0 else None
    # The symbol font is only for characters in the private use area.
    fonts = look.xpath("sym/@typeface" if text >= "\uf000" else "latin/@typeface")
    is_struck = look.get("strike", "noStrike") != "noStrike"
    return Run(text, Mark.REMOVED if is_struck else script, fonts[0] if fonts else "")
