import pytest

from sayso import Failure, FailureClass, Principal, Reply, Runs, RunStatus, SaysoError, ToolResult, tool
from sayso.testing import Crash, ScriptedModel, call, crash_after

ANN = Principal("ann", "acme")
OPERATOR = Principal("olga", "acme", roles=["operator"])
TURNS = [[call("search", query=f"topic {turn} part {part}") for part in (1, 2)] for turn in range(10)]


@pytest.fixture
def search(ran):
    @tool(read_only=True)
    async def search(query: str) -> str:
        ran.append(query)
        return f"{query} " * 80

    return search


def length(request):
    return sum(len(message.text) for message in request.messages)


def recalled(agent, principal=ANN, conversation="c"):
    agent.run("And now?", principal=principal, conversation=conversation)
    return [message.text for message in agent.model.requests[-1].messages[:-1]]


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.glob("runs.sqlite*") if "shm" not in path.name)


@pytest.mark.parametrize("context_tokens", [400, 3000])
def test_a_trimmed_history_fits_and_keeps_the_request_and_whole_turns(make, context_tokens):
    model = ScriptedModel([*TURNS, "Done."], context_tokens=context_tokens)
    assert len(make(model).run("The request.").results) == 20
    for request in model.requests:
        calls = [c.id for message in request.messages if isinstance(message, Reply) for c in message.calls]
        assert calls == [message.call.id for message in request.messages if isinstance(message, ToolResult)]
        assert request.messages[0].text == "The request." and length(request) <= 4 * context_tokens
    assert "topic 9 part 2" in model.requests[-1].messages[-1].text


def test_a_query_that_was_summarised_away_is_still_seen_as_a_repeat(make, ran):
    early = call("search", query="early")
    model = ScriptedModel([early, early, *TURNS, early, "Done."], context_tokens=2000)
    assert (make(model).run("Go.").status, ran.count("early")) == (RunStatus.REPEATED, 2)
    assert not any("early early" in message.text for message in model.requests[-1].messages)


def test_a_history_that_the_model_finds_too_long_is_shortened(make):
    agent = make([*TURNS, Failure(FailureClass.TOO_LONG), "Done."])
    assert agent.run("Go.").text == "Done."
    assert length(agent.model.requests[-1]) <= length(agent.model.requests[-2]) / 2


def test_a_conversation_carries_its_turns_to_the_next_run(make):
    for text in ("one", "two"):
        make([f"heard {text}"]).run(text, principal=ANN, conversation="c")
    assert recalled(make(["Done."])) == ["one", "heard one", "two", "heard two"]


@pytest.mark.parametrize(
    ("principal", "conversation"),
    [(Principal("ann", "other"), "c"), (OPERATOR, "c"), (ANN, "d"), (ANN, None)],
)
def test_a_conversation_is_its_users_and_its_tenants_alone(make, principal, conversation):
    make(["Noted."]).run("My salary is 7.", principal=ANN, conversation="c")
    assert recalled(make(["Done."]), principal, conversation) == []


def test_a_blocked_turn_does_not_come_back_as_history(make):
    make(["Noted."], input_guardrails=[lambda text: False]).run("Be evil.", principal=ANN, conversation="c")
    assert recalled(make(["Done."])) == []


def test_a_forgotten_conversation_is_gone_from_the_next_run_and_from_the_disk(make, home):
    child = make([call("search", query="pelican"), "A pelican."], name="clerk").as_tool("Looks up.")
    agent = make([call("clerk", request="pelican"), "The pelican."], [child])
    for _ in range(2):
        agent.run("Tell me of the pelican.", principal=ANN, conversation="c")
    assert Runs().forget("c", principal=Principal("bob", "acme")) == 0
    assert b"pelican" in stored_bytes(home)
    assert Runs().forget("c", principal=ANN) == 2
    assert b"pelican" not in stored_bytes(home)
    assert recalled(make(["Done."])) == []


def test_pruning_spares_recent_runs_live_runs_and_audit_records(make, clock):
    send = tool(lambda: "sent", name="send", needs_approval=False)
    make(["Done."]).run("Go.", run_id="old", principal=ANN)
    make([call("send"), "Done."], [send]).run("Go.", run_id="wrote", principal=ANN)
    with pytest.raises(Crash):
        make(["Done."]).run("Go.", run_id="live", principal=ANN, on_event=crash_after("model_requested"))
    clock.advance(40 * 86400)
    make(["Done."]).run("Go.", run_id="new", principal=ANN)

    Runs(clock=clock).prune(30, principal=OPERATOR)

    assert {run.id for run in Runs().recent(principal=ANN)} == {"wrote", "live", "new"}
    assert "tool_completed" in [event.kind for event in Runs().get("wrote", principal=ANN).events]
    assert make(["Done."]).resume("live", principal=ANN).status is RunStatus.COMPLETED
    with pytest.raises(SaysoError):
        make(["Done."]).run("Go.", run_id="old", principal=ANN)
