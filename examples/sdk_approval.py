"""An SDK tool that needs approval. The run pauses, this process exits, and a later one finishes it.

python examples/sdk_approval.py
sayso approve ID --app examples/sdk_approval.py:bridge
"""

import sys
from pathlib import Path

from agents import Agent, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from sayso.integrations.openai_agents import Bridge


@function_tool(needs_approval=True)
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    with Path("cancelled.txt").open("a") as file:
        print(order_id, file=file)
    return f"Order {order_id} is cancelled."


def reply(call):
    """Stands in for an LLM: it proposes the call, then repeats what came of it."""
    if result := call.input[-1].get("output"):
        return [assistant_message(result)]
    return [function_call("cancel_order", {"order_id": "A-17"}, call_id="1")]


bridge = Bridge(
    Agent(name="orders", model=ScriptedModel([ModelStep.respond(reply)] * 2), tools=[cancel_order])
)

if __name__ == "__main__":
    for preview in bridge.run("Cancel order A-17.").interruptions:
        print(f"{preview}\n\nNothing has changed yet. To go on:")
        print(f"  sayso approve {preview.id} --app {sys.argv[0]}:bridge")
