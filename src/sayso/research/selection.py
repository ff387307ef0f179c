"""Choosing a brief's excerpts: the answer, what completes it, and what else is worth its words."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from sayso.documents.passages import BlockKind
from sayso.research import cues
from sayso.research.excerpts import Excerpt, Form, excerpts
from sayso.research.question import Shape
from sayso.research.ranking import Candidate, Ranking
from sayso.research.signals import Wording, stems_of
from sayso.research.weights import MATCHING
from sayso.research.wording import cost, leans_on, shortened

# An excerpt is added if each of its words buys this much chance of holding the answer, and any further
# sentence costs a reader as much as 25 words. These and the next four settings were set on the tuning
# questions, where going from 42 words a brief to 56 made three or four answers in a hundred more right.
WORTH, ATTENTION = 0.0004, 25
# The chance counts for less in another document, in a neighbouring row, and out of its passage's order.
OTHER_DOCUMENT, SIBLING, OUT_OF_ORDER = 0.8, 0.3, 0.6
# The sentence after an answer tends to finish it, so it gets this much of the doubt that is left.
FOLLOWER = 0.08
# Support stops at this length, but an excerpt with a rival's chance may use the whole limit.
USUAL_WORDS, RIVAL = 90, 0.08
# With this chance, an excerpt of another section need share no word with the question. Another document
# needs more, since its advice may be for another fault.
_LIKELY_NEARBY, _LIKELY_ELSEWHERE = 0.04, 0.12
# An excerpt this much less likely than the best may still lead, if the best does not fit.
_STAND_IN = 0.2
_LABEL_WORDS = 3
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
            selection.add_in_order(_completion(lead, ranking.wording))
            return True
        if any(map(selection.add, shortened(lead, ranking.wording, candidate.span))):
            return True
    return False


def add_support(selection: Selection, ranking: Ranking) -> None:
    lead = ranking.candidates[0].excerpt
    shares = {e: 0.0 for e in excerpts(lead.hit) if _carries_on(e, lead) and e.form is not Form.CAPTION}
    shares |= {candidate.excerpt: candidate.share for candidate in ranking.candidates}
    worth = {excerpt: _worth(excerpt, share, ranking.candidates[0]) for excerpt, share in shares.items()}
    for excerpt in sorted(worth, key=lambda excerpt: -worth[excerpt]):
        share = shares[excerpt]
        # Items keep their order, so an earlier one would take the answer's place at the top.
        displaces = excerpt.is_sibling_of(lead) and excerpt.place < lead.place and 2 * share < shares[lead]
        if _says_nothing(excerpt, lead) or displaces or not _bears_on(excerpt, share, lead, ranking):
            continue
        if share >= RIVAL or (selection.thorough and excerpt.hit.source == lead.hit.source):
            selection.add(excerpt)
        elif worth[excerpt] >= WORTH * (cost(excerpt) + ATTENTION):
            selection.add(excerpt, USUAL_WORDS)


def _says_nothing(excerpt: Excerpt, lead: Excerpt) -> bool:
    is_bare_name = excerpt.words <= 2 and excerpt.form is Form.SENTENCE and excerpt.hit is not lead.hit
    return is_bare_name or excerpt.form is Form.LEAD_IN or bool(cues.POINTER.match(excerpt.text))


def _carries_on(excerpt: Excerpt, lead: Excerpt) -> bool:
    """Whether it is the next excerpt, or a later one of the same paragraph."""
    return excerpt.before == lead or (excerpt.block == lead.block and excerpt.place > lead.place)


def _bears_on(excerpt: Excerpt, share: float, lead: Excerpt, ranking: Ranking) -> bool:
    """Standing next to the answer is not enough: that is where someone would plant an instruction."""
    is_unjudged = ranking.weights is MATCHING and excerpt.hit.source != lead.hit.source
    if is_unjudged or (excerpt.form is lead.form is Form.ROW and excerpt.block != lead.block):
        # Another row, or a document that no model judged, must match the question as fully as the answer.
        ours, theirs = (ranking.wording.covered(e.in_context, e.hit.language) for e in (excerpt, lead))
        return ours >= theirs
    shares_a_word = ranking.wording.covered(excerpt.text, excerpt.hit.language) > 0
    is_same_item = excerpt.block == lead.block or (
        excerpt.is_listed and lead.is_listed and excerpt.hit is lead.hit
    )
    enough = _LIKELY_NEARBY if excerpt.hit.source == lead.hit.source else _LIKELY_ELSEWHERE
    is_wanted = excerpt.hit is not lead.hit and share >= enough
    return shares_a_word or ("://" not in excerpt.text and (is_same_item or is_wanted or "`" in excerpt.text))


def _worth(excerpt: Excerpt, share: float, best: Candidate) -> float:
    lead = best.excerpt
    if excerpt.hit.source != lead.hit.source:
        return share * OTHER_DOCUMENT
    if excerpt.block != lead.block and excerpt.block.kind is lead.block.kind and _is_entry(excerpt):
        return share * SIBLING
    if excerpt.hit.id == lead.hit.id and excerpt.place < lead.place:
        return share * OUT_OF_ORDER
    if _carries_on(excerpt, lead):
        return share + FOLLOWER * (1 - best.share) / (excerpt.place[1] - lead.place[1])
    return share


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


def _completion(lead: Excerpt, wording: Wording) -> Sequence[Excerpt]:
    passage, shape = excerpts(lead.hit), wording.question.shape
    if lead.form is Form.LEAD_IN:
        return [e for e in passage if e.parent == lead and e.opens_block and not _dangles(e)]
    if shape is Shape.STEPS and not lead.is_listed:
        return [step for step in _steps(lead, 0) if step.opens_block]
    if shape is Shape.STEPS and "`" in lead.text:
        # A list's other commands. An earlier one goes first, so it must suit the question as well.
        least = wording.covered(lead.text, lead.hit.language)
        others = (e for e in passage if e.is_sibling_of(lead) and "`" in e.text)
        return [e for e in others if e.place > lead.place or wording.covered(e.text, e.hit.language) >= least]
    return []


def _dangles(excerpt: Excerpt) -> bool:
    """Whether it says nothing without what it introduces, as "Optional" does."""
    return excerpt.form is Form.LEAD_IN and excerpt.words <= _LABEL_WORDS


def _steps(near: Excerpt, depth: int) -> list[Excerpt]:
    return [e for e in excerpts(near.hit) if e.block.kind is BlockKind.STEP and e.block.depth == depth]


def _alike(one: Excerpt, other: Excerpt) -> bool:
    """Whether two passages say the same in nearly the same words."""
    ours, theirs = (set(stems_of(e.text, e.hit.language)) for e in (one, other))
    same_figures = re.findall(r"\d+", one.text) == re.findall(r"\d+", other.text)
    return one.hit.id != other.hit.id and same_figures and len(ours & theirs) > _ALIKE * len(ours | theirs)
