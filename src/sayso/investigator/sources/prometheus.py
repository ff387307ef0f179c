"""Read metrics from Prometheus: list those in scope, and query each one summed by service."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import clip, counted
from sayso.investigator.analysis.changes import VERSION_LABELS, changes_in
from sayso.investigator.analysis.series import LARGEST_VALUE, Series, of_service, summary_of
from sayso.investigator.observations import Reading, reading
from sayso.investigator.sources.client import RefusedQuery, Server, service_in
from sayso.investigator.sources.fields import WRONG_SHAPE
from sayso.investigator.sources.promql import CALL_GRAPH, STATUS_LABELS, Queries, Query
from sayso.investigator.sources.scope import Scope, selector
from sayso.investigator.timestamps import Window

# At the default rate these take ten seconds.
MOST_QUERIES, MOST_SERIES = 100, 500
_POINTS = 120
# A rate needs two samples, and a minute is the longest interval in common use.
_RATE_SECONDS = 120


def read_prometheus(server: Server, scope: Scope, window: Window, service: str = "") -> Reading:
    span: dict[str, object] = {"start": window.start, "end": window.end}
    known = server.names("/api/v1/labels", span)
    selectors, notes = scope.on(
        "Prometheus", known, lambda name: server.names(f"/api/v1/label/{name}/values", span)
    )
    names = [name for matchers in selectors for name in _metric_names(server, matchers, span)]
    queries = Queries(selectors, _rate_seconds(window), {*known})
    series, cuts = _fetch(server, queries, queries.for_all(names, _types(server) if names else {}), window)
    if odd := queries.unusable(names):
        remedy = "have Prometheus store such names with underscores"
        cuts.append(f"{counted(len(odd), 'metric')} went unread, such as {clip(odd[0], 80)}; {remedy}")
    calls = _call_graph(server, queries, window, cuts) if CALL_GRAPH in names else []
    series = of_service(series, service)
    changes, gaps = changes_in(series, {}, window, whole=True)
    summary = summary_of(series)
    summary += f" with {' or '.join(map(', '.join, selectors))}" if any(selectors) else ""
    return reading(summary, changes, empty=not series, cuts=cuts, gaps=gaps, notes=notes, calls=calls)


def _metric_names(server: Server, matchers: Sequence[str], span: dict[str, object]) -> list[str]:
    """Prometheus refuses a selector whose matchers are all empty, so the name is matched too."""
    asked = {"match[]": selector(['__name__=~".+"', *matchers])} if matchers else {}
    return server.names("/api/v1/label/__name__/values", span | asked)


def _types(server: Server) -> dict[str, str]:
    """Each metric's declared type. Metrics that were pushed have none, and not every server lists them."""
    try:
        declared = server.get("/api/v1/metadata", {"limit_per_metric": 1})["data"]
        return {name: entries[0]["type"] for name, entries in declared.items()}
    except (ToolError, *WRONG_SHAPE):
        return {}


def _fetch(
    server: Server, queries: Queries, wanted: Sequence[Query], window: Window
) -> tuple[list[Series], list[str]]:
    """Run the queries in order. The most useful come first, so that a deadline or throttle costs least."""
    waiting, span = deque(wanted[:MOST_QUERIES]), _steps(window) | {"limit": MOST_SERIES + 1}
    series: list[Series] = []
    cuts, refused = [], 0
    while waiting:
        query = waiting.popleft()
        try:
            reply = server.get("/api/v1/query_range", {"query": query.text} | span)
            found = reply["data"]["result"]
            is_native = query.text.startswith("avg") and any("histograms" in each for each in found)
        except (RefusedQuery, *WRONG_SHAPE) as error:
            cuts.append(f"{query.name} went unread: {error}")
            if (refused := refused + 1) == len(wanted):
                raise ToolError(cuts[0], FailureClass.BUG) from None
            continue
        except ToolError as error:
            if not series:
                raise
            return series, [*cuts, f"{counted(len(waiting) + 1, 'metric')} went unread: {error}"]
        if is_native:
            waiting.extendleft(queries.native_histogram(query.name))
            continue
        cuts += [f"{query.name}: {clip(str(warning), 160)}" for warning in reply.get("warnings") or ()]
        cuts += [f"{query.name} was cut to {MOST_SERIES} series"] * (len(found) > MOST_SERIES)
        series += _series(query, found[:MOST_SERIES], cuts)
    if left := wanted[MOST_QUERIES:]:
        cuts.append(
            f"{counted(len(left), 'metric')} went unread, such as {left[0].name}; narrow it with a label"
        )
    return series, cuts


def _series(query: Query, found: Sequence[Any], cuts: list[str]) -> list[Series]:
    """One series for each service, plus one of only the 5xx responses for a counter with a status."""
    sums: dict[tuple[str, str], dict[float, list[float]]] = {}
    # A service may come in parts, such as one for each container. Only counts add up.
    malformed, combine = 0, sum if query.unit.endswith("per second") else max
    for each in found:
        try:
            service, parts = service_in(each["metric"], query.naming), _parts(query.name, each["metric"])
            values = [(float(moment), float(text)) for moment, text in each["values"]]
        except WRONG_SHAPE:
            malformed += 1
            continue
        for name, weight in parts.items():
            points = sums.setdefault((service, name), {})
            for moment, value in values:
                if abs(value) < LARGEST_VALUE:
                    points.setdefault(moment, []).append(weight * value)
    cuts += [f"{query.name}: {malformed:,} of its series could not be read"] * bool(malformed)
    return [
        Series(*key, query.text, [(at, combine(points[at])) for at in sorted(points)], query.unit)
        for key, points in sums.items()
    ]


def _parts(name: str, labels: dict[str, str]) -> dict[str, int]:
    """The names of the series that one of the server's goes into, and whether it counts in each."""
    if version := next((f"{label}={labels[label]}" for label in VERSION_LABELS if label in labels), ""):
        return {f"{name}{{{version}}}": 1}
    status = next((labels[label] for label in STATUS_LABELS if label in labels), "")
    return {name: 1} | ({f"{name} 5xx": status.startswith("5")} if status else {})


def _call_graph(server: Server, queries: Queries, window: Window, cuts: list[str]) -> list[tuple[str, str]]:
    query = queries.call_graph(math.ceil(window.end - window.start))
    try:
        found = server.get("/api/v1/query", {"query": query, "time": window.end})["data"]["result"]
        return [(each["metric"].get("client", ""), each["metric"].get("server", "")) for each in found]
    except (ToolError, *WRONG_SHAPE) as error:
        cuts.append(f"the call graph went unread: {error}")
        return []


def _steps(window: Window) -> dict[str, float]:
    step = max(1, math.ceil((window.end - window.start) / _POINTS))
    # Counted back from the end, since the newest sample matters most just after an alert.
    return {
        "start": window.end - step * int((window.end - window.start) / step),
        "end": window.end,
        "step": step,
    }


def _rate_seconds(window: Window) -> int:
    """Shorter for a short window, or the incident would be averaged away."""
    return max(2, min(_RATE_SECONDS, int((window.alert - window.start) / 4)))
