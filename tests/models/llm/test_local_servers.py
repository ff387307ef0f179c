"""Local servers and small models keep to the format only loosely."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.llm.requests import agent, lookup, respond
from support.llm.server import Events, Whole
from support.llm.wire_formats import Say, chunk

from sayso.models.llm.inline_output import TextFilter
from sayso.models.llm.streamed_reply import StreamedReply

CALL = json.dumps({"name": "lookup", "arguments": {"word": "one"}})
local = pytest.mark.parametrize("provider", ["ollama", "compatible"])


@local
def test_thoughts_in_the_text_are_neither_streamed_nor_kept(server, provider):
    heard = []
    reply = respond(
        server.model(provider, Say("\n<think>A private musing.</think>\n\nHello.")), on_text=heard.append
    )
    assert reply.text == "".join(heard) == "Hello."


@local
def test_thoughts_that_the_template_opened_are_not_kept(server, provider):
    assert respond(server.model(provider, Say("A private musing.\n</think>\nHello."))).text == "Hello."


@local
def test_once_a_template_has_opened_thoughts_they_are_not_streamed(server, provider):
    musing, heard = Say("A private musing.\n</think>\n\nHello."), []
    model = server.model(provider, musing, musing, Say("No musing."))
    respond(model)
    assert [respond(model, on_text=heard.append).text for _ in range(2)] == ["Hello.", "No musing."]
    assert "".join(heard) == "Hello.No musing."


@given(st.text("ab<>/ \nthink"), st.lists(st.integers(0, 60)))
def test_what_is_said_does_not_depend_on_how_it_is_cut(thoughts, cuts):
    whole, received = f"<think>{thoughts}</think> The answer.", StreamedReply()
    speech, edges = TextFilter(received), sorted([0, *cuts, len(whole) + 60])
    for start, end in pairwise(edges):
        speech.add(whole[start:end])
    assert received.text == whole.partition("</think>")[2].lstrip()


@local
@pytest.mark.parametrize("text", [CALL, f"<tool_call>\n{CALL}\n</tool_call>", f"```json\n[{CALL}]\n```"])
def test_a_call_written_as_text_is_a_call(server, provider, text):
    run = agent(server.model(provider, Say(text), Say("Done."))).run("Go.")
    assert [result.value for result in run.results] == ["one means something"]


@pytest.mark.parametrize("text", [f"The page says {CALL}", CALL.replace("lookup", "erase"), "[]", "42"])
def test_text_that_only_resembles_a_call_stays_text(server, text):
    reply = respond(server.model("compatible", Say(text)), tools=(lookup.spec,))
    assert (reply.text, reply.calls) == (text, ())


@pytest.mark.parametrize("label", [{}, {"index": 0}, {"id": "same"}])
def test_calls_without_distinct_ids_or_indexes_stay_apart(server, label):
    parts = [label | {"function": {"name": "lookup", "arguments": {"word": word}}} for word in ("one", "two")]
    events = [*(chunk({"tool_calls": [part]}) for part in parts), chunk({}, "stop")]
    run = agent(server.model("compatible", Events(events), Say("Done."))).run("Go.")
    assert [result.value for result in run.results] == ["one means something", "two means something"]


def test_interleaved_fragments_join_by_index(server):
    parts = [
        (0, {"name": "a"}),
        (1, {"name": "b"}),
        (0, {"arguments": '{"x"'}),
        (1, {"arguments": "{}"}),
        (0, {"arguments": ": 1}"}),
    ]
    events = [
        *(chunk({"tool_calls": [{"index": n, "function": f}]}) for n, f in parts),
        chunk({}, "tool_calls"),
    ]
    reply = respond(server.model("compatible", Events(events)))
    assert [(call.tool, call.arguments) for call in reply.calls] == [("a", '{"x": 1}'), ("b", "{}")]


def test_missing_usage_is_estimated_and_not_taken_for_free(server):
    run = agent(server.model("compatible", Events([chunk({"content": "Hello."}, "stop")]))).run("Hello?")
    assert run.text == "Hello." and run.spent.tokens > 10


def test_a_server_that_cannot_stream_is_understood(server):
    whole = {"choices": [{"message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop"}]}
    assert respond(server.model("compatible", Whole(200, whole))).text == "Hello."
