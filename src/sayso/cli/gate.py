"""`sayso gate`: stand in front of an MCP server, and put its writes behind a person."""

import logging
import os
import signal
import sys
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso import settings
from sayso.cli.output.terminal import say, tell
from sayso.core.errors import SaysoError
from sayso.system.files import expand_home

if TYPE_CHECKING:
    from sayso.integrations.mcp.gate.gate import Gate


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--url", help="The server's address, in place of a command.")
@click.option("--policy", type=click.Path(path_type=Path), metavar="FILE", help="Reads, hidden tools, rules.")
@click.option("--draft", is_flag=True, help="Print a policy drafted from the server's annotations, and exit.")
@click.option("--name", help="What approvals and runs call this server.")
@click.option("--env", multiple=True, metavar="NAME", help="Pass this variable on to the command.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="Send to the URL; may hold ${VARIABLE}.",
)
@click.option(
    "--wait",
    type=click.FloatRange(0, 86400),
    metavar="SECONDS",
    help="How long a call waits for a person before the client is told so.  [default: 50]",
)
def gate(
    command: tuple[str, ...],
    url: str | None,
    policy: Path | None,
    draft: bool,
    name: str | None,
    env: tuple[str, ...],
    headers: tuple[str, ...],
    wait: float | None,
) -> None:
    """Put an MCP server's writes behind a person's approval.

    Name this in the client's settings, in place of the server:  sayso gate -- COMMAND...

    With no policy, every tool's calls wait in `sayso approvals`.
    """
    from sayso.integrations.mcp.gate import policy as policies
    from sayso.integrations.mcp.gate.address import Address
    from sayso.integrations.mcp.gate.gate import Gate
    from sayso.integrations.mcp.gate.upstream import Upstream
    from sayso.runtime.runs import Runs
    from sayso.runtime.workers.announcing import keep_announcing
    from sayso.server.mcp.gate import PATIENCE, gate_server
    from sayso.server.mcp.protocol import run_on_stdio

    address, runs = Address.of(command, env, url, dict(map(_header, headers))), Runs()
    name, who = name or address.default_name, settings.local_principal()
    if draft:
        with Upstream(name, address, runs) as upstream:
            say(policies.draft(upstream.tools))
        return
    logging.basicConfig(level=logging.WARNING, format="sayso: %(message)s")
    policy = policy and expand_home(policy).resolve()
    # The same command is another server in another folder, or with other credentials.
    scope = [astuple(address), str(policy), str(Path.cwd()) if command else None]
    keep_announcing(runs.host.store)
    with closing(Gate(name, address, policy, runs, who.tenant, scope)) as opened:
        opened.start()
        if sys.stdin.isatty():
            tell("Waiting for an MCP client on stdin. Name this command in its settings; Ctrl-C ends it.")
        signal.signal(signal.SIGINT, lambda *_: _close_and_exit(opened, 128 + signal.SIGINT))
        signal.signal(signal.SIGTERM, lambda *_: _close_and_exit(opened, 0))
        run_on_stdio(gate_server(opened, lambda request: who, PATIENCE if wait is None else wait))


def _close_and_exit(opened: "Gate", status: int) -> None:
    """A write that is under way must still finish, unless Ctrl-C comes again."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        opened.close()
    finally:
        os._exit(status)  # A blocked read of stdin cannot be cancelled.


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not (colon and name.strip()):
        raise SaysoError("a --header has no name; write it as 'Authorization: Bearer ${TOKEN}'")
    return name.strip(), value.strip()
