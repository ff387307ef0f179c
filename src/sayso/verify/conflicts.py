"""Passages of different documents that disagree.

Two sentences can conflict only if they say nearly the same thing of the same subject, and that is
decided from their words. Sibling pages, alike but for their subject, are the commonest false alarm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.verify.findings import Evidence
from sayso.verify.quantities import quantities
from sayso.verify.statements import statements
from sayso.verify.words import coverage

if TYPE_CHECKING:
    from sayso.encoders import LocalModels


@dataclass(frozen=True)
class Disagreement:
    """Characters `start:end` of the other passage at this index disagree with the lead."""

    other: int
    start: int
    end: int
    reason: str


def find_conflicts(
    lead: Evidence, others: Sequence[Evidence], models: "LocalModels | None" = None
) -> list[Disagreement]:
    found = []
    for index, other in enumerate(others):
        for one in statements(other.text):
            if min(coverage(lead.text, one.text), coverage(one.text, lead.text)) >= 0.7:
                ours, theirs = quantities(lead.text), quantities(one.text)
                for a in ours:
                    for b in theirs:
                        if (
                            a.dimension == b.dimension
                            and not any(map(a.equals, theirs))
                            and not any(map(b.equals, ours))
                        ):
                            found.append(
                                Disagreement(index, one.start, one.end, f'"{a.text}" against "{b.text}"')
                            )
    return found[:1]
