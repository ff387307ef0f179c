"""What workers on one PostgreSQL get done, what that stores, and how a cycle compares with LangGraph's.

    POSTGRES_BIN=... python -m benchmarks cluster.speed scale [--slots 1 2 4] [--seconds 20] [--wait 0.2]
    POSTGRES_BIN=... python -m benchmarks cluster.speed cycles [--repeats 5]
    POSTGRES_BIN=... python -m benchmarks cluster.speed capacity [--runs 300]

`cycles` needs `pip install langgraph langgraph-checkpoint-postgres`. The server flushes every commit.
"""

import argparse
import json
import statistics
import time
from contextlib import contextmanager
from functools import partial

import psutil

from benchmarks.cluster import clerk as app
from benchmarks.cluster.fleet import fleet, server
from benchmarks.runtime import overhead
from sayso import settings

SETTLING_SECONDS = 4  # A worker imports its indexing code after it says that it is up.
QUIET = {"SAYSO_BACKLOG": 100_000, "SAYSO_RESERVED_SLOTS": 0}


def scale(postgres, options):
    """Runs finished a second, with a backlog. Each makes two model calls that only wait, and one read."""
    table = {}
    for slots in options.slots:
        (one, _), (four, busy) = (_rate(postgres, count, slots, options) for count in (1, 4))
        table[f"{slots} slots"] = {
            "one": round(one, 2),
            "four": round(four, 2),
            "ratio": round(four / one, 2),
            "percent of the CPU that four use": busy,
        }
    return table


def _rate(postgres, count, slots, options):
    """The runs wait until every worker is up. The last few leave slots idle, and are not counted."""
    with fleet(postgres, MODEL_SECONDS=options.wait, SAYSO_SLOTS=slots, **QUIET) as workers:
        agent = app.clerk()
        db = agent.runs.host.store.db
        for number in range(round(count * slots / (2 * options.wait) * options.seconds)):
            agent.submit(f"read {number}")
        db.change("UPDATE runs SET due_at = due_at + 3600")
        for _ in range(count):
            workers.hire()
        workers.wait_for_all()
        time.sleep(SETTLING_SECONDS)
        db.change("UPDATE runs SET due_at = due_at - 3600")
        began, _ = db.now(), psutil.cpu_percent()
        while unfinished(db):
            time.sleep(1)
        ends = db.rows("SELECT updated_at FROM runs WHERE status = 'completed' ORDER BY 1")[: -count * slots]
        return len(ends) / (ends[-1][0] - began), psutil.cpu_percent()


def unfinished(db):
    return db.rows("SELECT count(*) FROM runs WHERE due_at IS NOT NULL")[0][0]


def cycles(postgres, options):
    """Milliseconds a cycle, with the same script and graph as in `runtime/overhead.py`."""
    cases = {
        "sayso": sayso_case,
        "sayso, a sync tool": partial(sayso_case, blocking=True),
        "langgraph": partial(langgraph_case, durability="sync"),
        "langgraph, not waiting for its saver": partial(langgraph_case, durability="async"),
        "langgraph, delta channel": partial(langgraph_case, durability="sync", delta=True),
    }
    samples = {name: {20: [], 200: []} for name in cases}
    for _ in range(options.repeats):
        for length in (20, 200):
            for name, case in cases.items():
                with fleet(postgres), case(script := overhead.Script(length)) as run:
                    script.__init__(5)
                    run("warm-up")
                    script.__init__(length)
                    began = time.perf_counter()
                    run("timed")
                    samples[name][length].append((time.perf_counter() - began) * 1e3 / length)
                    assert script.executed == length
    return {
        name: {n: round(statistics.median(times), 2) for n, times in by_n.items()}
        for name, by_n in samples.items()
    }


@contextmanager
def sayso_case(script, blocking=False):
    with overhead.sayso_case(script, settings.home() / "unused", blocking=blocking) as (run, _):
        yield lambda name: run()


@contextmanager
def langgraph_case(script, durability, delta=False):
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(settings.setting("database_url")) as saver:
        saver.setup()
        graph = overhead.langgraph_builder(script, delta).compile(checkpointer=saver)

        def run(name):
            config = {"configurable": {"thread_id": name}, "recursion_limit": 2 * script.cycles + 5}
            graph.invoke({"messages": [("user", "go")]}, config, durability=durability)

        yield run


def capacity(postgres, options):
    """What a run of 2 steps and one of 4 cost, through a worker, with an instant model."""
    short, long = (_cost(postgres, errand, options.runs) for errand in ("read", "loop"))
    step = {measure: (long[measure] - short[measure]) / 2 for measure in short}
    table = {"a run of 2 steps": short, "each further step": step}
    return {
        row: {measure: round(value, 1) for measure, value in costs.items()} for row, costs in table.items()
    }


def _cost(postgres, errand, runs):
    with fleet(postgres, MODEL_SECONDS=0, **QUIET) as workers:
        agent = app.clerk()
        db = agent.runs.host.store.db
        workers.hire()
        workers.wait_for_all()
        before = _meters(db, postgres, workers)
        for number in range(runs):
            agent.submit(f"{errand} {number}")
        while unfinished(db):
            time.sleep(0.2)
        after = _meters(db, postgres, workers)
    return {measure: (after[measure] - before[measure]) / runs for measure in before}


def _meters(db, postgres, workers):
    tables = "pg_class WHERE relkind = 'r' AND relnamespace = 'sayso'::regnamespace"
    ((commits, logged, stored, events),) = db.rows(
        "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint, pg_current_wal_lsn() - '0/0',"
        f" (SELECT sum(pg_total_relation_size(oid)) FROM {tables}), (SELECT count(*) FROM events)"
    )
    main = psutil.Process(postgres.pid)
    return {
        "commits": commits,
        "events": events,
        "bytes logged": logged,
        "bytes stored": stored,
        "server CPU ms": sum(map(_cpu_ms, [main, *main.children()])),
        "worker CPU ms": _cpu_ms(psutil.Process(workers.workers[0].pid)),
    }


def _cpu_ms(process):
    return sum(process.cpu_times()[:4]) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["scale", "cycles", "capacity"])
    parser.add_argument("--slots", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--wait", type=float, default=0.2, help="the seconds that a model call takes")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--runs", type=int, default=300)
    options = parser.parse_args()
    with server() as postgres:
        measure = {"scale": scale, "cycles": cycles, "capacity": capacity}[options.what]
        print(json.dumps(measure(postgres, options), indent=2))


if __name__ == "__main__":
    main()
