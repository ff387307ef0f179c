"""Choosing a brief's excerpts within its word limit: the answer, what completes it, and other likely ones."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from sayso.documents.passages import BlockKind
from sayso.research.question import Shape
from sayso.research.quoting.answer_scoring import Candidate, Ranking
from sayso.research.quoting.excerpts import Excerpt, Form, excerpts
from sayso.research.quoting.excerpts_to_claims import cost, prerequisites, shortened
from sayso.research.quoting.overlap import stem_set

# An excerpt is added if its chance of holding the answer is at least this much per word, counting 15 extra
# words for each further sentence. Set on the calibration folders, for briefs of about 60 words.
_MIN_CHANCE_PER_WORD, _SENTENCE_COST = 0.0007, 15
# The margin that another window needs for its excerpts to be added.
_MIN_MARGIN = -1.0
# Another document that is further behind the best than this is likely about another subject.
_MAX_GAP = 2.5
# If the best excerpt does not fit, one with this share of its chance may come first instead.
_FALLBACK_SHARE = 0.2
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
        return cost(self.chosen)

    def add(self, excerpt: Excerpt, within: int | None = None) -> bool:
        """Add it and the sentences that it depends on, unless it is a repeat, forbidden or too long."""
        if self.has_equivalent(excerpt) or self.forbids(excerpt):
            return False
        needed = [
            *(earlier for earlier in prerequisites(excerpt) if not self.has_equivalent(earlier)),
            excerpt,
        ]
        if cost([*self.chosen, *needed]) > min(self.words, within or self.words):
            return False
        self.chosen += needed
        return True

    def has_equivalent(self, excerpt: Excerpt) -> bool:
        return any(excerpt.overlaps(other) or _alike(excerpt, other) for other in self.chosen)

    def add_in_order(self, run: Iterable[Excerpt]) -> None:
        """Stop at the first that does not fit, so that no step is skipped."""
        for excerpt in run:
            if not self.has_equivalent(excerpt) and not self.add(excerpt):
                return


def add_answer(selection: Selection, ranking: Ranking) -> bool:
    """Add the best excerpt that fits, and the steps or items that it is incomplete without."""
    best = ranking.candidates[0]
    allowed = [e for e in (best.lead, *ranking.chances) if _says_something(e) and not selection.forbids(e)]
    for lead in (e for e in allowed if ranking.chances[e] >= _FALLBACK_SHARE * ranking.chances[allowed[0]]):
        asks_how = ranking.question.shape is Shape.STEPS
        if (asks_how and _add_procedure(selection, lead, best.window.excerpts)) or selection.has_equivalent(
            lead
        ):
            return True
        if selection.add(lead):
            selection.add_in_order(_completion(lead, asks_how))
            return True
        if any(map(selection.add, shortened(lead, ranking.overlap, best.span))):
            return True
    return False


def add_support(selection: Selection, ranking: Ranking) -> None:
    """Add other likely answers. Being next to the answer is not enough: an injection could be put there."""
    best = ranking.candidates[0]
    near = {e for each in ranking.candidates if each is best or _may_add(each, best) for e in each.shares}
    for excerpt, chance in ranking.chances.items():
        is_likely = excerpt in near and chance >= _MIN_CHANCE_PER_WORD * (excerpt.words + _SENTENCE_COST)
        is_wanted = is_likely or (selection.thorough and excerpt.hit.source == best.window.hit.source)
        if is_wanted and _says_something(excerpt) and selection.add(excerpt):
            selection.add_in_order(_completion(excerpt, asks_how=False)[:2])


def _may_add(other: Candidate, best: Candidate) -> bool:
    is_same_document = other.window.hit.source == best.window.hit.source
    return other.margin >= _MIN_MARGIN and (is_same_document or other.margin >= best.margin - _MAX_GAP)


def _says_something(excerpt: Excerpt) -> bool:
    return excerpt.form is not Form.CAPTION


def _add_procedure(selection: Selection, lead: Excerpt, window: Sequence[Excerpt]) -> bool:
    """Add the numbered procedure that the answer is in or introduces, from its first step."""
    step = next((e for e in (lead, *window) if _is_step(e) and e.place >= lead.place), None)
    if step is None or step.hit is not lead.hit:
        return False
    steps = [
        e for e in _steps(step, step.block.depth) if (e.opens_block or e == step) and not selection.forbids(e)
    ]
    if cost([*selection.chosen, *(e for e in steps if e.place <= step.place)]) > selection.words:
        return False
    selection.add_in_order(steps)
    return step in selection.chosen


def _completion(lead: Excerpt, asks_how: bool) -> Sequence[Excerpt]:
    if lead.form is Form.LEAD_IN:
        return [e for e in excerpts(lead.hit) if e.parent == lead and e.opens_block and not _is_bare_label(e)]
    if asks_how and not lead.is_listed:
        return [step for step in _steps(lead, 0) if step.opens_block]
    return []


def _is_step(excerpt: Excerpt) -> bool:
    return excerpt.block.kind is BlockKind.STEP


def _is_bare_label(excerpt: Excerpt) -> bool:
    """Whether it says nothing without what it introduces, as "Optional" does."""
    return excerpt.form is Form.LEAD_IN and excerpt.words <= _LABEL_WORDS


def _steps(near: Excerpt, depth: int) -> list[Excerpt]:
    return [e for e in excerpts(near.hit) if _is_step(e) and e.block.depth == depth]


def _alike(one: Excerpt, other: Excerpt) -> bool:
    """Whether two passages say the same in nearly the same words."""
    ours, theirs = (stem_set(e.text, e.hit.language) for e in (one, other))
    same_figures = re.findall(r"\d+", one.text) == re.findall(r"\d+", other.text)
    return one.hit.id != other.hit.id and same_figures and len(ours & theirs) > _ALIKE * len(ours | theirs)
