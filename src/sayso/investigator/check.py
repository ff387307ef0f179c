"""The completion check. A draft only chooses suspects and citations: its own words never reach the report."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from sayso.core.statuses import RunStatus
from sayso.investigator.findings import Findings
from sayso.investigator.incident import Incident
from sayso.investigator.observations import ID, Kind, Observation, Outcome, reading_in
from sayso.investigator.planner import NO_SUSPECT
from sayso.investigator.report.data import Choice, compose
from sayso.investigator.report.text import report_text
from sayso.runtime.checks import Accept, Draft, Revise

_CITATION = re.compile(rf"\b{ID}\b")
_FIGURE = re.compile(r"(?<![\w.:])\d[\d,]*(?:[.:]\d+)*")
_BULLET = re.compile(r"^\s*(?:\d+[.)]|[-*])\s")


class ReportCheck:
    def __init__(self, incident: Incident, tools: Sequence[str], off: Callable[[], Collection[str]]) -> None:
        """`off` gives the tools that are switched off."""
        self._incident, self._tools, self._off = incident, tools, off

    def __call__(self, draft: Draft) -> Accept | Revise:
        findings = Findings(self._incident.alert, draft.results)
        off, unread = self._off(), findings.unread(self._tools)
        if due := [name for name in unread if name not in off]:
            return Revise([f"Call {name} with no arguments before you answer." for name in due])
        claims = [line for line in draft.text.splitlines() if _CITATION.search(line)]
        if problems := list(_problems(claims, findings)):
            return Revise(problems)
        status = RunStatus.COMPLETED if claims else RunStatus.NO_EVIDENCE
        chosen = _chosen(claims, findings)
        reason = _reason(chosen, findings) + "".join(f", but {name} is switched off" for name in unread)
        report = compose(self._incident, self._tools, findings, status, reason, chosen, unread)
        return Accept(report_text(report), report.as_json(), status, report.unanswered, report.stop_reason)


def _problems(claims: Sequence[str], findings: Findings) -> Iterator[str]:
    if claims and not findings.ranked:
        yield f"Nothing stands out enough to blame a service. Answer: {NO_SUSPECT}"
    elif findings.ranked and not claims:
        strongest = findings.ranked[0].evidence[0].id
        yield f"[{strongest}] stands out. Give a line for each suspect that cites its observations."
    else:
        yield from filter(None, (_problem(claim, findings) for claim in claims))


def _problem(claim: str, findings: Findings) -> str | None:
    """What is wrong with a claim. It quotes no untrusted text, as it may become the run's stop reason."""
    ids = _CITATION.findall(claim)
    if unknown := [id for id in ids if id not in findings.observations]:
        return f"This run has no observation {unknown[0]}. Cite only ids that the tools gave."
    cited = [findings.observations[id] for id in ids]
    if not (subject := _accused_service(cited)):
        return f"[{ids[0]}] shows no change, so cannot make a suspect. Cite one that does, or drop the line."
    words = _CITATION.sub("", _BULLET.sub("", claim))
    if re.search(r"\w", words) and subject.casefold() not in words.casefold():
        return f"[{ids[0]}] is about another service. Begin each line with the service that it cites."
    shown = " ".join(f"{s.service} {s.text} {' '.join(s.lines)} {s.points}" for s in cited)
    if wrong := _figures(words) - _figures(shown):
        return f"{min(wrong)} is not in [{', '.join(ids)}]. Copy figures exactly, or leave them out."
    return None


def _accused_service(cited: Sequence[Observation]) -> str | None:
    return next((seen.service for seen in cited if seen.strength > 0), None)


def _chosen(claims: Sequence[str], findings: Findings) -> list[Choice]:
    evidence: dict[str, dict[str, Observation]] = {}
    for claim in claims:
        cited = [findings.observations[id] for id in _CITATION.findall(claim)]
        service = _accused_service(cited) or ""
        own = (seen for seen in cited if seen.service == service and seen.kind is not Kind.RUNBOOK)
        evidence.setdefault(service, {}).update({seen.id: seen for seen in own})
    return [(service, tuple(seen.values())) for service, seen in evidence.items()]


def _reason(chosen: Sequence[Choice], findings: Findings) -> str:
    if chosen:
        return "the required checks are done"
    outcomes = {read.outcome for read in map(reading_in, findings.results) if read}
    if outcomes == {Outcome.EMPTY}:
        return "the sources that answered hold nothing in the window"
    return "no change stands out in what was read" if outcomes else "no source could be read"


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}
