"""A tenant's recent run statistics: by day, by agent, and by model and prompt revision."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sayso.core import counts
from sayso.core.errors import SaysoError
from sayso.core.principal import Principal
from sayso.core.statuses import RunStatus
from sayso.runtime.host import Host
from sayso.runtime.stored.costs import Rates
from sayso.store import daily_totals
from sayso.store.admin.unfinished import Attention, attention
from sayso.store.daily_totals import DAY, DailyTotal

LONGEST = 366


@dataclass(frozen=True, kw_only=True)
class Group:
    """Totals over ended runs. What they were not grouped by is None."""

    day: str | None = None
    agent: str | None = None
    model: str | None = None
    prompt_revision: str | None = None
    runs: int
    completed: int
    """The only status that is success."""
    statuses: dict[str, int]
    failures: dict[str, int]
    denials: int
    transport_faults: int
    tokens: int
    reviewed: int
    useful: int
    cost: float
    cost_per_run: float | None
    cost_per_useful_run: float | None
    """The cost of all the runs, failed ones included, over those that reviewers found useful."""


@dataclass(frozen=True)
class Summary:
    days: int
    attention: Attention
    total: Group
    by_day: list[Group]
    by_agent: list[Group]
    by_revision: list[Group]


def summarise(host: Host, by: Principal | None, days: int = 7) -> Summary:
    """Over the runs that ended today, in UTC, or on one of the `days - 1` before."""
    rates = Rates.configured()
    tenant, now = host.operator(by, "see the summary").tenant, host.clock.now()
    if not 1 <= days <= LONGEST:
        raise SaysoError(f"a summary cannot cover {days} days; give 1 to {LONGEST}")
    window = range(int(now // DAY) - days + 1, int(now // DAY) + 1)
    found = daily_totals.since(host.store.db, tenant, window.start)
    daily = _split(found, "day")
    return Summary(
        days,
        attention(host.store, tenant, now),
        _group(found, rates),
        [_group(daily[day,], rates, day=_date(day)) for day in window],
        _groups(found, rates, "agent"),
        _groups(found, rates, "agent", "model", "prompt_revision"),
    )


def _groups(found: Sequence[DailyTotal], rates: Rates, *names: str) -> list[Group]:
    """The busiest first."""
    parts = sorted(_split(found, *names).items())
    groups = (_group(part, rates, **dict(zip(names, key, strict=True))) for key, part in parts)
    return sorted(groups, key=lambda group: -group.runs)


def _split(found: Sequence[DailyTotal], *names: str) -> dict[tuple[Any, ...], list[DailyTotal]]:
    parts = defaultdict(list)
    for total in found:
        parts[tuple(getattr(total, name) for name in names)].append(total)
    return parts


def _group(found: Iterable[DailyTotal], rates: Rates, **names: str) -> Group:
    sums: dict[str, float] = defaultdict(float)
    for total in found:
        sums[total.measure] += total.amount
    statuses, failures = _with_prefix("status:", sums), _with_prefix("failure:", sums)
    cost = rates.price(sums["cost"], sums["attempts"], sums["bytes"], sums["minutes"])
    runs, useful = sum(statuses.values()), int(sums["useful"])
    return Group(
        **names,
        runs=runs,
        completed=statuses.get(RunStatus.COMPLETED, 0),
        statuses=statuses,
        failures=failures,
        denials=counts.count_of(failures, counts.DENIALS),
        transport_faults=counts.count_of(failures, counts.TRANSPORT_FAULTS),
        tokens=int(sums["tokens"]),
        reviewed=int(sums["reviewed"]),
        useful=useful,
        cost=cost,
        cost_per_run=cost / runs if runs else None,
        cost_per_useful_run=cost / useful if useful else None,
    )


def _with_prefix(prefix: str, sums: dict[str, float]) -> dict[str, int]:
    found = {name.removeprefix(prefix): int(n) for name, n in sums.items() if name.startswith(prefix)}
    return dict(Counter(found).most_common())


def _date(day: int) -> str:
    return datetime.fromtimestamp(day * DAY, UTC).date().isoformat()
