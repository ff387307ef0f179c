"""The one gate that every tool call passes, whoever proposed it and wherever the tool lives.

known tool → schema → normalise → authorise → guardrails → repeat check    this file
→ budget                                                                   `core.decide`
→ duplicates → approval                                                    `duplicate_calls`, `approvals`
→ deadline → result guardrails → size cap                                  `reads`, `writes`, `results`
"""

from copy import deepcopy
from functools import partial
from itertools import chain

from sayso.core import events as e
from sayso.core.failures import Failure, FailureClass
from sayso.core.fold import canonical_call
from sayso.core.state import CallState
from sayso.core.text import clip
from sayso.core.values import Arguments
from sayso.runtime.calls import approvals, origins
from sayso.runtime.calls.duplicate_calls import Duplicates
from sayso.runtime.calls.pending import PendingCall
from sayso.runtime.calls.results import record_failure
from sayso.runtime.execution.conversion import classify
from sayso.runtime.session import Session
from sayso.runtime.tools.definition import Tool
from sayso.runtime.tools.guardrails import UNDECIDED, first_objection, refusal
from sayso.runtime.tools.parameters import MalformedError
from sayso.settings import OPERATING_SYSTEM
from sayso.store import switches


async def screen(run: Session, calls: list[CallState]) -> dict[int, PendingCall]:
    """Screen all of a reply's calls before any runs, so one denial stops them all. Returns the reads."""
    reads = {}
    for call in calls:
        if run.state.ending:
            break
        cleared = await _clear(run, call)
        if isinstance(cleared, Failure) and call.has_a_new_edit:  # Its editor's fault, not the model's.
            run.record(e.EditRefused(call=call.number, message=cleared.message))
            cleared = await _clear(run, call)
        if isinstance(cleared, Failure):
            record_failure(run, call, cleared)
        elif cleared.access is e.Access.READ:
            reads[call.number] = cleared
    return reads


async def _clear(run: Session, call: CallState) -> PendingCall | Failure:
    pending = await _admit(run, call)
    if isinstance(pending, Failure):
        return pending
    is_read, tool = pending.access is e.Access.READ, pending.tool
    run.record(
        e.ToolAuthorized(
            call=call.number,
            tool=tool.name,
            access=pending.access,
            required=tool.required,
            definition=None if is_read else tool.digest,
            arguments=pending.arguments,
        )
    )
    return pending if is_read else await _ask_unless_duplicate(pending) or pending


async def _ask_unless_duplicate(pending: PendingCall) -> Failure | None:
    duplicates = Duplicates(pending)
    if duplicates.share_outcome() or duplicates.find_unfinished():
        return None
    return await approvals.ask_if_needed(pending, duplicates.repeated)


async def recheck(run: Session, call: CallState) -> PendingCall | Failure:
    """Pass a cleared call through the gate again, with the very arguments that were cleared."""
    pending = rebuild_pending(run, call)
    return pending if isinstance(pending, Failure) else await reauthorise(pending) or pending


async def reauthorise(pending: PendingCall) -> Failure | None:
    return await _authorise(pending) or await _guardrails(pending)


def rebuild_pending(run: Session, call: CallState) -> PendingCall | Failure:
    assert call.cleared
    if (tool := run.setup.tools.get(call.cleared.tool)) is None:
        return Failure(FailureClass.DENIED, f"this process has no tool {call.cleared.tool}", UNDECIDED)
    try:
        values = tool.parameters.restore(deepcopy(call.cleared.arguments), _proposed(tool, call))
    except MalformedError:
        values = None
    except Exception as error:
        return classify(error)
    pending = None if values is None else PendingCall(run, call, tool, call.cleared.arguments, values)
    if pending is None or pending.access is not call.access:
        return approvals.ask_again("the tool no longer takes these arguments as they were shown")
    return pending


