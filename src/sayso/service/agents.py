"""Finds the agent that can resume a stored run. A name from the store is never imported as code."""

from collections.abc import Iterable
from copy import copy
from importlib import import_module

from sayso.core.errors import SaysoError
from sayso.core.result import Run
from sayso.progress import SILENT, Progress
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs

# Agent name -> the module whose `agent_of` builds it again from a run's stored settings.
BUILT_IN = {
    "research": "sayso.research.agent",
    "reporting": "sayso.research.reports.agent",
    "publishing": "sayso.research.saving.agent",
    "investigator": "sayso.investigator.agent",
}


class Agents:
    """A user's own agents, and the built-in ones. A user's agent overrides a built-in of the same name."""

    def __init__(self, runs: Runs, own: Iterable[Agent] = (), progress: Progress = SILENT) -> None:
        self._runs, self._progress = runs, progress
        self._own: dict[str, Agent] = {}
        for agent in own:
            if self._own.setdefault(agent.name, agent) is not agent:
                raise SaysoError(f"two agents are named {agent.name!r}; rename one with Agent(name=...)")

    def __call__(self, run: Run) -> Agent | None:
        if run.agent in self._own or run.agent not in BUILT_IN:
            return self._own.get(run.agent)
        agent: Agent = import_module(BUILT_IN[run.agent]).agent_of(run, self._progress, self._runs)
        return agent

    @property
    def names(self) -> list[str]:
        return list(self._own)

    def named(self, name: str) -> Agent | None:
        """A copy of a user's agent that keeps its runs in this store, whichever it was made with."""
        if agent := copy(self._own.get(name)):
            agent.runs = self._runs
        return agent
