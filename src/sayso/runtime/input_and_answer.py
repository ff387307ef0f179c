"""Checking a run's input with guardrails, and its answer with its type, checks and guardrails."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from sayso.core import events as e
from sayso.core.decide import CheckAnswer
from sayso.core.failures import FailureClass
from sayso.core.statuses import RunStatus
from sayso.core.values import as_text
from sayso.runtime.checks import Accept, Check, Draft, Revise
from sayso.runtime.execution.conversion import jsonable, storable_usage
from sayso.runtime.session import Session
from sayso.runtime.tools.guardrails import first_objection, name_of
from sayso.runtime.tools.parameters import MalformedError


async def admit(run: Session) -> None:
    """The user's messages in an imported history pass the guardrails too: they may never have."""
    started = run.state.started
    for text in [*(it.user for it in started.history or () if it.user), started.input]:
        if objection := await first_objection(run.setup.config.input_guardrails, text, run.call_hook):
            run.record(e.GuardrailTripped(stage="input", message=objection.message))
            return
    run.record(e.RunAdmitted())


async def check_answer(run: Session, command: CheckAnswer) -> None:
    """Check the answer's type, then run each completion check, then the output guardrails."""
    verdict = _parse_draft(run, command)
    for check in run.setup.config.checks:
        if isinstance(verdict, e.AnswerAccepted):
            verdict = await _run_check(run, check, verdict, command.last_chance)
    if isinstance(verdict, e.AnswerAccepted):
        verdict = _wrong_output_type(run, verdict) or verdict
    run.record(
        await _run_output_guardrails(run, verdict) if isinstance(verdict, e.AnswerAccepted) else verdict
    )


def _wrong_output_type(run: Session, answer: e.AnswerAccepted) -> e.AnswerRefused | None:
    """A check may replace the output, and what it gives must be of the agent's type too."""
    try:
        if run.setup.output and (answer.output is not None or answer.status is RunStatus.COMPLETED):
            run.setup.output.typed(answer.output)
    except MalformedError as error:
        return e.AnswerRefused(
            failure_class=FailureClass.BUG, problems=(f"its checks left no fit output. {error}",)
        )
    return None


def _parse_draft(run: Session, command: CheckAnswer) -> e.AnswerAccepted | e.AnswerRefused:
    setup, reply = run.setup, command.draft
    try:
        output = (
            setup.output.read(reply) if setup.output and not setup.config.output_from_checks else reply.output
        )
    except MalformedError as error:
        return e.AnswerRefused(failure_class=FailureClass.MALFORMED, problems=(str(error),))
    return e.AnswerAccepted(
        status=RunStatus.COMPLETED, text=reply.text or as_text(output), output=jsonable(output)
    )


async def _run_check(
    run: Session, check: Check, so_far: e.AnswerAccepted, last_chance: bool
) -> e.AnswerAccepted | e.AnswerRefused:
    state = run.state
    draft = Draft(
        so_far.text, so_far.output, state.started.input, state.results, state.revisions, last_chance
    )
    # It may load a model, so only the time budget bounds it.
    outcome = await run.call_hook(partial(check, draft), math.inf)
    if isinstance(outcome.value, Accept | Revise) and (usage := storable_usage(outcome.value.usage)):
        run.record(e.CheckCharged(usage=usage, cost=max(0.0, float(outcome.value.cost))))
    match outcome.failure or outcome.value:
        case None:
            return so_far
        case Accept() as accepted:
            return _amend(so_far, accepted)
        case Revise(problems=problems):
            listed = [problems] if isinstance(problems, str) else problems
            return e.AnswerRefused(failure_class=FailureClass.UNVERIFIED, problems=_texts(listed))
    fault = outcome.failure.message if outcome.failure else "it must return Accept, Revise or None"
    return e.AnswerRefused(
        failure_class=FailureClass.BUG, problems=(f"{name_of(check)} could not run: {fault}",)
    )


def _amend(so_far: e.AnswerAccepted, accepted: Accept) -> e.AnswerAccepted:
    """Apply a check's changes. It cannot turn an earlier check's status back into `completed`."""
    return replace(
        so_far,
        status=RunStatus(accepted.status) if so_far.status is RunStatus.COMPLETED else so_far.status,
        text=so_far.text if accepted.text is None else jsonable(str(accepted.text)),
        output=so_far.output if accepted.output is None else jsonable(accepted.output),
        unanswered=(*so_far.unanswered, *_texts(accepted.unanswered)),
        reason=jsonable(str(accepted.reason)) or so_far.reason,
    )


async def _run_output_guardrails(run: Session, answer: e.AnswerAccepted) -> e.Event:
    """Guardrails see all that the caller would get: the text, and the output where that is more."""
    output = "" if answer.output is None else as_text(answer.output)
    for text in dict.fromkeys([answer.text, output or answer.text]):
        if objection := await first_objection(run.setup.config.output_guardrails, text, run.call_hook):
            return e.GuardrailTripped(stage="output", message=objection.message)
    return answer


def _texts(items: Iterable[object]) -> tuple[str, ...]:
    return tuple(jsonable(str(item)) for item in items)
