"""An adapter classes each fault and never retries it."""

import socket
import time
from email.utils import formatdate

import pytest
from support.llm.requests import agent, respond
from support.llm.server import SILENCE, Broken, Events, Whole
from support.llm.wire_formats import READ, WRITTEN, Say, responses

from sayso import Agent, FailureClass, Runs, RunStatus, Usage, llm
from sayso.testing import FakeClock

CALLS = (("lookup", {"word": "one"}),)


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


FAULTS = [
    ("openai", 429, error("Slow down", code="rate_limit_exceeded"), "rate_limited"),
    ("openai", 429, error("You exceeded your quota", code="insufficient_quota"), "quota"),
    ("openai", 429, error(code="credit_balance_exhausted"), "quota"),
    ("openai", 429, error(code="project_spend_limit_exceeded"), "quota"),
    ("openai", 400, error(code="billing_hard_limit_reached"), "quota"),
    ("openai", 400, error(code="context_length_exceeded"), "too_long"),
    ("openai", 400, error(code="invalid_prompt"), "refused"),
    ("openai", 400, error("Unknown parameter"), "unavailable"),
    ("openai", 503, error("Overloaded"), "transient"),
    ("anthropic", 402, error(type="billing_error"), "quota"),
    ("anthropic", 429, error(details={"error_code": "enforced_spend_limit_reached"}), "quota"),
    ("anthropic", 400, error("Your credit balance is too low"), "quota"),
    ("anthropic", 400, error("prompt is too long: 9 tokens > 8 maximum"), "too_long"),
    ("anthropic", 413, error(type="request_too_large"), "too_long"),
    ("anthropic", 529, error(type="overloaded_error"), "transient"),
    ("ollama", 400, {"error": "the input length exceeds the context length"}, "too_long"),
    ("ollama", 400, {"error": "m does not support tools"}, "unavailable"),
    ("ollama", 500, {"error": "llama runner process has terminated"}, "transient"),
    ("compatible", 400, error(type="exceed_context_size_error", n_ctx=512), "too_long"),
    ("compatible", 400, {"message": "This model's maximum context length is 512 tokens"}, "too_long"),
    ("compatible", 500, error("tools param requires --jinja flag"), "unavailable"),
    ("compatible", 502, "<html>Bad Gateway</html>", "transient"),
    ("compatible", 504, "", "timeout"),
    ("compatible", 200, error("Upstream failed"), "transient"),
]


@pytest.mark.parametrize(("provider", "status", "body", "kind"), FAULTS)
def test_a_fault_is_classed_after_one_request(server, provider, status, body, kind):
    failure = respond(server.model(provider, Whole(status, body, {"x-should-retry": "true"})))
    assert (failure.kind, len(server.requests)) == (kind, 1)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": "600.5"}, 600.5),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
    ],
)
def test_retry_after_is_returned_and_not_waited_for(server, provider, headers, seconds):
    failure = respond(server.model(provider, Whole(429, error("Slow down"), headers)))
    assert (failure.kind, failure.retry_after, failure.usage) == ("rate_limited", seconds, Usage())


def test_retry_after_may_be_a_date(server):
    limited = Whole(429, "", {"retry-after": formatdate(time.time() + 1000, usegmt=True)})
    assert 900 < respond(server.model("openai", limited)).retry_after <= 1000


def test_the_runtime_alone_retries(server, provider):
    run = agent(server.model(provider, Whole(503, error("Overloaded")))).run("Hello?")
    assert (run.status, len(server.requests)) == (RunStatus.INTERRUPTED, 3)
    assert "Overloaded" in run.stop_reason


def test_a_bad_key_is_named_with_its_remedy_and_never_shown(server, provider):
    model = server.model(provider, Whole(401, error("Wrong key: hunter2")), key="hunter2")
    run = agent(model).run("Hello?")
    assert (run.status, len(server.requests)) == (RunStatus.ADAPTER_FAILED, 1)
    assert f"set SAYSO_{provider.upper()}_KEY" in run.stop_reason
    assert "hunter2" not in repr(run.events) + repr(model) + repr(vars(model)["_endpoint"])


def test_an_unknown_model_is_unavailable(server, provider):
    failure = respond(server.model(provider, Whole(404, error("model m not found"))))
    assert failure.kind is FailureClass.UNAVAILABLE
    assert "model m not found" in failure.message and "check the model's name" in failure.message


def test_a_server_that_is_down_is_named(provider):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and never listening.
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        failure = respond(llm(f"{provider}:m", url=url))
    assert (failure.kind, failure.usage) == ("transient", Usage())
    assert f"cannot connect to {url}" in failure.message and "start the server" in failure.message


