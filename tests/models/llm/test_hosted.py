"""Stand-ins for hosted Chat Completions servers. Each refuses what its docs or its users say that it does."""

import re

import pytest
from support.llm.requests import agent, lookup, respond
from support.llm.server import Events, Whole
from support.llm.wire_formats import Say, chunk

from sayso import Call, Feedback, Reply, SaysoError, ToolResult, UserMessage, llm

SIGNED = {"google": {"thought_signature": "EjQKMg=="}}
OTHERS = Call("lookup", {"word": "one"}, "call_of_another_model")
HISTORY = (UserMessage("Go."), Reply(calls=(OTHERS,)), ToolResult(OTHERS, "one"), Feedback(("Be brief.",)))


def refusal(status, message):
    return Whole(status, {"error": {"message": message}})


def calls_in(request):
    return [call for message in request.body["messages"] for call in message.get("tool_calls", ())]


def gemini(request):
    if not (calls := calls_in(request)):
        call = {"id": "jm4", "function": {"name": "lookup", "arguments": "{}"}}
        parallel = [
            call | {"extra_content": SIGNED},
            call | {"function": {"name": "lookup", "arguments": {"word": "b"}}},
        ]
        return Events([chunk({"tool_calls": parallel}), chunk({}, "stop")])
    if "extra_content" not in calls[0]:
        return refusal(400, "Function call is missing a thought_signature in functionCall parts.")
    return Say("Done.")


def azure(request):
    if "max_tokens" in request.body:
        return refusal(400, "Unsupported parameter: 'max_tokens' is not supported with this model.")
    return Events([chunk(prompt_filter_results=[]), chunk({"content": "Hello."}, "stop"), "[DONE]"])


def mistral(request):
    roles = " ".join(message["role"] for message in request.body["messages"])
    if "stream_options" in request.body:
        return refusal(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]})
    if not all(re.fullmatch("[a-zA-Z0-9]{9}", call["id"]) for call in calls_in(request)):
        return refusal(400, "Tool call id was call_of but must be a-z, A-Z, 0-9, with a length of 9.")
    if "tool user" in roles:
        return refusal(400, "Unexpected role 'user' after role 'tool'")
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "A private musing."}]}
    parts = [thinking, {"type": "text", "text": "Hel"}]
    return Events([chunk({"content": parts}), chunk({"content": "lo."}, "stop")])


def test_gemini_gets_its_signature_back_on_the_call_that_had_it(server):
    run = agent(server.model("compatible", gemini)).run("Go.")
    assert (run.text, len(server.requests)) == ("Done.", 2)
    assert [call.get("extra_content") for call in calls_in(server.requests[1])] == [SIGNED, None]
    assert "EjQKMg" not in repr(run.events)


@pytest.mark.parametrize(("stand_in", "text"), [(gemini, "Done."), (azure, "Hello."), (mistral, "Hello.")])
def test_a_dialect_is_learnt_once_even_from_another_models_history(server, stand_in, text):
    model = server.model("compatible", stand_in)
    assert respond(model, messages=HISTORY, tools=(lookup.spec,)).text == text
    server.requests.clear()
    assert (respond(model, messages=HISTORY).text, len(server.requests)) == (text, 1)


def test_a_refusal_that_no_rewrite_cures_is_a_failure(server):
    failure = respond(server.model("compatible", refusal(400, "stream_options is wrong")))
    assert (failure.code, len(server.requests)) == ("bad_request", 2)


def test_a_refusal_that_only_quotes_the_request_changes_no_later_one(server):
    def quoting(request):
        return Whole(422, {"detail": [{"msg": "a field is wrong", "input": request.body}]})

    model = server.model("compatible", quoting, quoting, Say("Hello."))
    assert respond(model).code == "bad_request"
    assert respond(model).text == "Hello." and "stream_options" in server.requests[-1].body


@pytest.mark.parametrize(("key", "header"), [("0a1b", "api-key"), ("eyJhbGci.token", "authorization")])
def test_azures_address_is_taken_as_its_portal_gives_it(server, monkeypatch, key, header):
    path = "/v1/deployments/o4/chat/completions?api-version=2025-01-01-preview"
    monkeypatch.setenv("SAYSO_COMPATIBLE_URL", server.url("anthropic") + path)
    monkeypatch.setenv("SAYSO_COMPATIBLE_KEY", key)
    server.script = [azure]
    assert respond(llm("compatible:o4")).text == "Hello."
    sent = server.requests[-1]
    assert (sent.path, [name for name, value in sent.headers.items() if key in value]) == (path, [header])


def test_any_other_query_is_still_refused():
    with pytest.raises(SaysoError, match="query"):
        llm("compatible:m", url="http://localhost/v1?api-version=1&key=secret")


@pytest.mark.parametrize(
    "pieces",
    [
        ["<reasoning>A private musing.</reasoning>Hello."],
        ["<reasoning>A private</reasoning>", "<reasoning> musing.</reasoning>", "Hel", "lo."],
        ["<reas", "oning>A private musing.</rea", "soning>\n<", "reasoning>More.</reasoning>", "Hello."],
    ],
)
def test_bedrocks_reasoning_is_neither_streamed_nor_kept(server, pieces):
    heard, events = [], [*(chunk({"content": piece}) for piece in pieces), chunk({}, "stop")]
    reply = respond(server.model("compatible", Events(events)), on_text=heard.append)
    assert reply.text == "".join(heard) == "Hello."


def test_togethers_word_for_the_end_finishes_a_reply(server):
    assert respond(server.model("compatible", Say("Hello.", ending="eos"))).text == "Hello."
