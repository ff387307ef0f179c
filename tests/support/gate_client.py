"""The official MCP client, for tests that are not async."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from sayso import Runs
from support.serving import eventually

SHOP = Path(__file__).parents[1] / "integrations" / "shop_server.py"


class Caller:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def start_asking(self, method, *arguments):
        return self._portal.start_task_soon(getattr(self.client, method), *arguments)

    def ask(self, method, *arguments):
        return self.start_asking(method, *arguments).result(120)

    def start(self, tool, on_progress=None, **arguments):
        call = partial(self.client.call_tool, tool, arguments, progress_callback=on_progress)
        return self._portal.start_task_soon(call)

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result(120)


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Caller(portal, client)


def gate(*arguments, errlog=None, **options):
    """The real command, as a client's settings would name it."""
    line = ["-m", "sayso", "gate", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=line, env=dict(os.environ))
    return connected(stdio_client(server, errlog) if errlog else server, **options)


def bare(folder):
    return [sys.executable, "-S", str(SHOP.with_name("bare_server.py")), str(folder)]


def shop(folder):
    return [sys.executable, str(SHOP), str(folder)]


def shop_log(folder):
    file = folder / "log.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def waiting():
    (preview,) = eventually(Runs().approvals)
    return preview


def text(result):
    return "\n".join(block.text for block in result.content if block.type == "text")
