"""Finding the agent that can go on with a stored run. No code is imported because the store names it."""

import sys
from contextlib import redirect_stdout
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso.cli.terminal import Bars
from sayso.core.errors import SaysoError

if TYPE_CHECKING:
    from sayso.core.result import Run
    from sayso.runtime.agent import Agent

# Agent name -> the module whose `agent_of` builds it again from a run's stored settings.
_BUILT_IN = {"research": "sayso.research.agent", "investigator": "sayso.investigator.agent"}

app_option = click.option(
    "--app",
    metavar="MODULE:NAME",
    envvar="SAYSO_APP",
    help="Your own agent, or a function that returns it. MODULE may be a file.",
)


def load_app(app: str) -> "Agent":
    from sayso.runtime.agent import Agent

    module, _, name = app.rpartition(":")
    if not (module and name):
        raise SaysoError(f"--app is {app!r}; write it as MODULE:NAME, such as support:agent")
    try:
        with redirect_stdout(sys.stderr):
            first, *rest = name.split(".")
            found = reduce(getattr, rest, _names_in(module)[first])
            agent = found() if callable(found) else found
    except Exception as error:
        raise SaysoError(
            f"--app {app} could not be loaded ({type(error).__name__}: {error}); check the name"
        ) from error
    if not isinstance(agent, Agent):
        raise SaysoError(
            f"--app {app} is a {type(agent).__name__}; name an Agent, or a function that returns one"
        )
    return agent


def built_in_agent(run: "Run") -> "Agent | None":
    if run.agent not in _BUILT_IN:
        return None
    agent: Agent = import_module(_BUILT_IN[run.agent]).agent_of(run, Bars())
    return agent


def how_to_resume(run: "Run") -> str:
    return f"sayso resume {run.id} --app MODULE:NAME, or agent.resume({run.id!r}) in Python"


def _names_in(module: str) -> dict[str, object]:
    if not module.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return vars(import_module(module))
    file = Path(module).resolve(strict=True)
    sys.path.insert(0, str(file.parent))
    return vars(import_module(file.stem))
