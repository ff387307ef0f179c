import pytest

from sayso import Failure, FailureClass, Price, Runs, RunStatus, SaysoError, Usage, tool
from sayso.testing import Crash, Hang, ScriptedModel, call, crash_after, with_faults

ENDLESS = [call("search", query=f"topic {number}") for number in range(30)]


@pytest.mark.parametrize(
    ("budget", "limit", "reads"),
    [
        ("steps", 3, 3),
        ("tool_calls", 2, 2),
        ("tool_attempts", 4, 4),
        ("tokens", 2500, 2),
        ("cost", 0.0035, 3),
    ],
)
def test_each_budget_is_named_and_the_evidence_is_kept(make, ran, budget, limit, reads):
    model = ScriptedModel(ENDLESS, usage=Usage(900, 100), price=Price(1, 1))
    run = make(model, **{f"max_{budget}": limit}).run("What of WAL?")
    assert (run.status, run.budget, len(ran)) == (RunStatus.BUDGET_EXHAUSTED, budget, reads)
    assert [result.value for result in run.results] == [f"a note on {query}" for query in ran]
    assert run.unanswered == ("What of WAL?",)
    assert all(part in run.text for part in (run.stop_reason, *run.read, *run.unanswered))


def test_an_answer_on_the_last_step_completes_the_run(make):
    run = make([ENDLESS[0], "Done."], max_steps=2, max_tool_calls=1, max_tool_attempts=1).run("Go.")
    assert run.status is RunStatus.COMPLETED


def test_a_burst_of_proposals_cannot_overdraw_the_calls(make, ran):
    run = make([ENDLESS], max_tool_calls=4).run("Go.")
    assert (run.budget, len(ran)) == ("tool_calls", 4)


def test_parallel_reads_cannot_overdraw_the_attempts(make, ran):
    assert (make([ENDLESS], max_tool_attempts=4).run("Go.").budget, len(ran)) == ("tool_attempts", 4)


def test_of_several_spent_budgets_the_first_is_named(make):
    assert make(ENDLESS, max_steps=2, max_tool_calls=2, max_tool_attempts=2).run("Go.").budget == "steps"


def test_retries_of_a_tool_count(make, search):
    run = make(ENDLESS, [with_faults(search, *[ConnectionError()] * 9)], max_tool_attempts=2).run("Go.")
    assert (run.budget, run.spent.tool_calls, run.spent.tool_attempts) == ("tool_attempts", 1, 2)


def test_failed_model_calls_count_with_their_usage(make):
    run = make([Failure(FailureClass.TRANSIENT, usage=Usage(70, 0))] * 3, max_steps=2).run("Go.")
    assert (run.budget, run.spent.steps, run.spent.tokens) == ("steps", 2, 140)


def test_a_reply_that_was_lost_stays_charged(make):
    with pytest.raises(Crash):
        make(["Done."], max_steps=1).run("Go.", run_id="r", on_event=crash_after("model_requested"))
    assert Runs().get("r").spent.tokens > 0
    assert make(["Done."], max_steps=50).resume("r").budget == "steps"


def test_a_request_that_the_tokens_cannot_pay_for_is_not_sent(make):
    agent = make(["Done."], max_tokens=500)
    assert (agent.run("word " * 2000).budget, len(agent.model.requests)) == ("tokens", 0)


def test_a_cost_limit_with_an_unknown_price_refuses_to_start(make):
    with pytest.raises(SaysoError, match="price"):
        make(["Done."], max_cost=1.0).run("Go.")
    assert Runs().recent() == []


def test_time_is_a_budget(make, clock, ran):
    @tool(read_only=True)
    def search(query: str) -> None:
        ran.append(query)
        clock.advance(40)

    run = make(ENDLESS, [search], max_seconds=100).run("Go.")
    assert (run.budget, len(ran), run.spent.seconds) == ("seconds", 3, pytest.approx(120))


@pytest.mark.parametrize("stalls", ["model", "tool", "check"])
def test_the_time_budget_cuts_a_call_short(make, search, stalls):
    forever = with_faults(search, Hang())
    agent = {
        "model": make([Hang()], max_seconds=0.05),
        "tool": make(ENDLESS, [forever], max_seconds=0.05),
        "check": make(["Done."], checks=[lambda draft: forever(query="")], max_seconds=0.05),
    }[stalls]
    agent.runs = Runs()
    assert agent.run("Go.").budget == "seconds"


def test_waiting_for_a_person_is_not_counted(make, clock):
    agent = make([call("send"), "Sent."], [tool(lambda: None, name="send")], max_seconds=60)
    waiting = agent.run("Go.")
    clock.advance(3600)
    agent.runs.approve(waiting.interruptions[0].id)
    run = agent.resume(waiting.id)
    assert (run.status, run.spent.seconds) == (RunStatus.COMPLETED, 0)


def test_reflection_follows_each_result_and_is_paid_from_the_same_budget(make, ran, events):
    script = [ENDLESS[0], "That is half of it.", ENDLESS[1], "That is all.", "The answer."]
    run = make(script, reflect=True).run("Go.")
    assert [event.reflecting for event in events(run, "model_requested")] == [False, True, False, True, False]
    assert (run.text, run.spent.steps) == ("The answer.", 5)
    assert make(script, reflect=True, max_steps=4).run("Go.").budget == "steps"


def test_a_call_made_while_reflecting_does_not_run(make, ran):
    make([*ENDLESS[:2], "Done."], reflect=True).run("Go.")
    assert ran == ["topic 0"]
