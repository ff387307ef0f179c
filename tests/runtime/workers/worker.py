"""Runs, or goes on with, run `r` in a process of its own: `worker.py FOLDER [PLACE]`.

It logs each model call and read in FOLDER, and waits at PLACE until FOLDER holds `go-PLACE`.
"""

import asyncio
import os
import signal
import sys
import threading
import time
from pathlib import Path

from sayso import Agent, tool
from sayso.testing import ScriptedModel, call

folder, place = Path(sys.argv[1]), sys.argv[2:]


def reach(name):
    with (folder / "log").open("a") as log:
        log.write(f"{name}\n")
    if name in place:
        print("waiting", flush=True)
        if "signal-here" in place:
            time.sleep(0.1)  # Until the main thread sleeps.
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        while not (folder / f"go-{name}").exists():
            time.sleep(0.01)


@tool(read_only=True, timeout=300, isolated="isolated" in place)
def search(query: str) -> str:
    reach(query)
    return f"found by {os.getpid()}"


class Logged(ScriptedModel):
    async def respond(self, request):
        await asyncio.to_thread(reach, f"model-{request.step}")
        return await super().respond(request)


async def notebook_cell():
    return agent.run("Go.", run_id="r")


agent = Agent(Logged([call("search", query="first"), call("search", query="second"), "Done."]), [search])
try:
    if "notebook" in place:
        print(asyncio.new_event_loop().run_until_complete(notebook_cell()).status)
    else:
        print(agent.run("Go.", run_id="r").status)
except KeyboardInterrupt:
    sys.exit(130)