async def _admit(run: Session, call: CallState) -> PendingCall | Failure:
    tool = _known_tool(run, call)
    pending = tool if isinstance(tool, Failure) else _normalise(run, call, tool)
    if isinstance(pending, Failure):
        return pending
    refused = await _authorise(pending) or await _guardrails(pending)
    return refused or _repeat_check(pending) or _beside_a_question(pending) or pending


def _known_tool(run: Session, call: CallState) -> Tool | Failure:
    name, tools = call.proposal.tool, run.setup.tools
    if (tool := tools.get(name)) is None:
        known = ", ".join(tool.name for tool in tools) or "none"
        return Failure(FailureClass.DENIED, f"there is no tool {clip(name, 80)!r}; the tools are: {known}")
    if len(run.state.bad_arguments.get(name, ())) > 1:
        return Failure(FailureClass.UNAVAILABLE, f"{name} refused its arguments twice; go on without it")
    return tool


def _normalise(run: Session, call: CallState, tool: Tool) -> PendingCall | Failure:
    try:
        return PendingCall(run, call, tool, *tool.parameters.normalise(_proposed(tool, call)))
    except MalformedError as error:
        if call.edits:  # A bad edit goes back to its editor, and does not use up the model's repair.
            run.record(e.EditRefused(call=call.number, message=str(error)))
            return _normalise(run, call, tool)
        return Failure(FailureClass.MALFORMED, f"{tool.name}: {error}")
    except Exception as error:  # A validator's own bug.
        return classify(error)


def _proposed(tool: Tool, call: CallState) -> Arguments:
    """The model's arguments, with people's edits applied."""
    return tool.parameters.given(tool.parameters.given(call.proposal.arguments) | call.edited)


async def _authorise(pending: PendingCall) -> Failure | None:
    run, tool = pending.run, pending.tool
    if switched_off := switches.against_tool(run.journal.switched_off, tool.name, tool.group):
        return switched_off
    # Only a directory can remove an operating-system user, and looking one up means reading a file.
    revocable = run.directory or run.state.started.principal.issuer != OPERATING_SYSTEM
    if revocable and pending.principal is None:
        return Failure(FailureClass.DENIED, "the requester no longer has access")
    for name in tool.from_user:
        origin = pending.origin(name)
        if not (origins.is_trusted(origin) or origin == origins.AMBIGUOUS):  # A person decides on that.
            return Failure(FailureClass.DENIED, f"`{name}` must come from the user; its origin is {origin}")
    configured = (config.authorize for config in run.configs if config.authorize)
    rules = [partial(rule, deepcopy(pending.call), pending.context) for rule in configured]
    for rule in [*rules, pending.hook(tool.authorize)] if tool.authorize else rules:
        if (outcome := await run.call_hook(rule)).value is not True:
            return refusal(FailureClass.DENIED, "authorisation", outcome)
    return None


async def _guardrails(pending: PendingCall) -> Failure | None:
    run = pending.run
    guardrails = chain(*(config.tool_guardrails for config in run.configs), pending.tool.guardrails)
    return await first_objection(guardrails, pending.call, run.call_hook)


def _beside_a_question(pending: PendingCall) -> Failure | None:
    """The answer may be no, and the model must see it before anything is done."""
    if pending.access in (e.Access.READ, e.Access.QUESTION):
        return None
    tools = (pending.run.setup.tools.get(call.proposal.tool) for call in pending.run.state.turn)
    if any(tool and tool.access is e.Access.QUESTION for tool in tools):
        return Failure(FailureClass.STALE, "not run beside a question; propose it again if the answer allows")
    return None


def _repeat_check(pending: PendingCall) -> Failure | None:
    state, call = pending.run.state, pending.call
    if pending.tool.repeatable:
        return None
    if state.repeats.is_stuck_on(call):
        return Failure(FailureClass.REPEATED, "nearly this call gave the same result twice already")
    reads = [
        other.call
        for other in state.turn
        if other.access is e.Access.READ and other.number < pending.state.number
    ]
    if len(reads) > 1 and list(map(canonical_call, reads)).count(canonical_call(call)) > 1:
        return Failure(FailureClass.REPEATED, "one reply proposed this call three times")
    return None
