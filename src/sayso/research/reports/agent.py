"""`report` and its agent: one tool plans the sections, and another researches each as a child run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, TypedDict, Unpack

import msgspec

from sayso.core.budgets import Budget, BudgetLimits
from sayso.core.errors import ConflictError, NotFoundError, refuse_newer_format
from sayso.core.events import Event
from sayso.core.model import Model
from sayso.core.principal import Principal
from sayso.core.result import Run, start_event_of
from sayso.core.text import counted
from sayso.core.values import Json
from sayso.documents.filters import Filters
from sayso.progress import SILENT, Progress
from sayso.research.agent import LIMITS, Paths, Researcher, ResearchSettings, restore_researcher
from sayso.research.brief import DEFAULT_WORDS
from sayso.research.reports.assembly import ReportCheck, assembled
from sayso.research.reports.planner import ReportPlanner
from sayso.research.reports.plans.overview import plan_overview
from sayso.research.reports.plans.refreshing import still_standing
from sayso.research.reports.plans.topic import MOST_SECTIONS, plan_topic
from sayso.research.reports.report import NAME, Heading, Kind, Report, Request
from sayso.research.reports.requests import Questions, request_for
from sayso.research.reports.results import PLAN, RESEARCH, Plan, Research, as_json, research_in, research_of
from sayso.research.tools import tools_for
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs
from sayso.runtime.setup import AgentTool
from sayso.runtime.tools.context import Context
from sayso.runtime.tools.definition import Tool, ToolRegistry, tool
from sayso.verify import Verifier

SETTINGS_FORMAT = 1
_FILES_NAMED = 5
# A refresh's plan searches again for every section, and holds the earlier report.
_PLAN_SECONDS, _MAX_RESULT_CHARACTERS = 1800.0, 100_000_000


@dataclass(frozen=True)
class ReportSettings:
    """Stored with each run, so that another process can build its agent again."""

    format: int
    paths: tuple[str, ...]
    research: ResearchSettings
    request: Request

    @classmethod
    def of(cls, run: Run) -> "ReportSettings":
        if run.agent != NAME or not isinstance(run.settings, dict):
            raise NotFoundError(f"run {run.id} holds no report; `sayso runs` lists those of the agent {NAME}")
        refuse_newer_format(f"run {run.id}", run.settings.get("format", 0), SETTINGS_FORMAT)
        return msgspec.convert(run.settings, cls)


class Start(TypedDict, total=False):
    run_id: str | None
    principal: Principal | None
    on_event: Callable[[Event], None] | None


class Reporter:
    """The agent of one report. Its sections share the researcher's collection and models."""

    def __init__(self, researcher: Researcher, request: Request, limits: BudgetLimits | None = None) -> None:
        self._researcher, self._request = researcher, request
        stored = researcher.settings
        self._settings = msgspec.to_builtins(ReportSettings(SETTINGS_FORMAT, stored.paths, stored, request))
        # A questionnaire that lies among the documents would be the best match for each of its questions.
        ignores = request.questionnaire.holds if request.questionnaire else None
        self._tools = ToolRegistry(tools_for(researcher.collection, stored.filters, ignores=ignores))
        sections = len({heading.question for heading in request.headings}) or MOST_SECTIONS
        limits = limits or _with_each(LIMITS, lambda limit: (limit + 1) * (sections + 1))
        self.agent = Agent(
            ReportPlanner(researcher.llm, request),
            [self._plan_tool(), self._research_tool(_share(limits, sections))],
            name=NAME,
            limits=limits,
            config=replace(
                researcher.agent.config,
                system_prompt="",
                checks=[ReportCheck(request, Verifier(researcher.models))],
            ),
            output_type=Report,
            runs=researcher.agent.runs,
        )

    def run(self, **start: Unpack[Start]) -> Run:
        self._researcher.prepare()
        return self.agent.run(self._request.title, settings=self._settings, **start)

    def submit(self, *, run_id: str | None = None, principal: Principal | None = None) -> Run:
        """Queue the report. It is long, so it leaves the workers' kept slots to people who wait."""
        return self.agent.submit(
            self._request.title, run_id=run_id, principal=principal, settings=self._settings, background=True
        )

    def _plan_tool(self) -> Tool:
        @tool(
            name=PLAN,
            read_only=True,
            required=True,
            timeout=_PLAN_SECONDS,
            max_result_chars=_MAX_RESULT_CHARACTERS,
        )
        def plan(context: Context[Any]) -> Json:
            """Choose the report's sections."""
            earlier = self._earlier(context.principal)
            chosen = self._choose(context.principal, earlier)
            asked = {heading.question for heading in chosen.headings}
            again = {it.section.question: it for it in earlier if it.section.question in asked}.values()
            kept = filter(None, (still_standing(research, self._tools, context) for research in again))
            notes = (*self._unread(context.principal), *chosen.notes)
            return as_json(
                replace(chosen, run_id=context.run_id, notes=notes, earlier=earlier, kept=tuple(kept))
            )

        return plan

    def _choose(self, who: Principal, earlier: tuple[Research, ...]) -> Plan:
        researcher, request = self._researcher, self._request
        if request.kind is Kind.QUESTIONS:
            return Plan(headings=request.headings)
        if request.kind is Kind.OVERVIEW:
            return plan_overview(researcher.collection, who, researcher.settings.filters, researcher.models)
        if researcher.llm and earlier:  # An LLM would word its questions anew, and nothing would compare.
            return Plan(headings=tuple(Heading(it.section.title, it.section.question) for it in earlier))
        plan = plan_topic(request.title, researcher.collection, who, researcher.settings.filters)
        return plan if researcher.llm else replace(plan, passages=())

    def _unread(self, who: Principal) -> list[str]:
        coverage = self._researcher.collection.coverage(who, filters=self._researcher.settings.filters)
        unread = [skip for skip in (*coverage.skipped, *coverage.partly_read) if not skip.is_empty]
        notes = [f"Not read in full, {PurePath(path).name}: {why}" for path, why in unread[:_FILES_NAMED]]
        if more := len(unread) - len(notes):
            notes.append(f"Nor {counted(more, 'more file')}; `sayso index` lists them.")
        return [*notes, *coverage.notes]

    def _earlier(self, who: Principal) -> tuple[Research, ...]:
        if self._request.previous is None:
            return ()
        previous = self.agent.runs.get(self._request.previous, principal=who)
        done = research_in(previous.results)
        if ReportSettings.of(previous).research != self._researcher.settings:
            # Another model may answer otherwise, so no section is kept.
            done = {question: replace(research, evidence="") for question, research in done.items()}
        ended = (
            (shown, done[shown.question]) for shown in report_of(previous).sections if shown.question in done
        )
        return tuple(
            replace(it, section=replace(it.section, title=shown.title, yes_no=shown.yes_no))
            for shown, it in ended
        )

    def _research_tool(self, share: BudgetLimits) -> Tool:
        def research(request: str) -> Run:
            return self._researcher.ask(request)

        return AgentTool(
            research,
            name=RESEARCH,
            description="Research one section.",
            read_only=True,
            needs_approval=False,
            repeatable=True,
            max_result_chars=_MAX_RESULT_CHARACTERS,
            child=replace(self._researcher.agent.setup, tools=self._tools, limits=share),
            child_settings=msgspec.to_builtins(self._researcher.settings),
            value_of=research_of,
        )


