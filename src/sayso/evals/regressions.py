"""`sayso eval add`: turn a real run into a regression case with a recording."""

import os
import re
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import yaml

from sayso import settings
from sayso.core import events as e
from sayso.core.clock import iso
from sayso.core.errors import SaysoError
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.evals.case_file import FORMAT, read_suite
from sayso.evals.citations import brief_of, cited_sources
from sayso.evals.file_reader import YamlFile
from sayso.evals.recordings import Recording
from sayso.evals.subjects import incident_in
from sayso.redaction import redact_secrets
from sayso.system.files import write_atomically

_DECISIONS = {e.Verdict.APPROVED: "approve", e.Verdict.REJECTED: "reject"}
_NAME = re.compile(r"\w[\w.-]{0,99}")  # It names the recording's file too.


def add_case(run: Run, path: Path, case_id: str | None = None) -> str:
    """Append a case that expects what this run did, and return it as it was written."""
    case_id = case_id or re.sub(r"[^\w.-]", "-", run.id)
    if not _NAME.fullmatch(case_id):
        raise SaysoError(f"{case_id!r} cannot name a case; give --id with letters, digits, `-`, `_` and `.`")
    if problem := _why_not_a_case(run):
        raise SaysoError(f"run {run.id} cannot become a case: {problem}")
    recording = Path("recordings", f"{path.stem}.{case_id}.json")
    entry = _yaml([_case(run, case_id) | {"recording": recording.as_posix()}])
    text = _appended(path, entry, run) if path.exists() else f"{_yaml(_header(run, path))}cases:\n{entry}"
    read_suite(path, text)  # Nothing is written unless the whole file still reads.
    (path.parent / recording).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.parent / recording, Recording.of(run).as_bytes())
    write_atomically(path, text.encode())
    return entry


def _why_not_a_case(run: Run) -> str | None:
    started = start_event_of(run)
    if not started.input:
        return "its text was erased; ask again, and add that run"
    if run.status is RunStatus.CANCELLED or not (run.status.is_final or run.interruptions):
        return f"it is {run.status}; add one that ran to its end, or to a request for approval"
    if started.images or any(isinstance(it, e.QuestionAsked | e.ApprovalSigned) for it in run.events):
        return "it has images, a question or several approvers, which a case cannot hold; add another run"
    if started.earlier or started.history:
        return "it follows up earlier turns; ask the whole question on its own, and add that run"
    if any(isinstance(it, e.ApprovalDecided) and it.verdict not in _DECISIONS for it in run.events):
        return "a person edited one of its calls; add a run that was only approved or rejected"
    if run.agent == "publishing":
        return "it saves a brief that only this store holds; add the research run instead"
    if (incident := _incident(run)) and not _is_a_whole_export(incident):
        return "a case needs an export with its alert.json, and no server; investigate such a folder"
    return None


def _is_a_whole_export(incident: dict[str, Any]) -> bool:
    live = incident["prometheus"] or incident["loki"]
    return not live and Path(incident["folder"], "alert.json").is_file()


def _case(run: Run, case_id: str) -> dict[str, Any]:
    started, brief = start_event_of(run), brief_of(run)
    lead = brief and brief.sentences and (brief.answer or brief.sentences[0].text)
    expected = {
        "expected_contains": [lead] if lead else [],
        "expected_sources": cited_sources(run) if brief else [],
        "required_tools": sorted({result.call.tool for result in run.results if not result.failure}),
        "required_trace_kinds": sorted({it.kind for it in run.events if isinstance(it, e.ToolDenied)}),
        "caller": _caller(started),
        "limits": {f"max_{run.budget}": getattr(started.limits, f"max_{run.budget}")} if run.budget else {},
        "call": msgspec.to_builtins(started.proposal),
        "decisions": [_DECISIONS[it.verdict] for it in run.events if isinstance(it, e.ApprovalDecided)],
    }
    always = {
        "user_input": run.input,
        "expected_status": run.status.value,
        "max_tool_calls": run.spent.tool_calls,
    }
    said = redact_secrets(always | {name: value for name, value in expected.items() if value})
    return {"case_id": case_id} | said


def _caller(started: e.RunStarted) -> dict[str, Any]:
    """The case's caller, as rules may depend on who asks. Of an operating-system user, only the groups."""
    who = started.principal
    named = {"name": who.name, "tenant": who.tenant, "roles": list(who.roles)}
    fields = ({} if who.issuer == settings.OPERATING_SYSTEM else named) | {"groups": list(who.groups)}
    return {name: value for name, value in fields.items() if value}


def _header(run: Run, path: Path) -> dict[str, Any]:
    header: dict[str, Any] = {"format": FORMAT, "agent": run.agent}
    stored = run.settings if run.agent == "research" and isinstance(run.settings, dict) else {}
    if stored.get("paths"):
        filters = {name: value for name, value in (stored.get("filters") or {}).items() if value}
        header["documents"] = [_relative(path.parent, target) for target in stored["paths"]]
        header["options"] = {"words": stored["words"]} | ({"filters": filters} if filters else {})
    if incident := _incident(run):
        header["documents"] = [
            _relative(path.parent, it) for it in (incident["folder"], *incident["runbooks"])
        ]
        header["options"] = _times_of(incident)
    return header


def _times_of(incident: dict[str, Any]) -> dict[str, Any]:
    """Its window and zone, as the options of `sayso investigate` would give them."""
    start, alert, end = (incident["window"][name] for name in ("start", "alert", "end"))
    # A window may end at its alert, but the options refuse 0.
    before, after = (max(round(seconds / 60, 3), 0.001) for seconds in (alert - start, end - alert))
    return {"at": iso(alert), "zone": incident["zone"], "before": before, "after": after}


def _incident(run: Run) -> dict[str, Any]:
    stored = run.settings if run.agent == "investigator" and isinstance(run.settings, dict) else {}
    return dict(stored.get("incident", {}))


def _relative(folder: Path, target: str) -> str:
    """`target` relative to `folder`, to work in another checkout. A collection's name stays as it is."""
    if not Path(target).is_absolute() or Path(target).anchor != folder.resolve().anchor:
        return target
    relative = Path(os.path.relpath(target, folder.resolve())).as_posix()
    return relative if "/" in relative else f"./{relative}"


def _appended(path: Path, entry: str, run: Run) -> str:
    """The case file with `entry` appended as text, so that it keeps its comments and layout."""
    suite = read_suite(path)
    if (agent := suite.header.agent) != run.agent:
        raise SaysoError(f"{path} is for agent {agent!r}, and this run is of {run.agent!r}; use another file")
    if (ours := _incident(run)) and _times_of(ours) != _times_of(asdict(incident_in(suite))):
        raise SaysoError(f"{path} is for another window or zone than this run read; use another file")
    text = path.read_text("utf-8-sig")
    key, cases = YamlFile.read(path, FORMAT, text).node.value[-1]
    if key.value != "cases" or cases.flow_style:
        raise SaysoError(f"{path}: to be added to, it must end with `cases:` as a list of `- ` items")
    return f"{text.rstrip()}\n\n{textwrap.indent(entry, ' ' * cases.start_mark.column)}"


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=110)
