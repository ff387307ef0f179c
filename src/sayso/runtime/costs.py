"""What runs cost, and what each one that a reviewer found useful cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sayso import settings
from sayso.core import events as e
from sayso.core.errors import SaysoError
from sayso.runtime.views import View
from sayso.store import catalog

_RATES = ("tool_attempt", "gigabyte", "review_hour")
_FAILED = (e.ToolFailed, e.ToolDenied, e.OutcomeUnknown, e.ModelFailed)


@dataclass(frozen=True)
class Costs:
    """Totals over ended runs. Every run counts towards the cost; only useful ones divide it."""

    runs: int
    reviewed: int
    useful: int
    tokens: int
    tool_attempts: int
    failed_calls: int
    stored_bytes: int
    review_minutes: float
    total: float
    per_run: float | None
    per_useful_run: float | None


def tally(ended: Iterable[View]) -> Costs:
    runs = reviewed = useful = tokens = attempts = failed = stored = 0
    money = minutes = 0.0
    for view in ended:
        final, marks = view.events[-1], catalog.reviews(view.store.db, view.record)
        assert isinstance(final, e.RunCompleted)
        runs, reviewed, useful = runs + 1, reviewed + bool(marks), useful + _most_say_useful(marks)
        tokens, attempts = tokens + final.spent.tokens, attempts + final.spent.tool_attempts
        money, minutes = money + final.spent.cost, minutes + sum(spent for _, spent in marks)
        failed += sum(isinstance(event, _FAILED) for member in view.family for event in member.events)
        stored += sum(catalog.stored_bytes(view.store.db, member.record) for member in view.family)
    per_attempt, per_gigabyte, per_hour = _rates()
    total = money + attempts * per_attempt + stored / 1e9 * per_gigabyte + minutes / 60 * per_hour
    each = (total / count if count else None for count in (runs, useful))
    return Costs(runs, reviewed, useful, tokens, attempts, failed, stored, minutes, total, *each)


def is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


def _most_say_useful(marks: list[tuple[bool, float]]) -> bool:
    return 2 * sum(useful for useful, _ in marks) > len(marks)


def _rates() -> list[float]:
    given = settings.table("costs")
    for name, rate in given.items():
        if name not in _RATES or not is_amount(rate):
            raise SaysoError(
                f"sayso.toml: [costs] {name} = {rate!r}; give an amount for any of {', '.join(_RATES)}"
            )
    return [given.get(name, 0.0) for name in _RATES]