def report(
    paths: Paths,
    *,
    topic: str | None = None,
    questions: Questions | None = None,
    limits: BudgetLimits | None = None,
    model: Model | str | None = None,
    judge: Model | str | None = None,
    words: int = DEFAULT_WORDS,
    filters: Filters | None = None,
    runs: Runs | None = None,
    **start: Unpack[Start],
) -> Run:
    """Report on questions, on a topic or, with neither, on what is there. `run.output` is the `Report`."""
    request, who = request_for(topic, questions), start.get("principal")
    tenant = who.tenant if who else None
    researcher = Researcher(
        paths, model=model, judge=judge, words=words, limits=limits, filters=filters, tenant=tenant, runs=runs
    )
    return Reporter(researcher, request, limits).run(**start)


def refresh_report(previous: Run, *, runs: Runs | None = None, **start: Unpack[Start]) -> Run:
    """Make a report again, as a new run whose sections say what has changed."""
    return refresher_of(previous, runs=runs).run(**start)


def refresher_of(previous: Run, progress: Progress = SILENT, runs: Runs | None = None) -> Reporter:
    request = request_to_refresh(previous)
    researcher = restore_researcher(previous, ReportSettings.of(previous).research, progress, runs)
    return Reporter(researcher, request, start_event_of(previous).limits)


def request_to_refresh(previous: Run) -> Request:
    request = ReportSettings.of(previous).request
    if not previous.status.is_final:
        raise ConflictError(f"run {previous.id} has not ended; resume it, and refresh it afterwards")
    return replace(request, previous=previous.id)


def agent_of(run: Run, progress: Progress = SILENT, runs: Runs | None = None) -> Agent:
    """The agent that started a report, built again from the run's stored settings."""
    stored = ReportSettings.of(run)
    researcher = restore_researcher(run, stored.research, progress, runs)
    researcher.prepare()
    return Reporter(researcher, stored.request, start_event_of(run).limits).agent


def report_of(run: Run) -> Report:
    """A run's report. Until it has one, the sections that have not ended are `queued`."""
    if isinstance(run.output, Report):
        return run.output
    if run.agent == NAME and run.output is not None:
        return msgspec.convert(run.output, Report)
    return assembled(ReportSettings.of(run).request, run.results)


def _share(limits: BudgetLimits, sections: int) -> BudgetLimits:
    """One section's part of the report's budget. One more share is left for the report itself."""
    share = _with_each(limits, lambda limit: limit / (sections + 1))
    # Starting a section is itself a call, and an attempt.
    calls, attempts = max(0, share.max_tool_calls - 1), max(0, share.max_tool_attempts - 1)
    return replace(share, max_tool_calls=calls, max_tool_attempts=attempts)


def _with_each(limits: BudgetLimits, change: Callable[[float], float]) -> BudgetLimits:
    changed: dict[str, Any] = {}
    for budget in Budget:
        if (limit := getattr(limits, f"max_{budget}")) is not None:
            is_whole = budget not in (Budget.COST, Budget.SECONDS)
            changed[f"max_{budget}"] = int(change(limit)) if is_whole else change(limit)
    return replace(limits, **changed)
