"""An agent: a model, the tools that it may propose, and the limits that hold whatever it says."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack, cast

from sayso.core import events as e
from sayso.core.budgets import BudgetLimits
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.model import Call, Model
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.core.text import storable
from sayso.core.values import Json, canonical
from sayso.runtime import compensation, conversations
from sayso.runtime.config import AgentConfig
from sayso.runtime.journal import Journal, Listener
from sayso.runtime.output import OutputType
from sayso.runtime.runs import Runs, listener_for
from sayso.runtime.setup import Setup
from sayso.runtime.sync import wait_for
from sayso.runtime.tools import Tool, ToolRegistry, tool
from sayso.runtime.values import jsonable
from sayso.runtime.views import View, checked_id

_RUN_ID = re.compile(r"[^\s#]{1,200}")


class _Caller(TypedDict, total=False):
    principal: Principal | None
    deps: Any
    on_event: Listener | None


class _Start(_Caller, total=False):
    run_id: str | None
    conversation: str | None
    settings: Json


def _refuse_unknown(options: Mapping[str, object], known: type) -> None:
    """A misspelt `principal` must not fall back to the operating-system user."""
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(f"there is no option {name!r}; the options are: {', '.join(known.__annotations__)}")


class Agent:
    """Holds no state of any run, so one agent serves any number of runs, threads and tenants."""

    def __init__(
        self,
        model: Model | None,
        tools: Iterable[Tool] = (),
        *,
        name: str = "agent",
        limits: BudgetLimits | None = None,
        config: AgentConfig | None = None,
        output_type: Any = None,
        deps: Any = None,
        runs: Runs | None = None,
    ) -> None:
        if not isinstance(model, Model | None):
            raise SaysoError(
                f'{model!r} is not a model; use sayso.llm("provider:name"), or subclass sayso.Model'
            )
        for given, kind in ((limits, BudgetLimits), (config, AgentConfig), (runs, Runs)):
            if not (given is None or isinstance(given, kind)):
                raise SaysoError(f"{given!r} is not a {kind.__name__}; pass {kind.__name__}(...)")
        if not (name and name.isprintable()):
            raise SaysoError(f"{name!r} cannot name an agent; give some printable text")
        output = None if output_type is None else OutputType(output_type)
        self._setup = Setup(
            name, model, ToolRegistry(tools), limits or BudgetLimits(), config or AgentConfig(), output, deps
        )
        self.runs = runs or Runs()

    @property
    def name(self) -> str:
        return self._setup.name

    @property
    def model(self) -> Model | None:
        return self._setup.model

    @property
    def tools(self) -> ToolRegistry:
        return self._setup.tools

    @property
    def limits(self) -> BudgetLimits:
        return self._setup.limits

    @property
    def config(self) -> AgentConfig:
        return self._setup.config

    def run(self, input: str | Call, **options: Unpack[_Start]) -> Run:
        """Run until the end or a pause. A known `run_id` returns or continues that run.

        Given a `Call`, the run passes just that call through the gate, and asks no model.
        """
        return wait_for(self.arun(input, **options))

    def resume(self, run_id: str, **options: Unpack[_Caller]) -> Run:
        """Go on with a stored run. If another caller is at it, return it as `running`."""
        return wait_for(self.aresume(run_id, **options))

    def cancel(self, run_id: str, reason: str = "", *, principal: Principal | None = None) -> Run:
        return wait_for(self.acancel(run_id, reason, principal=principal))

    def compensate(self, run_id: str, **options: Unpack[_Caller]) -> list[Run]:
        """Propose undoing a run's writes, the last first. Each is a run that waits for approval."""
        _refuse_unknown(options, _Caller)
        view = View.find(self.runs._store, run_id, self.runs._who(options.get("principal")))
        plan = compensation.plan(self._setup, view)
        start = cast(_Start, options)
        return [wait_for(self._start(call, start | {"run_id": name}, undoes=run_id)) for name, call in plan]

    async def arun(self, input: str | Call, **options: Unpack[_Start]) -> Run:
        return await self._start(input, options)

    async def aresume(self, run_id: str, **options: Unpack[_Caller]) -> Run:
        _refuse_unknown(options, _Caller)
        viewer = self.runs._who(options.get("principal"))
        view = View.find(self.runs._store, run_id, viewer).root
        if view.started.agent != self.name:
            raise SaysoError(f"run {run_id} belongs to agent {view.started.agent!r}; resume it with that one")
        setup = self._setup_for(view.started, options)
        return self._typed(await self.runs._resume(view.record, setup, viewer, options.get("on_event")))

    async def acancel(self, run_id: str, reason: str = "", *, principal: Principal | None = None) -> Run:
        return self._typed(await self.runs._cancel(run_id, reason, principal, self._setup))

    async def stream(self, input: str | Call, **options: Unpack[_Start]) -> AsyncIterator[e.Event]:
        """A run's events as they happen. Closing the stream early interrupts the run."""
        events: asyncio.Queue[e.Event | None] = asyncio.Queue()
        task = asyncio.ensure_future(self._start(input, {**options, "on_event": events.put_nowait}))
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            live = False
            while event := await events.get():
                live = True
                yield event
            run = await task
            for stored in () if live else run.events:  # It had ended, or another caller holds it.
                yield stored
        finally:
            task.cancel()
            await asyncio.wait([task])

    def as_tool(self, description: str, *, name: str | None = None) -> Tool:
        """This agent as another's tool. It spends that agent's budget, under that agent's rules."""

        def delegate(request: str) -> Run:
            return self.run(request)

        reads = all(item.read_only for item in self.tools)
        made = tool(
            delegate, name=name or self.name, description=description, read_only=reads, needs_approval=False
        )
        return replace(made, _child=self._setup)

    async def _start(self, input: str | Call, options: _Start, undoes: str | None = None) -> Run:
        _refuse_unknown(options, _Start)
        runs, on_event = self.runs, options.get("on_event")
        who = runs._who(options.get("principal"))
        opening = self._opening(input, who, options, undoes)
        setup = self._setup_for(opening, options)
        if journal := Journal.start(runs._store, runs._clock, opening, listener_for(who, on_event)):
            return self._typed(await runs._advance(journal, setup, who, on_event))
        if not undoes:  # Whoever asks to undo a write means the one run that does.
            self._require_same_request(opening)
        return await self.aresume(opening.run_id, principal=who, deps=options.get("deps"), on_event=on_event)

    def _opening(
        self, input: str | Call, who: Principal, options: _Start, undoes: str | None
    ) -> e.RunStarted:
        run_id, conversation = options.get("run_id"), options.get("conversation")
        run_id = f"run-{secrets.token_hex(6)}" if run_id is None else run_id
        if not (isinstance(run_id, str) and _RUN_ID.fullmatch(run_id) and run_id.isprintable()):
            raise SaysoError(f"{run_id!r} cannot be a run's id; give 1 to 200 characters, with no space or #")
        proposal = Call(storable(input.tool), jsonable(input.arguments)) if isinstance(input, Call) else None
        if proposal is None and not (isinstance(input, str) and input.strip()):
            raise SaysoError(f"the input is {input!r}; give the request as text")
        if proposal is None and self.model is None:
            raise SaysoError(
                f"agent {self.name!r} has no model to read a request; give it one, or run a Call"
            )
        conversation = None if conversation is None else checked_id(conversation)
        return self._setup.opening(
            run_id,
            storable(str(input)),
            who,
            proposal=proposal,
            undoes=undoes,
            conversation=conversation,
            earlier=conversations.turns(self.runs._store, who, conversation) if conversation else (),
            settings=jsonable(options.get("settings")),
        )

    def _require_same_request(self, opening: e.RunStarted) -> None:
        def request(started: e.RunStarted) -> str:
            proposed = started.proposal and started.proposal.arguments
            return canonical(
                [started.principal.name, started.input, proposed, started.conversation, started.settings]
            )

        try:
            stored = View.find(self.runs._store, opening.run_id, opening.principal).started
        except NotFoundError:
            stored = None
        if stored is None or request(stored) != request(opening):
            raise SaysoError(f"run id {opening.run_id} is taken by another request; choose a new id")

    def _setup_for(self, started: e.RunStarted, options: _Caller) -> Setup:
        setup = compensation.setup_for(self._setup) if started.undoes else self._setup
        if not started.proposal:
            setup.require_prices(started.limits)
        return setup if options.get("deps") is None else replace(setup, deps=options["deps"])

    def _typed(self, run: Run) -> Run:
        answered = any(isinstance(event, e.AnswerAccepted) for event in run.events[-3:])
        output = self._setup.output
        return (
            replace(run, output=output.typed(run.output))
            if output and answered and run.output is not None
            else run
        )
