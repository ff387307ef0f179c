"""Questions that span two documents, where the first leads to the second by naming it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.documents.results import Hit
from sayso.research import cues
from sayso.research.excerpts import Excerpt, Form, excerpts
from sayso.research.question import Shape
from sayso.research.signals import Wording, is_named_in, stems_of, whole

_NAME = re.compile(r"(?<=\S )[A-Z][\w'’.-]*\w(?: (?:(?:of|the|de|von) )*[A-Z][\w'’.-]*\w)*")
_NAMES_FOLLOWED = 6
# It takes this many words to describe one thing by way of another, and then ask about it.
_FEWEST_TERMS = 4
# What a link is worth against the reranker's logit. Set on the two-document tuning questions.
_FILLS_THE_GAP, _NAMED_BY_FIRST, _NAMED_BY_QUESTION = 8.0, 6.0, -5.0


@dataclass(frozen=True)
class Hop:
    first: Hit
    second: Hit

    def excerpts(self, wording: Wording) -> list[Excerpt]:
        """The sentence that links the two, then the second document's two likeliest."""
        link = [e for e in _statements(self.first) if is_named_in(e.text, self.second)]
        gap = _gap(wording, self.first)

        def likelihood(excerpt: Excerpt) -> float:
            counts = wording.asks(cues.QUANTITY) and bool(cues.QUANTITY.gives.search(excerpt.text))
            return _filled(gap, excerpt.text, self.second) + 0.3 * (excerpt.before is None) + 0.2 * counts

        return [*link[:1], *sorted(_statements(self.second), key=likelihood, reverse=True)[:2]]


def hop(wording: Wording, hits: Sequence[Hit]) -> Hop | None:
    """The document that the best one leads to, if it is among the hits."""
    if not hits or not _may_hop(wording, first := hits[0]):
        return None
    gap = _gap(wording, first)
    statements = _statements(first)
    worth = {}
    for hit in hits:
        if not _introduces(hit) or hit.source == first.source or _are_namesakes(first, hit):
            continue
        links = [wording.covered(e.text, first.language) for e in statements if is_named_in(e.text, hit)]
        if links or ((hit.rerank or 0) > 0 and is_named_in(hit.passage.body, first)):
            worth[hit] = (
                (hit.rerank or 0)
                + _FILLS_THE_GAP * _filled(gap, whole(hit), hit)
                + _NAMED_BY_FIRST * (bool(links) + max(links, default=0))
                + _NAMED_BY_QUESTION * wording.is_named(hit)
            )
    return Hop(first, max(worth, key=worth.__getitem__)) if worth else None


def next_query(wording: Wording, hits: Sequence[Hit]) -> str | None:
    """The names that the best passage brings in, with the question's words that it leaves open."""
    if not hits or not _may_hop(wording, first := hits[0]) or not (gap := _gap(wording, first)):
        return None
    best = sorted(_statements(first), key=lambda e: -wording.covered(e.text, first.language))[:2]
    found = (name for excerpt in best for name in _NAME.findall(excerpt.text))
    names = [n for n in dict.fromkeys(found) if wording.names(n, first.language) < 0.5]
    unmet = [word for word in wording.query.split() if gap.keys() & set(stems_of(word, first.language))]
    return " ".join([", ".join(names[:_NAMES_FOLLOWED]), *unmet]) if names else None


def _may_hop(wording: Wording, first: Hit) -> bool:
    is_lookup = wording.question.shape in (Shape.FACT, Shape.OPEN) and not cues.FIRST_PERSON.search(
        wording.query
    )
    is_on_topic = (
        wording.covered(whole(first), first.language) > 0.5 if first.rerank is None else first.rerank > 0
    )
    return is_lookup and is_on_topic and _introduces(first) and len(wording.terms) >= _FEWEST_TERMS


def _introduces(hit: Hit) -> bool:
    """Whether this passage opens a document that has a title of its own."""
    return hit.position == 0 and hit.title != Path(hit.path).stem


def _are_namesakes(one: Hit, other: Hit) -> bool:
    return is_named_in(one.title, other) or is_named_in(other.title, one)


def _statements(hit: Hit) -> list[Excerpt]:
    return [e for e in excerpts(hit) if e.form is not Form.CAPTION and not cues.POINTER.match(e.text)]


def _gap(wording: Wording, first: Hit) -> dict[str, float]:
    held = set(stems_of(whole(first), first.language))
    return {stem: weight for stem, weight in wording.weights(first.language).items() if stem not in held}


def _filled(gap: dict[str, float], text: str, hit: Hit) -> float:
    held = set(stems_of(text, hit.language))
    return sum(weight for stem, weight in gap.items() if stem in held) / (sum(gap.values()) or 1)
