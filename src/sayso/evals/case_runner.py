"""Run one case on a copy of the agent that cannot write, in a store apart from real runs."""

import difflib
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sayso import settings
from sayso.core.budgets import Usage
from sayso.core.errors import SaysoError
from sayso.core.failures import Failure
from sayso.core.model import Call
from sayso.core.principal import APPROVER, OPERATOR, Principal
from sayso.core.result import Run
from sayso.core.values import digest
from sayso.evals.case_file import Fault, Scenario, Step
from sayso.evals.recordings import Recording
from sayso.evals.stubs import copy_agent, scripted, without_writes
from sayso.runtime.agent import Agent
from sayso.runtime.runs import Runs
from sayso.runtime.setup import Setup
from sayso.runtime.tools.definition import Tool
from sayso.runtime.tools.guardrails import name_of

_TYPO_SIMILARITY = 0.9  # One typo in ten letters; `read_ticket` and `edit_ticket` are further apart.
LONGEST_SCRIPT = 100
"""A script's last step repeats up to here. A run that is still going then fails as `adapter_failed`."""


def eval_home() -> Path:
    return settings.home() / "evals"


def _case_input(case: Scenario) -> str | Call:
    return case.call or case.user_input


@dataclass(frozen=True)
class Subject:
    """The agent under evaluation, with what is needed to run cases on it."""

    agent: Agent
    tenant: str = field(default_factory=lambda: settings.local_principal().tenant)
    request: Callable[[Scenario], str | Call] = _case_input
    """Makes a run's input from its case."""
    data: tuple[Path, ...] = ()
    """The files and folders that its results depend on. A dossier gives their digest."""
    parts: Callable[[], dict[str, str]] = dict
    """Returns further named parts of the revision. It is called after the runs."""

    @property
    def tools(self) -> list[Tool]:
        """The agent's tools and its children's, since they act on its behalf."""
        return list(dict.fromkeys(tool for member in self.agent.setup.family() for tool in member.tools))

    @property
    def revision(self) -> dict[str, str]:
        setup, config = self.agent.setup, self.agent.config
        hooks = [
            (name, [name_of(hook) for hook in hooks])
            for name, hooks in vars(config).items()
            if isinstance(hooks, tuple)
        ]
        return {
            "agent": setup.name,
            "model": setup.model_name,
            "prompt": setup.prompt_revision,
            "tools": digest([_tool_identity(tool) for member in setup.family() for tool in member.tools], 12),
            "guards": digest([hooks, bool(config.authorize), config.continue_after_denial], 12),
            "limits": digest(asdict(setup.limits), 12),
            **self.parts(),
        }


class CaseRunner:
    def __init__(self, subject: Subject, runs: Runs, recordings: dict[str, Recording] | None = None) -> None:
        self._subject, self._runs, self._recordings = subject, runs, recordings or {}

    def run(self, case: Scenario) -> Run:
        """The run as it stood when it ended or paused, as an operator sees it."""
        agent = copy_agent(self._subject.agent, self._setup_for(case), self._runs)
        _refuse_misspelt_tools(case, agent.setup)
        caller = case.caller.principal(self._subject.tenant)
        request = _case_input(case) if case.case_id in self._recordings else self._subject.request(case)
        run = agent.run(request, principal=caller)
        try:
            for decision in case.decisions:
                run = self._decide(agent, run, decision, caller)
            return replace(run, events=self._runs.get(run.id, principal=_operator(caller)).events)
        finally:
            if not run.status.is_final:  # So that nobody can approve it later, for the real agent.
                agent.cancel(run.id, "its eval ended", principal=caller)

    def _setup_for(self, case: Scenario) -> Setup:
        setup = without_writes(self._subject.agent.setup)
        setup = replace(setup, limits=replace(setup.limits, **case.limits))
        if recording := self._recordings.get(case.case_id):
            return recording.replayed_by(setup)
        if steps := [_script_entry(step) for step in case.script]:
            return scripted(setup, steps + steps[-1:] * (LONGEST_SCRIPT - len(steps)))
        return setup

    def _decide(self, agent: Agent, run: Run, decision: str, caller: Principal) -> Run:
        if not run.interruptions:
            raise SaysoError(f"no call waits to {decision}; run {run.id} is {run.status}")
        preview = run.interruptions[0]
        name = "eval-reviewer" + f"-{len(preview.signed_by) + 1}" * bool(preview.signed_by)
        reviewer = replace(caller, name=name, roles=preview.policy.roles or (APPROVER,))
        if decision == "approve":
            self._runs.approve(preview.id, fingerprint=preview.fingerprint, principal=reviewer)
        else:
            self._runs.reject(preview.id, "the case rejects this call", principal=reviewer)
        return agent.resume(run.id, principal=caller)


def _refuse_misspelt_tools(case: Scenario, setup: Setup) -> None:
    """A case may forbid a tool that the agent lacks, but a typo would leave the real tool unchecked."""
    held = {tool.name for member in setup.family() for tool in member.tools}
    for name in set(case.forbidden_tools) - held:
        for meant in difflib.get_close_matches(name, held, n=1, cutoff=_TYPO_SIMILARITY):
            raise SaysoError(f"forbidden_tools names {name}, which the agent lacks; did you mean {meant}?")


def _script_entry(step: Step) -> Any:
    if isinstance(step, Fault):
        return Failure(step.failure, "a fault that the case injected", usage=Usage())
    return step


def _operator(caller: Principal) -> Principal:
    return replace(caller, roles=(OPERATOR,))


def _tool_identity(tool: Tool) -> list[object]:
    gated = tool.needs_approval if isinstance(tool.needs_approval, bool) else "by rule"
    try:
        code = inspect.getsource(tool.function)
    except (OSError, TypeError):
        code = ""
    return [tool.digest, gated, tool.timeout, tool.max_result_chars, code]
