"""What cutting off a stalled model takes, and what it leaves behind.

    python -m benchmarks runtime.stalls [--real]

With --real it is measured on llama.cpp instead, which must be on PATH.
"""

import sys
import tempfile
import time
from os import environ
from statistics import median

from support.llm.server import PROVIDERS, SILENCE, Broken, Server
from support.llm.wire_formats import Say

from sayso import Agent, AgentConfig, RetryPolicy, llm

STALLS = {"no response": SILENCE, "stops midway": Broken("stall"), "never ends": Broken("drip")}
DEADLINE, ROUNDS = 0.3, 5


def cut_off(model, deadline, request="Hello?"):
    """What the run recorded about stopping the call."""
    config = AgentConfig(model_timeout=deadline, retry=RetryPolicy(max_attempts=1))
    run = Agent(model, config=config).run(request)
    return next(event.cutoff for event in run.events if event.kind == "model_failed")


def one_round(server, provider, stall):
    model = server.model(provider, Say("Warm."), stall, Say("Again."))
    Agent(model).run("Hello?")
    cutoff = cut_off(model, DEADLINE)
    stopped = server.requests[-1].hung_up.wait(1)
    came_back = cutoff.reclaimed and Agent(model).run("Hello?").text == "Again."
    return cutoff.seconds_to_cancel, stopped, came_back


def loopback():
    print("| provider | stall | ms to cancel | server stopped | slot came back |")
    with Server() as server:
        for provider in PROVIDERS:
            for name, stall in STALLS.items():
                seconds, stopped, back = zip(
                    *(one_round(server, provider, stall) for _ in range(ROUNDS)), strict=True
                )
                counts = f"{sum(stopped)}/{ROUNDS} | {sum(back)}/{ROUNDS}"
                print(f"| {provider} | {name} | {1000 * median(seconds):.1f} | {counts} |")


def real():
    from support.llm.llama_server import get, llama_server

    with llama_server("--ctx-size", "4096", "--ignore-eos") as url:
        model = llm("compatible:smol", url=f"{url}/v1")
        for name, request in {"writing": "Tell me a story.", "reading": "Go on. " * 400}.items():
            cutoff, began = cut_off(model, 3, request), time.perf_counter()
            while any(slot["is_processing"] for slot in get(f"{url}/slots")):
                time.sleep(0.01)
            print(
                f"llama.cpp, {name}: {cutoff}; the server worked on for {time.perf_counter() - began:.1f} s"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        environ["SAYSO_HOME"] = home
        real() if "--real" in sys.argv else loopback()