def test_a_truncated_reply_runs_no_tool_and_is_repaired(server, provider):
    run = agent(server.model(provider, Say("So", CALLS, ending="truncated"), Say("Short."))).run("Go.")
    assert (run.text, run.results, run.spent.tokens) == ("Short.", (), 2 * (READ + WRITTEN))
    assert "much shorter" in str(server.requests[1].body)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_a_refused_reply_runs_no_tool_and_is_not_retried(server, provider):
    run = agent(server.model(provider, Say("No", CALLS, ending="refused"))).run("Go.")
    assert (run.status, run.results, len(server.requests)) == (RunStatus.ADAPTER_FAILED, (), 1)
    assert "declined" in run.stop_reason


def test_a_refusal_inside_a_completed_response_is_a_refusal(server):
    first, *rest = responses(Say(calls=CALLS))
    refusal = {"type": "response.refusal.done", "refusal": "I cannot help."}
    failure = respond(server.model("openai", Events([first, refusal, *rest])))
    assert failure.kind is FailureClass.REFUSED and "I cannot help." in failure.message


def test_a_failed_response_keeps_its_usage(server):
    *events, last = responses(Say(calls=CALLS))
    failed = last["response"] | {"status": "failed", **error("Oops", code="server_error")}
    failure = respond(
        server.model("openai", Events([*events, {"type": "response.failed", "response": failed}]))
    )
    assert (failure.kind, failure.usage) == ("transient", Usage(READ, WRITTEN))


def test_a_context_that_fills_during_the_reply_is_an_overflow(server):
    failure = respond(server.model("anthropic", Say("So", ending="model_context_window_exceeded")))
    assert failure.kind is FailureClass.TOO_LONG


def test_an_unknown_stop_reason_is_unfinished(server, provider):
    failure = respond(server.model(provider, Say("So", CALLS, ending="novel_reason")))
    assert (failure.kind, failure.code) == ("transient", "unfinished")


@pytest.mark.parametrize("how", ["drop", "close", "{not json"])
def test_a_stream_that_breaks_runs_no_tool_and_is_tried_again(server, provider, how):
    run = agent(server.model(provider, Broken(how), Say("Whole."))).run("Go.")
    assert (run.text, run.results) == ("Whole.", ())
    assert [e.failure_class for e in run.events if e.kind == "model_failed"] == ["transient"]


@pytest.mark.parametrize(
    ("provider", "event", "kind"),
    [
        ("openai", {"type": "error", "code": "rate_limit_exceeded", "message": "Later"}, "rate_limited"),
        ("openai", {"type": "error", **error("Later", code="insufficient_quota")}, "quota"),
        ("anthropic", {"type": "error", **error("Later", type="overloaded_error")}, "transient"),
        ("ollama", {"error": "Later"}, "transient"),
        ("compatible", error("Later", type="exceed_context_size_error"), "too_long"),
    ],
)
def test_an_error_inside_a_stream_is_classed(server, provider, event, kind):
    failure = respond(server.model(provider, Broken(event)))
    assert failure.kind == kind and "Later" in failure.message


@pytest.mark.parametrize("answer", [Say(), Whole(200, "<html>A web page</html>"), Whole(200, [])])
def test_an_empty_or_foreign_reply_is_the_models_fault(server, provider, answer):
    run = agent(server.model(provider, answer)).run("Hello?")
    assert run.status is RunStatus.INTERRUPTED and "the model failed (transient)" in run.stop_reason


@pytest.mark.parametrize("headers", [{}, {"retry-after": "60"}])
def test_the_defaults_wait_out_a_servers_rate_limit(server, provider, headers):
    limits, clock = [Whole(429, error("Slow down"), headers)] * 5, FakeClock()
    run = Agent(server.model(provider, *limits, Say("Done.")), runs=Runs(clock=clock)).run("Go.")
    assert run.text == "Done." and sum(clock.sleeps) > 60


def test_a_run_is_resumed_once_its_server_is_back(server, provider):
    model = server.model(provider, *[Whole(503, error("Down"))] * 6, Say("Done."))
    made = Agent(model, runs=Runs(clock=FakeClock()))
    assert made.run("Go.", run_id="r").status is RunStatus.INTERRUPTED
    assert made.resume("r").text == "Done."


@pytest.mark.parametrize(
    "stall", [SILENCE, Broken("stall"), Broken("drip")], ids=["silent", "stalled", "endless"]
)
def test_a_stall_is_cut_off_and_the_server_is_told(server, provider, stall):
    model = server.model(provider, Say("Warm."), stall, Say("At last."))
    agent(model).run("Hello?")
    run = agent(model, model_timeout=1).run("Hello?")
    failed = next(event for event in run.events if event.kind == "model_failed")
    assert (failed.failure_class, failed.cutoff.reclaimed, run.text) == ("timeout", True, "At last.")
    assert server.requests[1].hung_up.wait(10)
