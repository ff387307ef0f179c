"""Choosing a brief's excerpts: the answer, what completes it, and what else is worth its words."""

import re
from collections.abc import Iterable, Sequence

from sayso.documents.passages import BlockKind
from sayso.research.excerpts import Excerpt, Form, excerpts
from sayso.research.question import Shape
from sayso.research.ranking import Ranking
from sayso.research.signals import stems_of
from sayso.research.wording import cost, leans_on

WORTH = 0.0012
OTHER_DOCUMENT = 0.5
FOLLOWER = 0.04
USUAL_WORDS = 85
ALIKE = 0.75


class Selection:
    """Excerpts in the order of their choosing, within a number of words."""

    def __init__(self, words: int) -> None:
        self.words = words
        self.chosen: list[Excerpt] = []

    @property
    def spent(self) -> int:
        return sum(map(cost, self.chosen))

    def add(self, excerpt: Excerpt, within: int | None = None) -> bool:
        """Add it with whatever it leans on, unless that says nothing new or does not fit."""
        if self.says(excerpt):
            return False
        needed = [e for e in leans_on(excerpt) if not self.says(e)] + [excerpt]
        if self.spent + sum(map(cost, needed)) > min(self.words, within or self.words):
            return False
        self.chosen += needed
        return True

    def says(self, excerpt: Excerpt) -> bool:
        return any(excerpt.overlaps(other) or _alike(excerpt, other) for other in self.chosen)

    def add_in_order(self, run: Iterable[Excerpt], within: int | None = None) -> None:
        """Stop at the first that does not fit, so that no step is skipped."""
        for excerpt in run:
            if not self.says(excerpt) and not self.add(excerpt, within):
                return


def add_answer(selection: Selection, ranking: Ranking) -> Excerpt | None:
    """Add the best excerpt that fits, and the steps or items that it is incomplete without."""
    lead = next(
        (c.excerpt for c in ranking.candidates if selection.says(c.excerpt) or selection.add(c.excerpt)), None
    )
    if lead:
        selection.add_in_order(_completion(lead, ranking.wording.question.shape))
    return lead


def add_support(selection: Selection, ranking: Ranking, lead: Excerpt) -> None:
    def worth(excerpt: Excerpt, share: float) -> float:
        share += FOLLOWER * (excerpt.before == lead)
        return share * (1 if excerpt.hit.source == lead.hit.source else OTHER_DOCUMENT) / cost(excerpt)

    shares = dict.fromkeys(
        (e for e in excerpts(lead.hit) if e.before == lead and e.form is not Form.CAPTION), 0.0
    )
    shares |= {candidate.excerpt: candidate.share for candidate in ranking.candidates}
    for excerpt, share in sorted(shares.items(), key=lambda pair: -pair[1]):
        if worth(excerpt, share) >= WORTH and excerpt.form is not Form.LEAD_IN:
            selection.add(excerpt, USUAL_WORDS)


def _completion(lead: Excerpt, shape: Shape) -> Sequence[Excerpt]:
    passage = excerpts(lead.hit)
    if lead.form is Form.LEAD_IN:
        return [e for e in passage if e.parent == lead and e.opens_block]
    if shape is Shape.STEPS and lead.block.kind is BlockKind.STEP:
        return [
            e
            for e in passage
            if e.block.kind is BlockKind.STEP and e.block.depth == lead.block.depth and e.opens_block
        ]
    if shape is Shape.STEPS:
        steps = [e for e in passage if e.block.kind is BlockKind.STEP and e.opens_block and not e.block.depth]
        return steps if not lead.is_listed else []
    return []


def _alike(one: Excerpt, other: Excerpt) -> bool:
    ours, theirs = (set(stems_of(e.text, e.hit.language)) for e in (one, other))
    same_figures = re.findall(r"\d+", one.text) == re.findall(r"\d+", other.text)
    return one.hit.id != other.hit.id and same_figures and len(ours & theirs) > ALIKE * len(ours | theirs)
