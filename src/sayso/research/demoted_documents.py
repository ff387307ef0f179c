"""Finding documents that must not outrank others: saved briefs and questionnaires, and superseded records."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from sayso.core.principal import Principal
from sayso.documents.collection import Collection
from sayso.documents.filters import Filters
from sayso.documents.results import Hit

_MARK = re.compile(r" \[[^\[\]\n]+\](?:$|\s)|^Sources:$", re.MULTILINE)
_SOURCE_LINE = re.compile(r"\[[^\[\]]+\] (.+?)(?::[\d, -]+|, [^/\\]+)?")
# The column that a report adds to a questionnaire, as a row's label or in the header.
_FILLED_IN = re.compile(r"Needs a person: (?:Yes|No)\b|Sources \| Needs a person")
# A decision record states its status near its top, as a field or under a heading of that name.
_STATUS = re.compile(
    r"^(?:status\W*|\W*)superseded\b|\b(?:is|was|been) (?:now )?superseded by\b", re.I | re.M
)
_OPENING_PASSAGES = 3


def without_saved_briefs(hits: Sequence[Hit], collection: Collection, principal: Principal) -> list[Hit]:
    """Drop hits from a saved brief if a file that it cites is in the collection: it is only a copy.

    A questionnaire that a report filled in also repeats its questions, so it yields to any other file.
    """
    marked = {hit.source for hit in hits if _MARK.search(hit.passage.text) or _is_filled_in(hit)}
    documents = {source: collection.read(source, principal) for source in marked}
    cited = {source: names for source, document in documents.items() if (names := _cited_files(document))}
    forms = [hit for document in documents.values() if (hit := next(filter(_is_filled_in, document), None))]
    held = {PurePath(each.path).name for each in collection.sources(principal)} if cited or forms else set()
    cited |= {form.source: held - {PurePath(form.path).name} for form in forms}
    return [hit for hit in hits if held.isdisjoint(cited.get(hit.source, ()))]


def superseded(
    hits: Sequence[Hit], collection: Collection, principal: Principal, filters: Filters | None
) -> tuple[str, ...]:
    """The sources, among those of `hits`, that say they are superseded."""
    sources = {hit.source for hit in hits}
    found = (mention.hit for mention in collection.mentions("superseded", principal, filters=filters))
    opening = (hit for hit in found if hit.source in sources and hit.position < _OPENING_PASSAGES)
    return tuple(hit.source for hit in opening if _STATUS.search(hit.passage.body))


def _is_filled_in(hit: Hit) -> bool:
    return bool(_FILLED_IN.search(hit.passage.body))


def _cited_files(document: Sequence[Hit]) -> set[str]:
    """The file names under "Sources:", if the document has the form of a saved brief."""
    texts = [block.text for hit in document for block in hit.passage.blocks]
    if "Sources:" not in texts:
        return set()
    at = texts.index("Sources:")
    lines = (_SOURCE_LINE.fullmatch(text) for text in texts[at + 1 :])
    files = {PurePath(line[1]) for line in lines if line}
    return {file.name for file in files if any(f"{file.stem}]" in text for text in texts[:at])}
