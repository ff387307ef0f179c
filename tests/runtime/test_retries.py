import pytest

from sayso import Failure, FailureClass, Principal, Reply, RetryPolicy, RunStatus, ToolError, Usage, tool
from sayso.testing import Crash, call, crash_after, with_faults

SCRIPT = [call("search", query="wal"), "Done."]


def test_backoff_doubles_with_jitter_and_the_journal_counts_the_attempts(make, search, clock, events):
    flaky = with_faults(search, *[ConnectionError()] * 4)
    run = make(SCRIPT, [flaky], retry=RetryPolicy(max_attempts=5, first_delay=1)).run("Go.")
    assert [event.attempt for event in events(run, "tool_started")] == [1, 2, 3, 4, 5]
    shares = [seconds / 2**number for number, seconds in enumerate(clock.sleeps)]
    assert len(set(shares)) == 4 and all(0.5 <= share <= 1 for share in shares)
    assert run.results[0].value == "a note on wal"


def test_retry_after_is_honoured_for_models_and_tools(make, search, clock):
    limited = with_faults(search, ToolError("busy", FailureClass.RATE_LIMITED, retry_after=20))
    run = make([Failure(FailureClass.RATE_LIMITED, retry_after=12), *SCRIPT], [limited]).run("Go.")
    assert (run.status, clock.sleeps) == (RunStatus.COMPLETED, pytest.approx([12, 20]))


def test_retry_after_holds_across_a_restart(make, clock):
    script = [Failure(FailureClass.RATE_LIMITED, retry_after=30), "Done."]
    with pytest.raises(Crash):
        make(script).run("Go.", run_id="r", on_event=crash_after("model_failed"))
    clock.advance(10)
    assert (make(script).resume("r").text, clock.sleeps) == ("Done.", pytest.approx([20]))


def test_retries_stop_at_their_total_time(make, clock):
    script = [Failure(FailureClass.RATE_LIMITED, retry_after=4)] * 9
    run = make(script, retry=RetryPolicy(max_attempts=9, max_total_seconds=10)).run("Go.")
    assert (run.status, clock.sleeps) == (RunStatus.ADAPTER_FAILED, pytest.approx([4, 4]))


@pytest.mark.parametrize("fault", [Failure(FailureClass.QUOTA), Failure(FailureClass.REFUSED), KeyError("x")])
def test_what_a_retry_cannot_mend_is_not_retried(make, fault):
    run = make([fault, "Done."]).run("Go.")
    assert (run.status, run.spent.steps) == (RunStatus.ADAPTER_FAILED, 1)


def test_an_empty_reply_is_a_fault_of_the_model(make):
    assert make([" "] * 3).run("Go.").status is RunStatus.ADAPTER_FAILED


@pytest.mark.parametrize(
    "answer",
    [
        Failure(FailureClass.RATE_LIMITED, retry_after="5"),
        Failure(FailureClass.RATE_LIMITED, retry_after=float("nan")),
        Failure(FailureClass.TRANSIENT, usage=Usage(None, None)),
        Failure("overloaded"),
        Reply(calls=({"tool": "search"},)),
        Reply(text=["Done."]),
        Reply("Done.", usage={"input_tokens": 3}),
    ],
)
def test_a_careless_adapter_still_ends_with_a_status(make, answer):
    assert make([answer] * 3).run("Go.").status is RunStatus.ADAPTER_FAILED


def test_when_a_tools_retries_run_out_the_run_goes_on_and_names_the_gap(make, search, ran):
    run = make(SCRIPT, [with_faults(search, *[ConnectionError()] * 3)]).run("Go.")
    assert (run.status, run.read, ran) == (RunStatus.COMPLETED, (), [])
    assert "search(query='wal')" in run.stop_reason


def test_a_dependency_that_keeps_failing_is_shed_then_tried_again(make, ran, clock):
    @tool(read_only=True)
    def search(query: str) -> None:
        ran.append(query)
        raise ConnectionError

    agent = make(SCRIPT, [search])
    for _ in range(5):
        agent.run("Go.")
    assert len(ran) == 6
    clock.advance(60)
    agent.run("Go.")
    assert len(ran) == 7
    agent.run("Go.", principal=Principal("ann", "another-tenant"))
    assert len(ran) == 10


def test_a_model_that_keeps_failing_is_shed_too(make):
    agent = make([ConnectionError()] * 3)
    assert {agent.run("Go.").status for _ in range(5)} == {RunStatus.ADAPTER_FAILED}
    assert len(agent.model.requests) == 6
