"""The smallest gated agent. It pauses, this process exits, and a later one finishes the run.

python examples/ticket_label.py
sayso approve ID --app examples/ticket_label.py:agent
"""

import json
import sys
from pathlib import Path

from sayso import Agent, BudgetLimits, Effect, tool
from sayso.testing import ScriptedModel, call

TICKETS = Path("tickets.json")


def labels() -> dict[str, str]:
    return json.loads(TICKETS.read_text()) if TICKETS.exists() else {"T-100": "new"}


def describe(ticket_id: str, label: str) -> Effect:
    # If someone relabels the ticket while the call waits, the version differs and the approval is void.
    return Effect(
        f"Label {ticket_id} as {label}.", resource=ticket_id, version=labels().get(ticket_id), reversible=True
    )


@tool(needs_approval=True, describe=describe)
def apply_ticket_label(ticket_id: str, label: str) -> str:
    """Put a label on a ticket."""
    TICKETS.write_text(json.dumps(labels() | {ticket_id: label}))
    return f"{ticket_id} is labelled {label}."


model = ScriptedModel(
    [
        call("apply_ticket_label", ticket_id="T-100", label="billing-review"),
        lambda request: request.messages[-1].text,
    ]
)
agent = Agent(
    model,
    [apply_ticket_label],
    name="ticket-label",
    limits=BudgetLimits(max_steps=8, max_tool_calls=6, max_tool_attempts=10),
)

if __name__ == "__main__":
    run = agent.run("Label T-100 as billing-review.")
    for preview in run.interruptions:
        print(f"{preview}\n\nNothing has changed yet. Decide with one of:")
        print(f"  sayso approve {preview.id} --app {sys.argv[0]}:agent")
        print(f"  sayso reject {preview.id} --reason 'not about billing' --app {sys.argv[0]}:agent")
