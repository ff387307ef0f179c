"""Parsing a whole draft into an `Outline`, from the local planner's JSON or an LLM's text."""

import re
from collections.abc import Sequence

import msgspec

from sayso.documents.results import Hit
from sayso.research.drafts import NO_EVIDENCE, Outline, claims_in
from sayso.research.question import parts
from sayso.runtime.checks import Draft

UNANSWERED = "Unanswered:"

_UNANSWERED_LINE = re.compile(rf"^[-* ]*{UNANSWERED}[* ]*(.*)$", re.MULTILINE | re.IGNORECASE)
_NO_ANSWER = re.compile(rf"\W*{NO_EVIDENCE}", re.IGNORECASE)


def outline_of(draft: Draft, retrieved: Sequence[Hit]) -> Outline | None:
    """None if there is nothing in it to check."""
    if isinstance(draft.output, dict) and "claims" in draft.output:
        try:
            return msgspec.convert(draft.output, Outline)
        except msgspec.ValidationError:
            return None

    def is_prose(bracketed: str) -> bool:
        is_source = any(hit.source == bracketed for hit in retrieved)
        return not is_source and any(f"[{bracketed}]" in hit.passage.text for hit in retrieved)

    gaps = _UNANSWERED_LINE.findall(draft.text)
    claims = tuple(dict.fromkeys(claims_in(_UNANSWERED_LINE.sub("", draft.text), is_prose)))
    if (_NO_ANSWER.match(draft.text) and not any(claim.sources for claim in claims)) or (gaps and not claims):
        return Outline()
    unanswered = dict.fromkeys(part for gap in gaps if (part := _in_the_users_words(gap, draft.input)))
    return Outline(claims, unanswered=tuple(unanswered)) if claims else None


def _in_the_users_words(gap: str, asked: str) -> str | None:
    """The piece of the question that an "Unanswered:" line copies, else the closest part of it."""
    gap = " ".join(gap.split()).strip('"“”.')
    if len(gap.split()) > 1 and (copied := re.search(re.escape(gap), " ".join(asked.split()), re.IGNORECASE)):
        return copied[0]
    words = _words(gap)
    shared, part = max(((len(words & _words(p.typed)), p.typed) for p in parts(asked)), default=(0, ""))
    return part if 2 * shared > len(words) else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
