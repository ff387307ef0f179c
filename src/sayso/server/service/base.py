"""What every part of the service shares: its stores, and finding a run for a caller."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import ASKER, Principal
from sayso.core.result import Run
from sayso.progress import SILENT, Progress
from sayso.research.path_aliases import Aliases, roots_of
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs
from sayso.runtime.stored.views import View
from sayso.server.collections import Library, ServedDocuments
from sayso.server.config import Config, of_tenant
from sayso.server.gates import open_gates
from sayso.server.incidents import Incidents
from sayso.server.roles import require
from sayso.server.sanitised_runs import outline, sanitised
from sayso.service.agents import BUILT_IN, Agents
from sayso.store.identities import Identities
from sayso.store.records import Record

_T = TypeVar("_T")


@dataclass(frozen=True)
class Named:
    name: str
    title: str


@dataclass(frozen=True)
class Offer:
    """What a caller may name."""

    collections: list[Named]
    destinations: list[str]
    sources: list[str]
    agents: list[str]


@dataclass(frozen=True)
class Page(Generic[_T]):
    items: list[_T]
    next: str | None
    """The cursor of the following page."""

    @classmethod
    def of(cls, found: Iterable[_T], limit: int, cursor: Callable[[_T], str]) -> "Page[_T]":
        items = list(islice(found, limit + 1))
        return cls(items[:limit], cursor(items[limit - 1]) if items[limit:] else None)


class Base:
    def __init__(
        self, config: Config, own: Iterable[Agent] = (), runs: Runs | None = None, progress: Progress = SILENT
    ) -> None:
        self.config, self.runs = config, runs or Runs()
        self.host = self.runs.host
        self.store = self.host.store
        self.identities = Identities(self.store.db)
        self.agents = Agents(self.runs, own, progress)
        self.library = Library(config, self.runs, progress)
        self._incidents = Incidents(config, self.runs)
        self.gates = open_gates(config.gates, self.runs)
        for name in BUILT_IN.keys() & self.agents.names:
            raise SaysoError(f"{name!r} is a built-in agent's name; rename yours with Agent(name=...)")

    def offer(self, who: Principal) -> Offer:
        return Offer(
            [Named(entry.name, entry.title) for entry in self.library.served(who.tenant).values()],
            list(of_tenant(self.config.destinations, who.tenant)),
            list(of_tenant(self.config.sources, who.tenant)),
            self.agents.names,
        )

    def explain(self, error: Exception | str) -> str:
        """An error's message, with no path of this machine in it."""
        roots = [*self.library.roots, *(one.folder for one in self.config.destinations.values())]
        for (tenant, _), source in self.config.sources.items():
            roots += [*filter(None, [source.data]), *roots_of(tenant, source.runbooks)]
        return Aliases(roots).within(str(error))

    def documents(self, who: Principal, collection: str | None) -> ServedDocuments:
        """The collection of that name, to search, read and check against."""
        return self.library.open(require(who, ASKER).tenant, collection)

    def run(self, who: Principal, run_id: str) -> Run:
        return sanitised(self.runs.get(run_id, principal=who))

    def outline(self, who: Principal, run_id: str) -> Run:
        return outline(self.runs.get(run_id, principal=who))

    def _go_on(self, who: Principal, run: Run) -> Run:
        """Hand the run to the workers, if a command or a program started it and its agent is here."""
        needs_a_worker = not (run.status.is_final or self.host.root_of(run.id, who).record.lane)
        if needs_a_worker and self._has_agent_of(run):
            self.runs.enqueue(run.id, principal=who)
        return self.outline(who, run.id)

    def _has_agent_of(self, run: Run) -> bool:
        return run.agent in self.agents.names or (run.agent in BUILT_IN and run.settings is not None)

    def _run_of_agent(self, agent: str, who: Principal, run_id: str) -> Run:
        if (run := self.runs.get(run_id, principal=who)).agent != agent:
            raise NotFoundError(f"run {run.id} is not one of the agent {agent}; look for it among the runs")
        return run

    def _whole_run_of_agent(self, agent: str, who: Principal, run_id: str) -> Run:
        if (run := self._run_of_agent(agent, who, run_id)).settings is None:
            raise NotFoundError(f"the text of run {run.id} was erased; only its timeline is left")
        return run

    def _cursor(self, who: Principal, run_id: str | None) -> Record | None:
        """A child run stands at its own place, since a list of decisions holds children too."""
        return View.find(self.store, run_id, who).record if run_id else None
