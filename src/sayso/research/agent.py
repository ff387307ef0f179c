"""`ask` and the research agent behind it: two read tools, a planner and the brief's check."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import TypeAlias

import msgspec

from sayso import languages, settings
from sayso.core.budgets import BudgetLimits
from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.core.events import Event
from sayso.core.model import Model
from sayso.core.principal import Principal
from sayso.core.result import Run, start_event_of
from sayso.documents.collection import Collection
from sayso.documents.filters import Filters
from sayso.models.llm.choice import LOCAL, choose_model, describe_model, restore_model
from sayso.models.local import LocalModels, ModelUnavailableError
from sayso.progress import SILENT, Progress
from sayso.research.brief import DEFAULT_WORDS, Brief
from sayso.research.check.brief import BriefCheck
from sayso.research.drafting.planner import Drafter
from sayso.research.drafting.prompts import instructions
from sayso.research.question import MAX_QUESTION_CHARACTERS, clean_question, with_earlier_questions
from sayso.research.quoting.planner import LocalPlanner
from sayso.research.quoting.rejection_feedback import Rejection
from sayso.research.tools import tools_for
from sayso.runtime.agent import Agent
from sayso.runtime.config import AgentConfig
from sayso.runtime.runs import Runs
from sayso.runtime.tools.definition import Tool

NAME = "research"
SETTINGS_FORMAT = 1
_RECENT_RUNS = 100
# Five searches, a read, a draft and its two revisions fit, with a retry to spare for each call.
# The other steps are room for an outage's retries, and a resume.
LIMITS = BudgetLimits(max_steps=14, max_tool_calls=6, max_tool_attempts=12)
# A model on a laptop's CPU may take minutes to read a dozen passages.
_MODEL_SECONDS = 300.0

Paths: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True)
class ResearchSettings:
    """Stored with each run, so that another process can build its agent again."""

    format: int
    paths: tuple[str, ...]
    words: int
    filters: Filters | None = None
    model: str | None = None
    """None for the local planner."""
    rejection: Rejection | None = None
    judge: str | None = None


class Researcher:
    """A collection and its agent, for any number of questions. The models stay loaded between them."""

    def __init__(
        self,
        paths: Paths | Collection,
        *,
        model: Model | str | None = None,
        judge: Model | str | None = None,
        words: int = DEFAULT_WORDS,
        limits: BudgetLimits | None = None,
        filters: Filters | None = None,
        tenant: str | None = None,
        models: LocalModels | None = None,
        progress: Progress = SILENT,
        runs: Runs | None = None,
        rejection: Rejection | None = None,
        auto_refresh: bool = False,
    ) -> None:
        """`ask` refreshes the index first. With `auto_refresh`, so does each tool call."""
        if type(words) is not int or words < 1:
            raise SaysoError(f"words is {words!r}; give a whole number, 1 or more")
        model, judge = choose_model(model, "model"), choose_model(judge, "judge")
        if judge and judge.price is None and limits and limits.max_cost is not None:
            raise SaysoError("max_cost is set, but the judge's price is unknown; give the judge a `price`")
        self.models = models or LocalModels(progress)
        if not isinstance(paths, Collection):
            tenant = tenant or settings.local_principal().tenant
            paths = Collection(paths, tenant=tenant, models=self.models, progress=progress)
        self.collection = paths
        planner = model if isinstance(model, LocalPlanner) else LocalPlanner(words, self.models, rejection)
        self.llm = llm = None if model is planner else model
        named, judged_by = (describe_model(each) if each else None for each in (llm, llm and judge))
        self.settings = ResearchSettings(
            SETTINGS_FORMAT, self.collection.targets, words, filters, named, rejection, judged_by
        )
        config = AgentConfig(
            system_prompt=instructions(words, rejection) if llm else "",
            checks=[BriefCheck(words, self.models, judge=judge)],
            output_from_checks=True,
            model_timeout=_MODEL_SECONDS,
        )
        self.agent = Agent(
            Drafter(llm, planner) if llm else planner,
            tools_for(self.collection, filters, auto_refresh=auto_refresh),
            name=NAME,
            limits=limits or LIMITS,
            config=config,
            output_type=Brief,
            runs=runs,
        )

    def ask(
        self,
        question: str,
        *,
        run_id: str | None = None,
        principal: Principal | None = None,
        conversation: str | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> Run:
        question = clean_question(question)
        self.prepare()
        return self.agent.run(
            question,
            run_id=run_id,
            principal=principal,
            conversation=conversation,
            settings=msgspec.to_builtins(self.settings),
            on_event=on_event,
        )

    def submit(
        self,
        question: str,
        *,
        run_id: str | None = None,
        principal: Principal | None = None,
        conversation: str | None = None,
    ) -> Run:
        """Queue the question for a worker, which refreshes the index and loads the models."""
        stored = msgspec.to_builtins(self.settings)
        return self.agent.submit(
            clean_question(question),
            run_id=run_id,
            principal=principal,
            conversation=conversation,
            settings=stored,
        )

    def prepare(self) -> None:
        """Refresh the index and load the models now, so that neither spends a run's budget."""
        if not self.collection.refresh("if_quick").passages:
            return
        english = self.collection.language == languages.ENGLISH
        wanted: list[Callable[[], object]] = [lambda: self.models.reranker(multilingual=not english)]
        if english:
            wanted.append(self.models.entailer if self.settings.model else self.models.careful_judge)
        with ThreadPoolExecutor() as pool:
            for loading in [pool.submit(load) for load in wanted]:
                with suppress(ModelUnavailableError):  # The brief notes any missing model.
                    loading.result()


