"""Exports a run: as evidence for a review, or as a regression case."""

from dataclasses import asdict, replace
from pathlib import Path

from sayso import traces
from sayso.core.clock import iso
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.redaction import redact
from sayso.research.manifest import manifest
from sayso.runtime.host import Host
from sayso.runtime.stored.views import View
from sayso.service.results.fields import Row
from sayso.store.admin import actions
from sayso.store.admin.actions import Action

FORMAT = 1
EXPORT, REGRESSION = "export", "regression"


def export(host: Host, by: Principal | None, run_id: str, reason: str = "") -> Row:
    """A run's verified journal, with its passages and the audited actions that concern it, redacted."""
    operator, store = host.operator(by, "export evidence"), host.store
    run = View.find(host.store, run_id, operator).result(operator)
    exported = actions.record(store, operator, EXPORT, run.id, reason)
    done, problems = actions.verified(store, operator.tenant)
    return {
        "format": FORMAT,
        "tenant": operator.tenant,
        "exported_at": iso(exported.at),
        "run_id": run.id,
        "status": run.status,
        "outcome": redact({"text": run.text, "read": list(run.read), "changed": list(run.changed)}),
        "counts": asdict(traces.summary(run)),
        "timeline": list(traces.timeline(run)),
        "events": traces.records(run),
        "passages": [redact(asdict(entry)) for entry in manifest(run)] if run.agent == "research" else [],
        "actions": [action_as_json(_redacted(action)) for action in done if _concerns(action, run)],
        "problems": problems,
    }


def add_regression(
    host: Host, by: Principal | None, run_id: str, path: Path, case_id: str | None = None, reason: str = ""
) -> str:
    """Append a case that expects what the run did, and return it as it was written."""
    from sayso.evals.regressions import add_case

    operator = host.operator(by, "add regression cases")
    run = View.find(host.store, run_id, operator).result(operator)
    case = add_case(run, path, case_id)
    actions.record(host.store, operator, REGRESSION, run.id, reason, path=str(path.absolute()))
    return case


def signed_actions(host: Host, by: Principal | None) -> list[actions.Row]:
    """The tenant's signed audit rows, from which a restore learns what came after its backup."""
    return actions.rows(host.store, host.operator(by, "read the audit").tenant)


def action_as_json(action: Action) -> Row:
    return asdict(action) | {"at": iso(action.at)}


def _redacted(action: Action) -> Action:
    return replace(action, reason=redact(action.reason))


def _concerns(action: Action, run: Run) -> bool:
    """Whether the action names the run, or turned a switch while the run was live."""
    ended = run.events[-1].at if run.status.is_final else action.at
    meanwhile = action.kind == "switch" and run.events[0].at <= action.at <= ended
    return meanwhile or action.subject == run.id or run.id in action.details.get("runs", ())
