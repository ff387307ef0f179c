"""One attempt of a model, and an agent with one tool."""

import asyncio

from sayso import Agent, AgentConfig, ModelRequest, RetryPolicy, ToolError, UserMessage, tool


@tool(read_only=True)
def lookup(word: str = "nothing") -> str:
    """Look a word up."""
    if word == "missing":
        raise ToolError("no such word")
    return f"{word} means something"


def respond(model, **request):
    request.setdefault("messages", (UserMessage("Hello?"),))
    return asyncio.run(model.respond(ModelRequest(**request)))


def agent(model, *, output_type=None, limits=None, **config):
    config = AgentConfig(system_prompt="Be brief.", retry=RetryPolicy(first_delay=0), **config)
    return Agent(model, [lookup], config=config, output_type=output_type, limits=limits)
