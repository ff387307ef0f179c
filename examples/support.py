"""A support agent reads a ticket and the policy, and may only propose a refund.

python examples/support.py                     nobody approves, so nothing happens
python examples/support.py --approve-refund    a real, one-use decision; the refund is a simulation
"""

import argparse
import json
from decimal import Decimal

from sayso import (
    Agent,
    AgentConfig,
    ApprovalPolicy,
    BudgetLimits,
    Effect,
    FailureClass,
    ModelRequest,
    Principal,
    ToolError,
    require_evidence,
    tool,
)
from sayso.testing import ScriptedModel, call

TICKETS = {"T-1001": {"customer": "Ada", "complaint": "I was charged twice.", "charges": ["49.00", "49.00"]}}
POLICY = "A duplicate charge is refunded in full, once a support lead has approved it."

SAM = Principal("sam")
LEE = Principal("lee", roles=["support-lead"])


@tool(read_only=True)
def get_ticket(ticket_id: str) -> dict:
    """Read a support ticket."""
    if ticket_id not in TICKETS:
        raise ToolError(f"there is no ticket {ticket_id}", FailureClass.NOT_FOUND)
    return TICKETS[ticket_id]


@tool(read_only=True)
def get_refund_policy() -> str:
    """Read the refund policy."""
    return POLICY


def describe(ticket_id: str, amount: Decimal) -> Effect:
    return Effect(
        f"Record a simulated refund of {amount} USD. No money moves.",
        resource=f"ticket {ticket_id}",
        recipient=get_ticket(ticket_id)["customer"],
    )


@tool(describe=describe, approval=ApprovalPolicy(["support-lead"], reason="a lead decides on every refund"))
def propose_refund(ticket_id: str, amount: Decimal) -> dict:
    """Record what a refund would be. This handler holds nothing that could move money."""
    return {"ticket_id": ticket_id, "amount": amount, "simulation": True, "executed": False}


def report(request: ModelRequest) -> str:
    if request.messages[-1].failure:
        return "The refund proposal was not approved, and no financial action occurred."
    return "The refund was approved and recorded as a simulation (executed=false). No money moved."


model = ScriptedModel(
    [
        [call("get_ticket", ticket_id="T-1001"), call("get_refund_policy")],
        call("propose_refund", ticket_id="T-1001", amount="49.00"),
        report,
    ]
)
agent = Agent(
    model,
    [get_ticket, get_refund_policy, propose_refund],
    name="support",
    limits=BudgetLimits(max_steps=8, max_tool_calls=6, max_tool_attempts=10),
    config=AgentConfig(
        system_prompt="Resolve the ticket by the policy. Say plainly what was and was not done.",
        checks=[require_evidence("get_ticket", "get_refund_policy")],
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--approve-refund", action="store_true", help="approve it as a support lead")
    approve = parser.parse_args().approve_refund

    run = agent.run("Resolve ticket T-1001.", principal=SAM)
    for preview in run.interruptions:
        print(preview, end="\n\n")
        if approve:
            agent.runs.approve(preview.id, fingerprint=preview.fingerprint, principal=LEE)
        else:
            agent.runs.reject(preview.id, "--approve-refund was not given", principal=LEE)

    run = agent.resume(run.id, principal=SAM)
    if run.changed:
        print("Receipt:", json.dumps(run.results[-1].value))
    print(f"Status: {run.status}\n{run.text}")


if __name__ == "__main__":
    main()
