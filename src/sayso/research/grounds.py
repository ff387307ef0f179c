"""From retrieved passages to the verifier's evidence, and from its spans back to citations."""

from collections.abc import Iterator

from sayso.documents.results import Hit
from sayso.research.brief import Citation, citation_of
from sayso.verify import Evidence, Support

_GAP = "\n\n"


def as_evidence(hit: Hit) -> Evidence:
    text = _GAP.join(block.labelled for block in hit.passage.blocks)
    return Evidence(text, " > ".join(dict.fromkeys((hit.title, *hit.passage.headings))), hit.source, hit.date)


def citations_in(hit: Hit, span: Support) -> Iterator[Citation]:
    """The parts of the passage's blocks that a span of its evidence covers. A row is cited whole."""
    offset = 0
    for block in hit.passage.blocks:
        start, end = max(span.start - offset, 0), min(span.end - offset, len(block.labelled))
        if start < end:
            yield citation_of(hit, block if block.cells else block.part(start, end))
        offset += len(block.labelled) + len(_GAP)
