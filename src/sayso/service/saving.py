"""Saving a brief or a report: a publishing run that waits for approval, and a rejected brief's redraft.

Every run's id follows from the one before, so doing a step again after a crash repeats nothing.
"""

import hashlib
import os
from dataclasses import asdict, dataclass, replace
from enum import Enum, auto
from pathlib import Path

from sayso.core import events as e
from sayso.core.errors import NotFoundError
from sayso.core.model import Call
from sayso.core.principal import Principal
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.progress import SILENT, Progress
from sayso.research.agent import redraft
from sayso.research.brief import brief_in
from sayso.research.reports.files import require_suffix
from sayso.research.reports.report import NAME as REPORTING
from sayso.research.reports.report import Request
from sayso.research.saving import files
from sayso.research.saving.agent import NAME, TOOL, SaveSettings, agent_of, publisher
from sayso.research.saving.brief_file import brief_file_of
from sayso.research.saving.destinations import Destination
from sayso.runtime.runs import Runs

MAX_REDRAFTS = 2


class Mode(Enum):
    """What to do with a run that a save needs next."""

    RUN = auto()  # In this process, as a command does.
    QUEUE = auto()  # For a worker, as a server does.
    LOOK = auto()  # Nothing, unless it exists already.


@dataclass(frozen=True)
class Saving:
    """The latest draft, and the run that saves it."""

    research: Run
    publishing: Run
    note: str = ""
    """What happened after a rejection, for the user to read."""
    redraft: str | None = None
    """The id of the new draft's run, while its outcome is pending."""

    @property
    def can_redraft(self) -> bool:
        """A reason for rejecting a whole report names no one question to ask again."""
        return self.research.agent != REPORTING

    @property
    def decision(self) -> e.ApprovalDecided | None:
        return next((d for d in reversed(self.publishing.events) if isinstance(d, e.ApprovalDecided)), None)


def require_target(path: str, request: Request | None = None) -> None:
    """Refuse, before any work is done, a path that a brief or this report could not be saved to."""
    require_suffix(files.target_of(path).suffix.lower(), request)


def propose(
    runs: Runs,
    research: Run,
    path: str | os.PathLike[str],
    *,
    destination: Destination | None = None,
    who: Principal | None = None,
    run_id: str | None = None,
    mode: Mode = Mode.RUN,
) -> Saving:
    """Start the run that asks to save this brief. With a destination, `path` is a file's name there."""
    address = destination.address(str(path)) if destination else str(files.target_of(path))
    brief_file_of(research, Path(address).suffix)  # What cannot be saved is refused now, and leaves no run.
    who, settings = who or _requester(research), SaveSettings(destination=destination)
    return Saving(research, _start(runs, research, address, who, settings, mode, run_id))


def resume(runs: Runs, run_id: str, progress: Progress = SILENT) -> Saving:
    """Resume a publishing run here, after its decision: save the brief, or redraft it and propose that."""
    publishing = agent_of(runs.get(run_id), runs=runs).resume(run_id)
    return advance(runs, publishing, _requester(publishing), Mode.RUN, progress)


def latest(runs: Runs, run_id: str, viewer: Principal) -> Saving:
    """The current state of a save, after all of its redrafts. Nothing is started."""
    publishing, note = runs.get(run_id, principal=viewer), ""
    if publishing.agent != NAME or publishing.settings is None:
        raise NotFoundError(f"run {run_id} holds no save; give the id of a publishing run")
    # Whoever may see a save may read its brief, within their own access groups.
    reader = Principal(_requester(publishing).name, viewer.tenant, viewer.groups)
    while (saving := advance(runs, publishing, reader, Mode.LOOK)).publishing is not publishing:
        publishing, note = saving.publishing, saving.note
    return replace(saving, note=saving.note or note)


def advance(runs: Runs, publishing: Run, who: Principal, mode: Mode, progress: Progress = SILENT) -> Saving:
    """If the save was rejected, go on to a new draft and, once that has ended, to the run that saves it."""
    calls = [event.arguments for event in publishing.events if isinstance(event, e.ToolAuthorized)]
    arguments = calls[-1] if calls else _proposal(publishing)
    saving = Saving(_with_brief(runs.get(arguments["brief"], principal=who)), publishing)
    if not (publishing.status is RunStatus.REJECTED and saving.decision and saving.can_redraft):
        return saving
    settings = SaveSettings.of(publishing)
    settings = replace(settings, earlier=(*settings.earlier, saving.research.id))
    if len(settings.earlier) > MAX_REDRAFTS:
        return replace(saving, note=f"It was redrafted {MAX_REDRAFTS} times, which is the limit.")

    redraft_id = _derived_id("redraft", publishing.id)
    under_way = replace(saving, note="A new draft is being written.", redraft=redraft_id)
    new = None if mode is Mode.RUN else _find_run(runs, redraft_id, who)
    if new is None and mode is not Mode.LOOK:
        new = redraft(
            saving.research,
            saving.decision.reason,
            run_id=redraft_id,
            runs=runs,
            principal=who,
            progress=progress,
            submit=mode is Mode.QUEUE,
        )
    if new is None or not new.status.is_final:
        return under_way
    seen = [_sentences(runs.get(name, principal=who)) for name in settings.earlier]
    if new.status is not RunStatus.COMPLETED or _sentences(new) in seen:
        return replace(saving, note="There is no different draft to offer.")

    if mode is Mode.LOOK:
        proposal = _find_run(runs, _derived_id("save", new.id, arguments["path"]), who)
    else:
        proposal = _start(runs, new, arguments["path"], who, settings, mode)
    return Saving(_with_brief(new), proposal, "Here is a new draft.") if proposal else under_way


def _start(
    runs: Runs,
    research: Run,
    path: str,
    who: Principal,
    settings: SaveSettings,
    mode: Mode,
    run_id: str | None = None,
) -> Run:
    agent, call = publisher(runs, settings), Call(TOOL, {"path": path, "brief": research.id})
    start = agent.submit if mode is Mode.QUEUE else agent.run
    run_id = run_id or _derived_id("save", research.id, path)
    return start(call, run_id=run_id, principal=who, settings=asdict(settings))


def _find_run(runs: Runs, run_id: str, who: Principal) -> Run | None:
    try:
        return runs.get(run_id, principal=who)
    except NotFoundError:
        return None


def _sentences(run: Run) -> list[str]:
    return [sentence.text for sentence in _with_brief(run).output.sentences] if run.output else []


def _with_brief(run: Run) -> Run:
    return run if run.agent == REPORTING else replace(run, output=brief_in(run.output))


def _requester(run: Run) -> Principal:
    return start_event_of(run).principal


def _proposal(run: Run) -> dict[str, str]:
    proposal = start_event_of(run).proposal
    assert proposal and isinstance(proposal.arguments, dict)
    return proposal.arguments


def _derived_id(kind: str, *to: str) -> str:
    return f"{kind}-{hashlib.sha256(repr(to).encode()).hexdigest()[:12]}"
