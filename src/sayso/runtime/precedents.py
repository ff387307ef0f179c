"""A rejected call is not asked again, and an identical write gets the first one's receipt."""

from collections.abc import Iterator

from sayso.core import events as e
from sayso.core.fold import exactly
from sayso.core.state import CallState, State
from sayso.runtime.results import record_failure
from sayso.runtime.session import Session
from sayso.runtime.tickets import Ticket
from sayso.runtime.views import View


def answered_before(ticket: Ticket) -> bool:
    """Give the call its precedent's outcome, if it has one anywhere in the run's family."""
    run, call, tool = ticket.run, ticket.state, ticket.tool
    first = _precedent(ticket) if tool._access is e.Access.WRITE else None
    if first is None or first.result is None:
        return False
    if first.result.failure and not call.decision:  # A yes to this very call outweighs a no to its twin.
        record_failure(run, call, first.result.failure)
    elif first.landed and not tool.repeatable:
        run.record(
            e.ToolCompleted(call=call.number, tool=tool.name, receipt_of=first.key, value=first.result.value)
        )
    return call.result is not None


def _precedent(ticket: Ticket) -> CallState | None:
    text = exactly(ticket.call)
    if own := ticket.run.state.settled.get(text):
        return own
    # Another agent's tool may share this one's name and be another thing.
    theirs = (state.settled.get(text) for state in _relatives(ticket.run))
    same = [
        call
        for call in theirs
        if call and call.cleared and call.cleared.definition == ticket.tool._definition
    ]
    return max(same, key=lambda call: call.landed, default=None)


def _relatives(run: Session) -> Iterator[State]:
    if run.parent or any(tool._child for tool in run.setup.tools):
        root = run.lineage[0].journal
        yield from (view.state for view in View.of(root.store, root.lease.record).family)
