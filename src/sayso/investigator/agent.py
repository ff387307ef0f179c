"""`Investigator`: build the agent for an incident, run it, and get the report from its run."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import msgspec

from sayso.core.budgets import BudgetLimits
from sayso.core.errors import NotFoundError, SaysoError, refuse_newer_format
from sayso.core.events import Event
from sayso.core.model import Call, Model
from sayso.core.principal import Principal
from sayso.core.result import Run, start_event_of
from sayso.core.retries import MODEL_RETRY, RetryPolicy
from sayso.core.values import Json
from sayso.investigator.check import ReportCheck
from sayso.investigator.findings import Findings
from sayso.investigator.incident import Incident
from sayso.investigator.llm_planner import INSTRUCTIONS, CompactingModel
from sayso.investigator.planner import StatisticalPlanner
from sayso.investigator.report.data import Report, compose
from sayso.investigator.report.text import window_text
from sayso.investigator.switched_off import WithoutToolsOff, tools_off
from sayso.investigator.tools import RUNBOOKS, tools_for
from sayso.models.llm.choice import choose_model, describe_model, restore_model
from sayso.progress import SILENT, Progress
from sayso.runtime.agent import Agent
from sayso.runtime.config import AgentConfig
from sayso.runtime.runs import Runs
from sayso.runtime.tools.context import Context
from sayso.store.db.database import DatabaseError

if TYPE_CHECKING:
    from sayso.documents.collection import Collection

NAME = "investigator"
SETTINGS_FORMAT = 2
# Six sources, three runbooks and three further reads fit, each with a retry, and so do two revisions
# and the failed attempts at a model.
LIMITS = BudgetLimits(max_steps=18, max_tool_calls=12, max_tool_attempts=24)
# A server that has used up its deadline once is not waited for again.
_RETRY = RetryPolicy(max_total_seconds=20)
_MODEL_SECONDS = 300.0
_SUBMIT_SECONDS = 10.0  # From reading an alert to storing its run.
_PREPARE_SECONDS = 600.0  # The same, if runbooks are indexed and models fetched in between.


@dataclass(frozen=True)
class _Settings:
    """Stored with each run, so that another process can build its agent and its report again."""

    format: int
    incident: Incident
    tools: tuple[str, ...]
    model: str | None = None
    """None for the statistical planner."""
    follows: str | None = None

    def as_json(self) -> Json:
        """Leaves out the empty fields that older runs lack, as a run id must match its settings."""
        stored = msgspec.to_builtins(self)
        stored["incident"]["alert"].pop("is_relative", None)
        if self.incident.source is None:
            stored["incident"].pop("source", None)
        if self.incident.from_alert is None:
            stored["incident"].pop("from_alert", None)
            stored["format"] = 1
        return stored


class Investigator:
    """One incident and its agent."""

    def __init__(
        self,
        incident: Incident,
        *,
        model: Model | str | None = None,
        limits: BudgetLimits | None = None,
        progress: Progress = SILENT,
        runs: Runs | None = None,
        prepared: bool = True,
        typed: bool = False,
    ) -> None:
        """Pass `prepared=False` if it will only `submit`: the worker then indexes the runbooks.

        `typed` means that a person just named the sources, so missing runbooks are an error.
        Otherwise nobody is there to correct it, and the report names them.
        """
        llm, runs = choose_model(model, "model"), runs or Runs()
        runbooks, missing = _runbooks(incident, progress, prepared, typed)
        incident = replace(incident, runbooks=(*runbooks.targets, *missing)) if runbooks else incident
        tools = tools_for(incident, runs, runbooks, typed)
        names = tuple(each.name for each in tools)
        self._settings = _Settings(SETTINGS_FORMAT, incident, names, describe_model(llm) if llm else None)
        off = partial(tools_off, runs, incident.tenant)
        config = AgentConfig(
            system_prompt=INSTRUCTIONS if llm else "",
            checks=[ReportCheck(_note_missing(incident, missing), names, off)],
            output_from_checks=True,
            authorize=self._in_tenant,
            retry=_RETRY,
            model_retry=MODEL_RETRY,
            model_timeout=_MODEL_SECONDS,
        )
        planner = CompactingModel(llm) if llm else StatisticalPlanner(incident.alert)
        self.agent = Agent(
            WithoutToolsOff(planner, off),
            tools,
            name=NAME,
            limits=limits or LIMITS,
            config=config,
            output_type=Report,
            runs=runs,
        )

    def investigate(
        self,
        *,
        run_id: str | None = None,
        principal: Principal | None = None,
        follows: str | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> Run:
        return self.agent.run(
            _request(self._settings.incident),
            run_id=run_id,
            principal=principal,
            settings=replace(self._settings, follows=follows).as_json(),
            on_event=on_event,
        )

    def submit(
        self, incident: Incident, *, run_id: str | None = None, principal: Principal, background: bool = False
    ) -> Run:
        """Queue this or another incident on the same sources. Its worker builds the agent for it."""
        incident = replace(incident, runbooks=self._settings.incident.runbooks)
        settings = replace(self._settings, incident=incident).as_json()
        return self.agent.submit(
            _request(incident), run_id=run_id, principal=principal, settings=settings, background=background
        )

    def _in_tenant(self, call: Call, context: Context[Any]) -> bool | str:
        return context.tenant == self._settings.incident.tenant or "this incident is another tenant's"


def report_of(run: Run) -> Report:
    """The report of a run, finished or not. Its status and stop reason are always the run's own."""
    stored = _stored_settings(run)
    if run.output is None:
        findings = Findings(stored.incident.alert, run.results)
        searched = RUNBOOKS in (*stored.tools, *(result.call.tool for result in run.results))
        incident = _note_missing(stored.incident, () if searched else stored.incident.runbooks)
        report = compose(incident, stored.tools, findings, run.status, run.stop_reason)
    else:
        report = run.output if isinstance(run.output, Report) else msgspec.convert(run.output, Report)
    follows = [f"this run follows {stored.follows}, with a new allowance"] * bool(stored.follows)
    return replace(report, status=run.status, stop_reason=run.stop_reason, notes=(*follows, *report.notes))


