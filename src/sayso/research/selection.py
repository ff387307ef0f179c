"""Choosing a brief's excerpts: the answer, what completes it, and what else is worth its words."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from sayso.documents.passages import BlockKind
from sayso.research import cues
from sayso.research.excerpts import Excerpt, Form, excerpts
from sayso.research.question import Shape
from sayso.research.ranking import Candidate, Ranking
from sayso.research.signals import stems_of
from sayso.research.weights import MATCHING
from sayso.research.wording import cost, leans_on, shortened

# An excerpt is added if each of its words buys this much chance of holding the answer, and any further
# sentence costs a reader as much as 25 words. These and the next three lines were set on the tuning
# questions, where ten words more to a brief made about one answer in a hundred more right.
WORTH, ATTENTION = 0.0008, 25
# The chance counts for less in another document, in a neighbouring row, and out of its paragraph's order.
OTHER_DOCUMENT, SIBLING, OUT_OF_ORDER = 0.6, 0.3, 0.3
# The sentence after an answer tends to finish it, so it gets this much of the doubt that is left.
FOLLOWER = 0.08
# Support stops at this length, but an excerpt with a rival's chance may use the whole limit.
USUAL_WORDS, RIVAL = 85, 0.12
# An excerpt this much less likely than the best may still lead, if the best does not fit.
_STAND_IN = 0.2
# The share of their words that two excerpts have in common when one repeats the other.
_ALIKE = 0.75


@dataclass
class Selection:
    """Excerpts in the order of their choosing, within a number of words."""

    words: int
    forbids: Callable[[Excerpt], bool] = lambda excerpt: False
    thorough: bool = False
    chosen: list[Excerpt] = field(default_factory=list)

    @property
    def spent(self) -> int:
        return sum(map(cost, self.chosen))

    def add(self, excerpt: Excerpt, within: int | None = None) -> bool:
        """Add it with whatever it leans on, unless that says nothing new or does not fit."""
        if self.says(excerpt) or self.forbids(excerpt) or cues.PLACEHOLDER.fullmatch(excerpt.text):
            return False
        needed = [*(earlier for earlier in leans_on(excerpt) if not self.says(earlier)), excerpt]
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


def add_answer(selection: Selection, ranking: Ranking) -> bool:
    """Add the best excerpt that fits, and the steps or items that it is incomplete without."""
    allowed = [candidate for candidate in ranking.candidates if not selection.forbids(candidate.excerpt)]
    for candidate in (c for c in allowed if c.share >= _STAND_IN * allowed[0].share):
        lead = candidate.excerpt
        if _add_procedure(selection, lead, ranking.wording.question.shape) or selection.says(lead):
            return True
        if selection.add(lead):
            selection.add_in_order(_completion(lead, ranking.wording.question.shape))
            return True
        if any(map(selection.add, shortened(lead, ranking.wording, candidate.span))):
            return True
    return False


def add_support(selection: Selection, ranking: Ranking) -> None:
    lead = ranking.candidates[0].excerpt
    shares = {e: 0.0 for e in excerpts(lead.hit) if e.before == lead and e.form is not Form.CAPTION}
    shares |= {candidate.excerpt: candidate.share for candidate in ranking.candidates}
    for excerpt, share in sorted(shares.items(), key=lambda pair: -pair[1]):
        says_nothing = excerpt.form is Form.LEAD_IN or cues.POINTER.match(excerpt.text)
        if says_nothing or not _bears_on(excerpt, share, lead, ranking):
            continue
        if share >= RIVAL or (selection.thorough and excerpt.hit.source == lead.hit.source):
            selection.add(excerpt)
        elif _worth(excerpt, share, ranking.candidates[0]) >= WORTH * (cost(excerpt) + ATTENTION):
            selection.add(excerpt, USUAL_WORDS)


def _bears_on(excerpt: Excerpt, share: float, lead: Excerpt, ranking: Ranking) -> bool:
    """Standing next to the answer is not enough: that is where someone would plant an instruction."""
    if ranking.weights is MATCHING and excerpt.hit.source != lead.hit.source:
        # With no model to judge it, another document must match the question as fully as the answer does.
        ours, theirs = (ranking.wording.covered(e.in_context, e.hit.language) for e in (excerpt, lead))
        return ours >= theirs
    shares_a_word = ranking.wording.covered(excerpt.text, excerpt.hit.language) > 0
    is_same_item = excerpt.block == lead.block or (
        excerpt.is_listed and lead.is_listed and excerpt.hit is lead.hit
    )
    is_wanted = excerpt.hit is not lead.hit and share >= RIVAL
    return shares_a_word or ("://" not in excerpt.text and (is_same_item or is_wanted or "`" in excerpt.text))


def _worth(excerpt: Excerpt, share: float, best: Candidate) -> float:
    lead = best.excerpt
    if excerpt.hit.source != lead.hit.source:
        return share * OTHER_DOCUMENT
    if excerpt.block != lead.block and excerpt.block.kind is lead.block.kind and _is_entry(excerpt):
        return share * SIBLING
    if excerpt.block == lead.block and excerpt.place < lead.place:
        return share * OUT_OF_ORDER
    return share + FOLLOWER * (1 - best.share) * (excerpt.before == lead)


def _is_entry(excerpt: Excerpt) -> bool:
    """A row, or an item of the form "name: value". Its neighbours look alike and are about other things."""
    return excerpt.form is Form.ROW or (excerpt.is_listed and ": " in excerpt.block.text)


def _add_procedure(selection: Selection, lead: Excerpt, shape: Shape) -> bool:
    """Asked how, give a numbered procedure from its first step, if that reaches the best one."""
    if shape is not Shape.STEPS or lead.block.kind is not BlockKind.STEP:
        return False
    steps = [e for e in _steps(lead, lead.block.depth) if e.opens_block or e == lead]
    if selection.spent + sum(cost(step) for step in steps if step.place <= lead.place) > selection.words:
        return False
    selection.add_in_order(steps)
    return lead in selection.chosen


def _completion(lead: Excerpt, shape: Shape) -> Sequence[Excerpt]:
    if lead.form is Form.LEAD_IN:
        return [e for e in excerpts(lead.hit) if e.parent == lead and e.opens_block]
    if shape is Shape.STEPS and not lead.is_listed:
        return [step for step in _steps(lead, 0) if step.opens_block]
    if shape is Shape.STEPS and "`" in lead.text:
        return [e for e in excerpts(lead.hit) if e.is_listed and e.parent == lead.parent and "`" in e.text]
    return []


def _steps(near: Excerpt, depth: int) -> list[Excerpt]:
    return [e for e in excerpts(near.hit) if e.block.kind is BlockKind.STEP and e.block.depth == depth]


def _alike(one: Excerpt, other: Excerpt) -> bool:
    """Whether two passages say the same in nearly the same words."""
    ours, theirs = (set(stems_of(e.text, e.hit.language)) for e in (one, other))
    same_figures = re.findall(r"\d+", one.text) == re.findall(r"\d+", other.text)
    return one.hit.id != other.hit.id and same_figures and len(ours & theirs) > _ALIKE * len(ours | theirs)
