"""Ask, then save: a research run, a publishing run, and a redraft for each rejection.

Every run's id follows from the one before, so doing a step again after a crash repeats nothing.
"""

import hashlib
import os
from dataclasses import dataclass, replace

import msgspec

from sayso.core import events as e
from sayso.core.model import Call
from sayso.core.principal import Principal
from sayso.core.progress import SILENT, Progress
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.publishing import files
from sayso.publishing.agent import TOOL, publishing_agent
from sayso.research.agent import redraft
from sayso.research.brief import Brief
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs
from sayso.workflows.manuscripts import manuscript_of

MAX_REDRAFTS = 2


@dataclass(frozen=True)
class Saving:
    """The latest draft, and the run that saves it."""

    research: Run
    publishing: Run
    note: str = ""
    """What came of a rejection."""

    @property
    def decision(self) -> e.ApprovalDecided | None:
        return next((d for d in reversed(self.publishing.events) if isinstance(d, e.ApprovalDecided)), None)


def publisher(runs: Runs) -> Agent:
    return publishing_agent(lambda run_id, who: manuscript_of(runs.get(run_id, principal=who)), runs)


def propose(runs: Runs, research: Run, path: str | os.PathLike[str], earlier: tuple[str, ...] = ()) -> Saving:
    """Start the run that asks to save this brief. `earlier` names the research runs that were rejected."""
    target = str(files.target_of(path))
    publishing = publisher(runs).run(
        Call(TOOL, {"path": target, "brief": research.id}),
        run_id=_linked("save", research.id, target),
        principal=_requester(research),
        settings={"earlier": earlier},
    )
    return Saving(research, publishing)


def carry_on(runs: Runs, run_id: str, progress: Progress = SILENT) -> Saving:
    """Act on whatever has been decided about a publishing run."""
    publishing = publisher(runs).resume(run_id)
    calls = [event.arguments for event in publishing.events if isinstance(event, e.ToolAuthorized)]
    arguments = calls[-1] if calls else _proposal(publishing)
    saving = Saving(_research(runs, arguments["brief"], _requester(publishing)), publishing)
    if publishing.status is RunStatus.REJECTED and saving.decision:
        return _redraft(runs, saving, arguments["path"], saving.decision.reason, progress)
    return saving


def _redraft(runs: Runs, saving: Saving, path: str, reason: str, progress: Progress) -> Saving:
    rejected, requester = saving.research, _requester(saving.research)
    earlier = (*saving.publishing.settings["earlier"], rejected.id)
    if len(earlier) > MAX_REDRAFTS:
        return Saving(
            rejected, saving.publishing, f"It was redrafted {MAX_REDRAFTS} times, which is the limit."
        )
    run_id = _linked("redraft", saving.publishing.id)
    draft = redraft(rejected, reason, run_id=run_id, runs=runs, principal=requester, progress=progress)
    seen = [_sentences(_research(runs, name, requester)) for name in earlier]
    if draft.status is not RunStatus.COMPLETED or _sentences(draft) in seen:
        return Saving(rejected, saving.publishing, "There is no different draft to offer.")
    return Saving(draft, propose(runs, draft, path, earlier).publishing, "Here is a new draft.")


def _sentences(run: Run) -> list[str]:
    return [sentence.text for sentence in run.output.sentences] if run.output else []


def _research(runs: Runs, run_id: str, requester: Principal) -> Run:
    run = runs.get(run_id, principal=requester)
    return replace(run, output=run.output and msgspec.convert(run.output, Brief))


def _started(run: Run) -> e.RunStarted:
    return next(event for event in run.events if isinstance(event, e.RunStarted))


def _requester(run: Run) -> Principal:
    return _started(run).principal


def _proposal(run: Run) -> dict[str, str]:
    proposal = _started(run).proposal
    assert proposal and isinstance(proposal.arguments, dict)
    return proposal.arguments


def _linked(kind: str, *to: str) -> str:
    return f"{kind}-{hashlib.sha256(repr(to).encode()).hexdigest()[:12]}"
