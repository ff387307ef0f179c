import itertools

import pytest

from sayso import RunStatus, tool
from sayso.testing import Crash, call, crash_after


@pytest.fixture
def search(ran):
    @tool(read_only=True)
    async def search(query: str) -> str:
        ran.append(query)
        return "nothing"

    return search


def asking(*queries):
    return [*(call("search", query=query) for query in queries), "Done."]


@pytest.mark.parametrize(
    ("queries", "allowed"),
    [
        (["wal mode"] * 5, 2),
        (["WAL mode", "wal  modes?", "what is the mode wal", "wal mode"], 2),
        (["wal", "locks"] * 4, 4),
    ],
    ids=["identical", "nearly identical", "alternating"],
)
def test_a_call_with_no_new_result_stops_the_run_by_the_third(make, ran, queries, allowed):
    assert (make(asking(*queries)).run("Go.").status, ran) == (RunStatus.REPEATED, queries[:allowed])


@pytest.mark.parametrize("queries", [["T-1", "T-2", "T-3"], ["C", "C#", "C++"], ["v1.2", "v1.20", "v12"]])
def test_different_questions_with_the_same_answer_are_not_repeats(make, ran, queries):
    assert (make(asking(*queries)).run("Go.").status, ran) == (RunStatus.COMPLETED, queries)


def test_polling_whose_result_changes_goes_on(make):
    progress = itertools.count()
    poll = tool(lambda: next(progress), name="poll", read_only=True)
    assert make([*[call("poll")] * 8, "Done."], [poll]).run("Go.").status is RunStatus.COMPLETED


def test_a_tool_may_declare_that_repeats_are_meant(make):
    poll = tool(lambda: "pending", name="poll", read_only=True, repeatable=True)
    assert make([*[call("poll")] * 8, "Done."], [poll]).run("Go.").status is RunStatus.COMPLETED


def test_repeats_inside_one_reply_count_too(make, ran):
    make([[call("search", query="wal")] * 10, "Done."]).run("Go.")
    assert len(ran) <= 2


def test_a_restart_does_not_hide_a_repeat(make, ran):
    agent = make(asking("wal", "wal", "wal"))
    with pytest.raises(Crash):
        agent.run("Go.", run_id="r", on_event=crash_after("tool_completed", 2))
    assert (agent.resume("r").status, len(ran)) == (RunStatus.REPEATED, 2)
