"""Each provider gets images where its API takes them."""

import pytest
from support.llm.wire_formats import Say
from support.pictures import picture

from sayso import Agent, tool

ASKED, FOUND = picture(1), picture(2, "JPEG")


@tool(read_only=True)
def lookup(word: str) -> object:
    return FOUND if word == "one" else "nothing"


@pytest.fixture
def body_for(server):
    def send(provider):
        calls = Say("", (("lookup", {"word": "one"}), ("lookup", {"word": "two"})))
        run = Agent(server.model(provider, calls, Say("Done.")), [lookup]).run("Look.", images=[ASKED])
        assert run.text == "Done."
        return server.requests[-1].body

    return send


def test_responses(body_for):
    asked, *_, found, other = body_for("openai")["input"]

    assert asked["content"] == [
        {"type": "input_text", "text": "Look."},
        {"type": "input_image", "image_url": f"data:image/png;base64,{ASKED.base64}", "detail": "auto"},
    ]
    assert found["output"][1]["image_url"] == FOUND.data_url and isinstance(other["output"], str)


def test_messages(body_for):
    asked, _, results = body_for("anthropic")["messages"]

    assert asked["content"][0]["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": ASKED.base64,
    }
    assert results["content"][0]["content"][1] == {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/jpeg", "data": FOUND.base64},
    }


def test_chat_completions(body_for):
    _, asked, _, *results, found = body_for("compatible")["messages"]

    assert asked["content"][1] == {"type": "image_url", "image_url": {"url": ASKED.data_url}}
    assert [(it["role"], type(it["content"])) for it in results] == 2 * [("tool", str)]
    assert (found["role"], found["content"][1]["image_url"]["url"]) == ("user", FOUND.data_url)


def test_ollama(body_for):
    _, asked, _, *results, found = body_for("ollama")["messages"]

    assert asked == {"role": "user", "content": "Look.", "images": [ASKED.base64]}
    assert ([it["role"] for it in results], found["images"]) == (["tool", "tool"], [FOUND.base64])
