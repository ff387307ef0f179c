"""Covering both sides of a comparison."""

from collections.abc import Callable

from sayso.documents.results import Hit
from sayso.research.excerpts import Excerpt
from sayso.research.question import Shape
from sayso.research.ranking import Ranking
from sayso.research.selection import Selection
from sayso.research.signals import stems_of


def has_both_documents(ranking: Ranking) -> bool:
    """Whether the question compares two things that each have a document of their own."""
    named = {excerpt.hit.source for excerpt in ranking.excerpts if ranking.wording.is_named(excerpt.hit)}
    return ranking.wording.question.shape is Shape.COMPARISON and len(named) > 1


def add_sides(selection: Selection, ranking: Ranking) -> list[str]:
    """Add the best excerpt about each side that the brief lacks. Return the sides that nothing is about."""
    one, other = ranking.wording.question.subjects
    missing = []
    for side, opposite in ((one, other), (other, one)):
        about = _excerpts_about(side, opposite, ranking)
        if not any(map(selection.says, about[:3])) and not any(map(selection.add, about[:3])):
            missing.append(side)
    return missing


def _excerpts_about(side: str, opposite: str, ranking: Ranking) -> list[Excerpt]:
    """Those of the side's own document if it has one, else those that name it; the best first."""

    def is_named(text: str, hit: Hit) -> bool:
        words = set(stems_of(side, hit.language))
        telling = words - set(stems_of(opposite, hit.language)) or words
        return 2 * len(telling & set(stems_of(text, hit.language))) > len(telling)

    def is_titled(excerpt: Excerpt) -> bool:
        return is_named(excerpt.hit.title, excerpt.hit) and ranking.wording.is_named(excerpt.hit)

    tests: list[Callable[[Excerpt], bool]] = [
        is_titled,
        lambda excerpt: is_named(excerpt.text, excerpt.hit),
        lambda excerpt: is_named(excerpt.in_context, excerpt.hit),
    ]
    return next(filter(None, (list(filter(test, ranking.excerpts)) for test in tests)), [])
