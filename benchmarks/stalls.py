"""What cutting off a stalled model takes, and what it leaves behind: stalls.py [--real]

With --real it is measured on llama.cpp instead, which must be on PATH.
"""

import sys
import tempfile
import time
from os import environ
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from providers.server import PROVIDERS, SILENCE, Broken, Server
from providers.wires import Say

from sayso import Agent, AgentConfig, RetryPolicy, llm

STALLS = {"no response": SILENCE, "stops midway": Broken("stall"), "never ends": Broken("drip")}
DEADLINE, ROUNDS = 0.3, 5


def cut_off(model, deadline, request="Hello?"):
    """What the run recorded about the call, and when it gave the call up."""
    config = AgentConfig(model_timeout=deadline, retry=RetryPolicy(max_attempts=1))
    seen = {}
    Agent(model, config=config).run(
        request, on_event=lambda e: seen.update({e.kind: (e, time.perf_counter())})
    )
    failed, recorded = seen["model_failed"]
    return failed.cutoff, recorded - failed.cutoff.seconds_to_cancel


def one_round(server, provider, stall):
    model = server.model(provider, Say("Warm."), stall, Say("Again."))
    Agent(model).run("Hello?")
    cutoff, began = cut_off(model, DEADLINE)
    stalled = server.requests[-1]
    stopped = stalled.hung_up.wait(2)
    came_back = cutoff.reclaimed and Agent(model).run("Hello?").text == "Again."
    return cutoff.seconds_to_cancel, stalled.hung_up_at - began, stopped, came_back


def loopback():
    print("| provider | stall | ms to cancel | ms until the server knew | server stopped | slot came back |")
    with Server() as server:
        for provider in PROVIDERS:
            for name, stall in STALLS.items():
                rounds = (one_round(server, provider, stall) for _ in range(ROUNDS))
                cancel, knew, stopped, back = zip(*rounds, strict=True)
                times = f"{1000 * median(cancel):.1f} | {1000 * median(knew):.1f}"
                print(f"| {provider} | {name} | {times} | {sum(stopped)}/{ROUNDS} | {sum(back)}/{ROUNDS} |")


def real():
    from drafting.llama import get, llama_server

    with llama_server("--ctx-size", "8192", "--threads", "1", "--ignore-eos") as url:
        model = llm("compatible:smol", url=f"{url}/v1")
        for name, request in {"writing": "Tell me a story.", "reading": "Go on. " * 1000}.items():
            cutoff, began = cut_off(model, 2, request)
            while any(slot["is_processing"] for slot in get(f"{url}/slots")):
                time.sleep(0.01)
            idle = time.perf_counter() - began
            print(f"llama.cpp, {name}: {cutoff}; the server was idle after {idle:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        environ["SAYSO_HOME"] = home
        real() if "--real" in sys.argv else loopback()
