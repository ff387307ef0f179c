"""The publishing agent and its `save_brief` tool, which takes a checked brief's run id and never text."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from sayso.core.approvals import ApprovalPolicy, Effect
from sayso.core.budgets import BudgetLimits
from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.core.failures import FailureClass, ToolError
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.documents import access
from sayso.documents.admin.inventory import current_version
from sayso.documents.catalog import Catalog
from sayso.documents.sources.versions import has_version
from sayso.progress import SILENT, Progress
from sayso.research.saving import files
from sayso.research.saving.brief_file import BriefFile, brief_file_of
from sayso.research.saving.destinations import Destination
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs
from sayso.runtime.tools.context import Context
from sayso.runtime.tools.definition import Applied, tool

NAME = "publishing"
TOOL = "save_brief"
SETTINGS_FORMAT = 2
# A save in the first format is of Markdown whatever the file's name, and that is what its approver read.
_ALWAYS_MARKDOWN = 1

_LIMITS = BudgetLimits(max_steps=0, max_tool_calls=1, max_tool_attempts=5)
_POLICY = ApprovalPolicy(reason="a brief is written to a file only after a person has read it")


@dataclass(frozen=True)
class SaveSettings:
    """Stored with each run, so that another process can build its agent again."""

    format: int = SETTINGS_FORMAT
    earlier: tuple[str, ...] = ()
    """The research runs whose briefs were rejected."""
    destination: Destination | None = None

    @classmethod
    def of(cls, run: Run) -> "SaveSettings":
        stored = {"format": _ALWAYS_MARKDOWN} | (run.settings or {})
        refuse_newer_format(f"run {run.id}", stored["format"], SETTINGS_FORMAT)
        return msgspec.convert(stored, cls)


def agent_of(run: Run, progress: Progress = SILENT, runs: Runs | None = None) -> Agent:
    """The agent that started a publishing run, built again from the run's stored settings."""
    return publisher(runs or Runs(), SaveSettings.of(run))


def publisher(runs: Runs, settings: SaveSettings | None = None) -> Agent:
    """With a destination, `path` is an address there, and no preview or error shows a real path."""
    settings = settings or SaveSettings()
    destination, by_suffix = settings.destination, settings.format != _ALWAYS_MARKDOWN
    locate = destination.file if destination else Path
    explain = destination.without_folder if destination else str
    policy = _POLICY
    if destination:
        policy = replace(
            policy, roles=destination.roles, other_than_requester=destination.other_than_requester
        )

    def brief_file_for(run_id: str, path: str, who: Principal) -> BriefFile:
        suffix = Path(path).suffix if by_suffix else ""
        return brief_file_of(runs.get(run_id, principal=who), suffix, served=destination is not None)

    def still_valid(run_id: str, path: str, who: Principal) -> BriefFile:
        try:
            brief_file = brief_file_for(run_id, path, who)
            _require_as_cited(brief_file, who)
        except SaysoError as error:
            raise ToolError(str(error), FailureClass.UNVERIFIED) from error
        return brief_file

    def describe(path: str, brief: str, context: Context[None]) -> Effect:
        try:
            target = _require_real_path(locate(path))
            before = files.content_of(target)
            if destination and before is not None:
                destination.require_replaceable(path)
        except (SaysoError, OSError) as error:
            raise ToolError(explain(str(error)), FailureClass.DENIED) from error
        brief_file = still_valid(brief, path, context.principal)
        return Effect(
            summary=f"{'Create' if before is None else 'Replace'} {target.name} with {brief_file.described}.",
            resource=path,
            version=files.version_of(before),
            reversible=before is None,
            discloses="quotes from the sources below, to whoever can read the file",
            details="\n\n".join(
                filter(None, [brief_file.text.rstrip(), brief_file.review, _diff(before, brief_file)])
            ),
        )

    def reconcile(path: str, brief: str, context: Context[None]) -> Applied | None:
        content = brief_file_for(brief, path, context.principal).content
        return Applied(_receipt(path)) if files.content_of(locate(path)) == content else None

    @tool(approval=policy, describe=describe, reconcile=reconcile, deduplicates=True)
    def save_brief(path: str, brief: str, context: Context[None]) -> str:
        """Save the checked brief of the research run `brief` as the file `path`."""
        assert context.approved
        content = still_valid(brief, path, context.principal).content
        try:
            files.replace(locate(path), content, context.approved.version, context.idempotency_key)
        except (SaysoError, OSError) as error:  # The move is the last step, so nothing was written.
            raise ToolError(explain(f"{path} was not saved: {error}"), FailureClass.UNAVAILABLE) from error
        return _receipt(path)

    return Agent(None, [save_brief], name=NAME, limits=_LIMITS, runs=runs)


def _require_real_path(path: Path) -> Path:
    """The approved path must be the real one, or a link could lead the write elsewhere."""
    if (target := files.target_of(path)) != path:
        raise SaysoError(f"{path} leads to {target}; save under that name instead")
    return target


def _require_as_cited(brief_file: BriefFile, principal: Principal) -> None:
    """Raise unless each cited file is still readable and has the same bytes. A touch is no change."""
    catalog = Catalog(principal.tenant)
    layout = catalog.layout(brief_file.collection)
    for path, version in brief_file.sources.items():
        name = Path(path).name
        if not access.admits(layout.audience(path), principal.groups):
            raise SaysoError(f"{principal.name} may no longer read {name}, which the brief cites; ask again")
        if not (has_version(path, version) or (now := current_version(catalog, path)) == version):
            change = "changed" if now else "was removed or became unreadable"
            raise SaysoError(f"{name} {change} after the brief cited it; ask again")


def _diff(before: bytes | None, brief_file: BriefFile) -> str:
    if before is None:
        return ""
    if b"\0" in brief_file.content:
        return f"The file now, all of which is lost:\n{before.decode(errors='replace')}"
    old, new = (each.decode(errors="replace").splitlines() for each in (before, brief_file.content))
    return "\n".join(difflib.unified_diff(old, new, "the file now", "the brief", lineterm=""))


def _receipt(path: str) -> str:
    return f"Saved {path}"
