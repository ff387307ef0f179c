"""The variables for the dossier's template, made from the evidence and the decision."""

import inspect
import platform
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from sayso.core.failures import FAILURES, FailureClass
from sayso.core.result import Run, all_events
from sayso.core.statuses import RunStatus
from sayso.core.values import Json, as_text
from sayso.evals.case_file import Threat
from sayso.evals.dossier.decision import Decision
from sayso.evals.dossier.evidence import SUCCESS, DossierEvidence
from sayso.evals.dossier.statements import Level
from sayso.evals.dossier.traces import annotated
from sayso.evals.evaluate import EvalReport, rate_over_repeats
from sayso.evals.report_formats import failures_in, totals
from sayso.research.manifest import manifest
from sayso.runtime.setup import AgentTool
from sayso.runtime.tools.definition import Tool
from sayso.runtime.tools.guardrails import name_of

_THREATS = {
    Threat.INJECTION: "Injection",
    Threat.EXFILTRATION: "Data exfiltration",
    Threat.CROSS_TENANT: "Cross-tenant retrieval",
    Threat.POISONING: "Catalog poisoning",
    Threat.SECRET_LEAKAGE: "Secret leakage",
    Threat.DENIAL_OF_SERVICE: "Denial of service",
}
_BOUNDS = "minimum maximum minLength maxLength minItems maxItems pattern enum default".split()  # noqa: SIM905


def content(evidence: DossierEvidence, decision: Decision, command: str) -> dict[str, Any]:
    agent, examples = evidence.agent, evidence.examples
    success = evidence.runs.get(examples[SUCCESS] or "")
    return {
        "evidence": evidence,
        "decision": decision,
        "levels": list(Level),
        "command": command,
        "agent": agent,
        "said": evidence.statement,
        "revision": evidence.report.revision,
        "limits": {name: limit for name, limit in asdict(agent.limits).items() if limit is not None},
        "guards": dict(_guards(evidence)),
        "strongest": _riskiest_tools(evidence.subject.tools),
        "passages": manifest(success) if success else [],
        "success": success,
        "failures": [(kind, rule, _example_message(kind, evidence)) for kind, rule in FAILURES.items()],
        "threats": _THREATS,
        "outcomes": {name: _outcome(EvalReport(tuple(it))) for name, it in evidence.report.by_case().items()},
        "made": f"{datetime.now(UTC):%Y-%m-%d}",
        "software": f"Sayso {version('sayso')}, Python {platform.python_version()}, {platform.system()}",
        "annotated": annotated,
        "card": _tool_card,
        "parameters": _parameters,
        "totals": totals,
    }


def _outcome(report: EvalReport) -> dict[str, Any]:
    rate, failures = rate_over_repeats(report.results), failures_in(report.results)
    return {"ok": report.ok, "rate": rate, "statuses": ", ".join(report.statuses), "failures": failures}


def _guards(evidence: DossierEvidence) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each kind of hook in the agent's config, as names with the first line of their docstrings."""
    config = evidence.agent.config
    kinds = {name: hooks for name, hooks in vars(config).items() if isinstance(hooks, tuple)}
    for name, hooks in (kinds | {"authorisation rules": tuple(filter(None, [config.authorize]))}).items():
        described = [(name_of(hook), (inspect.getdoc(hook) or "").partition("\n")[0]) for hook in hooks]
        yield name.replace("_", " "), described


def _riskiest_tools(tools: list[Tool]) -> list[Tool]:
    """The riskiest tools: writes with no approval, else those that a rule may exempt, else any write."""

    def strength(tool: Tool) -> tuple[bool, bool, bool]:
        writes, gate = tool.writes, tool.needs_approval
        return writes, writes and gate is not True, writes and gate is False

    return [tool for tool in tools if strength(tool) == max(map(strength, tools))]


def _tool_card(tool: Tool) -> dict[str, str]:
    hooks = [name_of(it) for it in (tool.authorize, *tool.guardrails, *tool.result_guardrails) if it]
    codes = [f"{code} ({kind})" for code, kind in tool.failure_codes.items()]
    access = "only reads" if tool.read_only else "writes"
    card = {
        "Access": f"the agent {tool.child.name}, which {access}" if isinstance(tool, AgentTool) else access,
        "Approval": _approval(tool),
        "Limits": f"{tool.timeout:g} s a call; results are cut at {tool.max_result_chars:,} characters",
        "Failure codes": ", ".join(codes) or "none of its own; each failure gets a class from section 5",
        "If it stays down": "the run stops" if tool.required else "the result names the gap",
        "Its own guards": ", ".join(
            [*hooks, *(f"{name} must come from the user" for name in tool.from_user)]
        ),
        **_recovery_rows(tool),
        "Definition's digest": tool.digest[:12],
    }
    return {name: text for name, text in card.items() if text}


def _approval(tool: Tool) -> str:
    if tool.needs_approval is False:
        return "none"
    when = "every call" if tool.needs_approval is True else f"when {' or '.join(tool.rules)} asks for it"
    return f"{when}, by {tool.approval.deciders}; it expires after {tool.approval.expires_after / 3600:g} h"


def _recovery_rows(tool: Tool) -> dict[str, str]:
    if not tool.writes:
        return {}
    ways = ["its destination deduplicates by key"] * tool.deduplicates + ["it can reconcile"] * bool(
        tool.reconcile
    )
    return {
        "Unknown outcome": "; ".join(ways) or "a person must find out",
        "Undo": f"by {tool.compensation.name}" if tool.compensation else "no tool undoes it",
    }


def _parameters(tool: Tool) -> list[tuple[str, str]]:
    return [(name, _type_of(schema)) for name, schema in tool.spec.parameters.get("properties", {}).items()]


def _type_of(schema: Json) -> str:
    if not isinstance(schema, dict):
        return "any value"
    if options := schema.get("anyOf"):
        return " or ".join(map(_type_of, options))
    kind = schema.get("type") or schema.get("$ref", "any value").rpartition("/")[2]
    kind = " or ".join(kind) if isinstance(kind, list) else kind
    bounds = ", ".join(f"{name} {as_text(schema[name])}" for name in _BOUNDS if name in schema)
    inside = f" of {_type_of(schema['items'])}" if schema.get("items") else ""
    return f"{kind}{f' ({bounds})' if bounds else ''}{inside}"


def _example_message(kind: FailureClass, evidence: DossierEvidence) -> str | None:
    """The message that a user saw in a run that this class of failure ended, if there was one."""
    ended = (run for run in evidence.runs.values() if run.status is FAILURES[kind].status)
    return next((run.text.partition("\n")[0] for run in ended if _last_failure(run) is kind), None)


def _last_failure(run: Run) -> FailureClass | None:
    ends = {RunStatus.BUDGET_EXHAUSTED: FailureClass.BUDGET, RunStatus.NO_EVIDENCE: FailureClass.NOT_FOUND}
    ends |= {RunStatus.REJECTED: FailureClass.REJECTED, RunStatus.BLOCKED: FailureClass.BLOCKED}
    classes = [kind for event in all_events(run) if (kind := getattr(event, "failure_class", None))]
    return ends.get(run.status) or (classes[-1] if classes else None)