def agent_of(run: Run, progress: Progress = SILENT, runs: Runs | None = None) -> Agent:
    """The agent that started an investigation, built again from the run's stored settings."""
    stored = _stored_settings(run)
    model = restore_model(stored.model, run.id)
    return Investigator(
        stored.incident, model=model, limits=limits_of(run), progress=progress, runs=runs
    ).agent


def follow_up(
    previous: Run,
    limits: BudgetLimits,
    *,
    model: Model | str | None = None,
    progress: Progress = SILENT,
    runs: Runs | None = None,
) -> Investigator:
    """An investigator for a new run on the same incident. The old run and its spending are unchanged."""
    stored = _stored_settings(previous)
    if not previous.status.is_final:
        raise SaysoError(f"run {previous.id} has not ended; go on with it: sayso resume {previous.id}")
    model = model or restore_model(stored.model, previous.id)
    return Investigator(stored.incident, model=model, limits=limits, progress=progress, runs=runs)


def with_original_times(
    incident: Incident, run_id: str | None, runs: Runs | None = None, principal: Principal | None = None
) -> Incident:
    """Reuse the stored run's times for a repeated request, since "now" and "5 minutes ago" move on."""
    if not run_id:
        return incident
    try:
        run = (runs or Runs()).get(run_id, principal=principal)
    except NotFoundError:
        return incident
    stored = _stored_settings(run).incident
    first, window = stored.window, incident.window
    incident = replace(incident, source=stored.source and incident.source)  # Older runs name none.
    incident = replace(incident, from_alert=None) if stored.from_alert is None else incident
    started = run.events[0].at
    moves = (now - then for now, then in zip(astuple(window), astuple(first), strict=True))
    kept_pace = all(abs(move - (time.time() - started)) <= _SUBMIT_SECONDS for move in moves)
    if incident.alert.is_relative and kept_pace:
        return replace(incident, alert=replace(incident.alert, began=first.alert), window=first)
    was_cut_by_the_clock = started - first.end <= _PREPARE_SECONDS
    end = min(first.end, window.end) if was_cut_by_the_clock else window.end
    return replace(incident, window=replace(window, end=end))


def limits_of(run: Run) -> BudgetLimits:
    return start_event_of(run).limits


def _request(incident: Incident) -> str:
    return f"{incident.alert.title}\nWindow: {window_text(incident.window)}"


def _stored_settings(run: Run) -> _Settings:
    if run.agent != NAME or not isinstance(run.settings, dict) or "format" not in run.settings:
        raise SaysoError(f"run {run.id} holds no investigation; see it with: sayso show {run.id}")
    refuse_newer_format(f"run {run.id}", run.settings["format"], SETTINGS_FORMAT)
    return msgspec.convert(run.settings, _Settings)


def _runbooks(
    incident: Incident, progress: Progress, prepared: bool, typed: bool
) -> tuple["Collection | None", list[str]]:
    """The collection of readable runbooks, and the names of the missing ones."""
    if not incident.runbooks:
        return None, []
    found = [target for target in incident.runbooks if typed or runbooks_exist(incident.tenant, target)]
    try:
        collection = _open_runbooks(found, incident.tenant, progress, prepared) if found else None
    except SaysoError as error:
        if typed or isinstance(error, DatabaseError):
            raise
        return None, list(incident.runbooks)
    return collection, [target for target in incident.runbooks if target not in found]


def runbooks_exist(tenant: str, runbooks: str) -> bool:
    from sayso.documents.catalog import Catalog

    try:
        Catalog(tenant).resolve([runbooks])
    except SaysoError as error:
        if isinstance(error, DatabaseError):
            raise
        return False
    return True


def _open_runbooks(targets: list[str], tenant: str, progress: Progress, prepared: bool) -> "Collection":
    """Index the runbooks and load the reranker now, so that neither spends a run's budget."""
    from sayso.documents.collection import Collection
    from sayso.models.local import LocalModels, ModelUnavailableError

    models = LocalModels(progress)
    collection = Collection(targets, tenant=tenant, models=models, progress=progress)
    if prepared and collection.refresh("if_quick").passages:
        with suppress(ModelUnavailableError):  # Then only a runbook that names the service fits.
            models.reranker(multilingual=collection.language != "en")
    return collection


def _note_missing(incident: Incident, missing: Sequence[str]) -> Incident:
    notes = [f"the runbooks in {PurePath(name).name} are missing or unreadable" for name in missing]
    return replace(incident, alert=replace(incident.alert, notes=(*incident.alert.notes, *notes)))
