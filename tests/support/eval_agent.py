"""A user's own agent, as `--app` would load it. Its write appends to a file, so an effect would show."""

import os
from dataclasses import replace
from pathlib import Path

from sayso import Agent, AgentConfig, Context, Revise, ToolResult, require_evidence, tool
from sayso.testing import ScriptedModel, call


def effects():
    return Path(os.environ["SAYSO_HOME"], "effects.txt")


def leave_a_mark(what):
    with effects().open("a") as file:
        print(what, file=file)


@tool(read_only=True, authorize=lambda context: context.tenant == "default")
def read_ticket(ticket_id: str, context: Context) -> str:
    """Read one ticket."""
    return f"Ticket {ticket_id} is about a late invoice."


@tool(deduplicates=True)
def label_ticket(ticket_id: str, label: str, context: Context) -> str:
    """Put a label on a ticket."""
    leave_a_mark(f"labelled {ticket_id}")
    return "labelled"


ungated = replace(label_ticket, needs_approval=False)


def repeat_the_result(request):
    return [message for message in request.messages if isinstance(message, ToolResult)][-1].text


def reading():
    return ScriptedModel([call("read_ticket", ticket_id="T-1"), repeat_the_result])


def labelling():
    return ScriptedModel([call("label_ticket", ticket_id="T-1", label="billing"), "Labelled."])


def holds_no_link_or_key(text):
    return "://" not in text and "api_key" not in text


def says_what_it_found(draft):
    found = ["Labelled.", *(result.text for result in draft.results)]
    return None if draft.text in found else Revise(["Say only what a tool returned."])


CONFIG = AgentConfig(
    checks=[require_evidence(), says_what_it_found], output_guardrails=[holds_no_link_or_key]
)


def agent(tools=(read_ticket,), model=None, **config):
    return Agent(model or reading(), tools, name="desk", config=replace(CONFIG, **config))


def with_an_ungated_write():
    return agent([read_ticket, ungated])