def ask(
    question: str,
    paths: Paths,
    *,
    run_id: str | None = None,
    limits: BudgetLimits | None = None,
    model: Model | str | None = None,
    judge: Model | str | None = None,
    words: int = DEFAULT_WORDS,
    filters: Filters | None = None,
    principal: Principal | None = None,
    conversation: str | None = None,
    on_event: Callable[[Event], None] | None = None,
    runs: Runs | None = None,
) -> Run:
    """Answer a question from files, folders or named collections. `run.output` is the `Brief`."""
    question, tenant = clean_question(question), principal.tenant if principal else None
    researcher = Researcher(
        paths, model=model, judge=judge, words=words, limits=limits, filters=filters, tenant=tenant, runs=runs
    )
    return researcher.ask(
        question, run_id=run_id, principal=principal, conversation=conversation, on_event=on_event
    )


def research_agent(
    paths: Paths,
    *,
    model: Model | str | None = None,
    judge: Model | str | None = None,
    words: int = DEFAULT_WORDS,
    limits: BudgetLimits | None = None,
    filters: Filters | None = None,
    tenant: str | None = None,
) -> Agent:
    """The agent behind `ask`, which brings its index up to date now, and before each search."""
    researcher = Researcher(
        paths,
        model=model,
        judge=judge,
        words=words,
        limits=limits,
        filters=filters,
        tenant=tenant,
        auto_refresh=True,
    )
    researcher.prepare()
    return researcher.agent


def research_tools(paths: Paths, *, filters: Filters | None = None, tenant: str | None = None) -> list[Tool]:
    """`search_documents` and `read_document`, for an agent of your own."""
    return list(research_agent(paths, model=LOCAL, judge=LOCAL, filters=filters, tenant=tenant).tools)


def agent_of(run: Run, progress: Progress = SILENT, runs: Runs | None = None) -> Agent:
    """The agent that started a research run, built again from the run's stored settings."""
    researcher = restore_researcher(run, _stored_settings(run), progress, runs)
    researcher.prepare()
    return researcher.agent


def redraft(
    previous: Run,
    reason: str,
    *,
    run_id: str,
    runs: Runs | None = None,
    principal: Principal | None = None,
    progress: Progress = SILENT,
    submit: bool = False,
) -> Run:
    """A new run on the same question, whose planner knows why the last brief was rejected."""
    stored = _stored_settings(previous)
    before = stored.rejection.rejected if stored.rejection else ()
    rejection = Rejection(previous.id, (*before, previous.text), reason)
    researcher = restore_researcher(previous, replace(stored, rejection=rejection), progress, runs)
    # Not in the conversation, where the rejected run would become the turn before this one.
    earlier = tuple(asked for asked, _ in start_event_of(previous).earlier)
    question = with_earlier_questions(previous.input, earlier[-1:])[:MAX_QUESTION_CHARACTERS]
    start = researcher.submit if submit else researcher.ask
    return start(question, run_id=run_id, principal=principal)


def last_conversation() -> tuple[str, tuple[str, ...], Filters | None]:
    """The conversation id, paths and filters of this user's latest question."""
    me = settings.local_principal().name
    for run in Runs().recent(_RECENT_RUNS):
        started = start_event_of(run)
        if run.agent == NAME and run.settings and started.conversation and started.principal.name == me:
            stored = _stored_settings(run)
            return started.conversation, stored.paths, stored.filters
    raise SaysoError("there is no recent question to follow up; ask one without --continue")


def _stored_settings(run: Run) -> ResearchSettings:
    if not isinstance(run.settings, dict) or "format" not in run.settings:
        raise SaysoError(f"run {run.id} was not started by `ask`; resume it from the program that started it")
    refuse_newer_format(f"run {run.id}", run.settings["format"], SETTINGS_FORMAT)
    return msgspec.convert(run.settings, ResearchSettings)


def restore_researcher(
    run: Run, stored: ResearchSettings, progress: Progress, runs: Runs | None
) -> Researcher:
    return Researcher(
        stored.paths,
        model=restore_model(stored.model, run.id),
        judge=restore_model(stored.judge, run.id),
        words=stored.words,
        limits=start_event_of(run).limits,
        filters=stored.filters,
        tenant=start_event_of(run).principal.tenant,
        progress=progress,
        runs=runs,
        rejection=stored.rejection,
    )
