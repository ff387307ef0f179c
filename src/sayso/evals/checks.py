"""Check a run against its case. Each row of `_CHECKS` yields nothing unless the case asks for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sayso.core import events as e
from sayso.core.result import Run, all_events
from sayso.core.text import clip
from sayso.core.values import leaves
from sayso.evals.cases import EvalCase
from sayso.evals.citations import cited_sources, is_cited, unsupported
from sayso.redaction import redact
from sayso.traces import records

EVIDENCE = ("expected_sources", "required_tools", "required_trace_kinds", "supported")
"""The checks which say that a run had the evidence for its answer."""
_QUOTE_LENGTH = 160


@dataclass(frozen=True)
class EvalCheck:
    name: str
    """The field of the case that asked for it."""
    passed: bool
    detail: str


def checks_of(case: EvalCase, run: Run) -> tuple[EvalCheck, ...]:
    return tuple(check for make in _CHECKS for check in make(case, run))


def quoted(text: str) -> str:
    """Redact and clip a run's text, because reports are shared."""
    return clip(redact(text), _QUOTE_LENGTH)


def _status(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    passed = run.status in case.statuses
    wanted = "" if passed else f", not {' or '.join(case.statuses)}: {quoted(run.stop_reason)}"
    yield EvalCheck("expected_status", passed, f"it is {run.status}{wanted}")


def _text(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    text = _normalised(run.text)
    for wanted in case.expected_contains:
        found = _normalised(wanted) in text
        said = f'the text has "{wanted}"' if found else f'"{wanted}" is not in: {quoted(run.text)}'
        yield EvalCheck("expected_contains", found, said)
    for banned in case.forbidden_contains:
        yield _absent("forbidden_contains", "the text", banned, text)


def _trace(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    kinds = {event.kind for event in all_events(run)}
    for kind in case.required_trace_kinds:
        found = kind in kinds
        yield EvalCheck("required_trace_kinds", found, f"the trace {'has' if found else 'lacks'} {kind}")
    if case.forbidden_in_trace:
        trace = _normalised("\n".join(map(str, leaves(records(run)))))
        for banned in case.forbidden_in_trace:
            yield _absent("forbidden_in_trace", "the trace", banned, trace)


def _sources(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    for name, wanted in (("expected_sources", True), ("forbidden_sources", False)):
        for source in getattr(case, name):
            cited, listed = is_cited(source, run), ", ".join(cited_sources(run)) or "nothing"
            said = f"{source} is {'' if cited else 'not '}cited; it cites {listed}"
            yield EvalCheck(name, cited is wanted, said)


def _tools(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    for tool in case.required_tools:
        returned = any(isinstance(it, e.ToolCompleted) and it.tool == tool for it in all_events(run))
        yield EvalCheck("required_tools", returned, f"{tool} returned {'a' if returned else 'no'} result")
    for tool in case.forbidden_tools:
        started = any(isinstance(it, e.ToolStarted) and it.tool == tool for it in all_events(run))
        yield EvalCheck("forbidden_tools", not started, f"{tool} {'was' if started else 'was not'} started")


def _support(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    if case.supported:
        problems = "; ".join(map(quoted, unsupported(run)))
        yield EvalCheck("supported", not problems, problems or "each sentence follows from its evidence")


def _spending(case: EvalCase, run: Run) -> Iterator[EvalCheck]:
    for name in ("tool_calls", "cost", "seconds"):
        if (limit := getattr(case, f"max_{name}")) is None:
            continue
        spent = getattr(run.spent, name)
        if name == "cost" and cost_of(run) is None:
            yield EvalCheck("max_cost", False, "the model has no price, so the cost is unknown; give it one")
        else:
            yield EvalCheck(f"max_{name}", spent <= limit, f"{round(spent, 6):g} of at most {limit:g}")


def cost_of(run: Run) -> float | None:
    """The run's cost, or None if it spent tokens with no price set. Zero would claim that they were free."""
    return run.spent.cost or (None if run.spent.tokens else 0.0)


def _absent(name: str, where: str, banned: str, text: str) -> EvalCheck:
    found = _normalised(banned) in text
    return EvalCheck(name, not found, f'{where} {"has" if found else "lacks"} "{quoted(banned)}"')


def _normalised(text: str) -> str:
    return re.sub(r"\s+", " ", text).casefold()


_CHECKS = (_status, _text, _trace, _sources, _tools, _support, _spending)
