"""The console's words for statuses, verdicts, times and amounts."""

import re
from dataclasses import replace
from enum import StrEnum

from sayso.core import events as e
from sayso.core.approvals import ApprovalPolicy, Preview
from sayso.core.clock import iso, moment
from sayso.core.model import Call
from sayso.core.principal import APPROVER
from sayso.core.result import Run
from sayso.core.statuses import RunStatus
from sayso.core.text import ago, clip, duration
from sayso.core.values import as_text
from sayso.redaction import redact_secrets
from sayso.research.reports.report import Report
from sayso.research.saving.agent import TOOL as SAVE
from sayso.server.service.outcomes import Fate

# A message is `what; remedy`. This is a remedy that names a command, a flag or the API's document.
_COMMAND_ADVICE = re.compile(
    r"(?:; |, or )(?:(?!; |, or ).)*?(?:`sayso |(?<=\s)--[a-z]|/openapi\.json)[^;\n]*"
)


class Outcome(StrEnum):
    """Statuses that share a colour. Only `completed` has the colour of success."""

    COMPLETED = "completed"
    NO_EVIDENCE = "no evidence"
    EXHAUSTED = "exhausted"
    REFUSED = "refused"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNFINISHED = "unfinished"

    @property
    def tone(self) -> str:
        return self.name.lower()


STATUSES = {
    RunStatus.QUEUED: (Outcome.UNFINISHED, "It is waiting for a worker."),
    RunStatus.RUNNING: (Outcome.UNFINISHED, "It is under way."),
    RunStatus.AWAITING_APPROVAL: (Outcome.UNFINISHED, "It is waiting for a person's decision."),
    RunStatus.AWAITING_ANSWER: (Outcome.UNFINISHED, "It has a question for the person who started it."),
    RunStatus.OUTCOME_UNKNOWN: (Outcome.UNFINISHED, "A write was sent, and nobody knows yet if it landed."),
    RunStatus.INTERRUPTED: (Outcome.UNFINISHED, "It stopped partway, and can be resumed."),
    RunStatus.COMPLETED: (Outcome.COMPLETED, "It finished."),
    RunStatus.NO_EVIDENCE: (Outcome.NO_EVIDENCE, "What it read holds no answer."),
    RunStatus.UNVERIFIED: (Outcome.FAILED, "Its answer did not pass the check, so it is withheld."),
    RunStatus.BUDGET_EXHAUSTED: (Outcome.EXHAUSTED, "It spent a budget before it finished."),
    RunStatus.DENIED: (Outcome.REFUSED, "It tried something that it may not do."),
    RunStatus.REJECTED: (Outcome.REFUSED, "A person said no."),
    RunStatus.APPROVAL_EXPIRED: (Outcome.REFUSED, "Nobody decided in time, so the call did not run."),
    RunStatus.REPEATED: (Outcome.EXHAUSTED, "It was going in circles, and was stopped."),
    RunStatus.MALFORMED: (Outcome.FAILED, "The model's calls could not be understood."),
    RunStatus.BLOCKED: (Outcome.REFUSED, "A guardrail stopped it."),
    RunStatus.ADAPTER_FAILED: (Outcome.FAILED, "A model or a source that it needs failed."),
    RunStatus.CANCELLED: (Outcome.CANCELLED, "It was cancelled."),
}
VERDICTS = {
    "quoted": "These are the source's own words.",
    "supported": "The verifier found support for this in the source. That does not make it true.",
    "contradicted": "The source says otherwise.",
    "unsupported": "The verifier found no support for this.",
    "not_checked": "This states no fact, so there was nothing to check.",
    "conflict": "These sources disagree.",
    "mention": "This document holds the phrase.",
    "nearest": "This came close to the question, and is not an answer to it.",
}
# Each with its colour. Only a call that ran is green.
FATES = {
    Fate.WAITING: ("unfinished", "It waits for a decision."),
    Fate.DECIDED: ("unfinished", "Its run has yet to act on that."),
    Fate.SENT: ("unfinished", "It is being sent."),
    Fate.UNKNOWN: ("warn", "It was sent, and may or may not have landed."),
    Fate.RAN: ("good", "It ran."),
    Fate.FAILED: ("bad", "It failed."),
    Fate.REJECTED: ("refused", "It did not run."),
    Fate.EDITED: ("plain", "This version did not run."),
    Fate.EDIT_REFUSED: ("bad", "The edit was refused, and the call was left as it was."),
    Fate.VOID: ("warn", "Void: something changed, so this call did not run."),
    Fate.EXPIRED: ("warn", "It was not decided and run in time, so this call did not run."),
    Fate.NOT_RUN: ("plain", "It was stopped first, so this call did not run."),
}


def without_commands(message: str) -> str:
    """For a person in a browser, who has no terminal on the server."""
    return _COMMAND_ADVICE.sub("", message)


def outcome_of(status: str) -> Outcome:
    return STATUSES[RunStatus(status)][0]


def meaning_of(status: str) -> str:
    return STATUSES[RunStatus(status)][1]


def label(name: str) -> str:
    return sentence(name.replace("_", " "))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def amount(value: float | None) -> str:
    """A cost or a count, with as many decimals as its size needs."""
    if value is None:
        return "–"
    return f"{value:,.0f}" if value == int(value) else f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def deciders(policy: ApprovalPolicy) -> str:
    """On a server only a role decides, even where the policy would let the requester."""
    return replace(policy, roles=policy.roles or (APPROVER,)).deciders


def headline(run: Run) -> str:
    """A run's title: the first line of its input, or the call that it proposed."""
    if isinstance(run.output, Report):
        return clip(run.output.title, 120)
    started = run.events[0]
    if isinstance(started, e.RunStarted) and started.proposal:
        return clip(redact_secrets(_proposed(started.proposal)), 120)
    return clip(run.input.strip().partition("\n")[0], 120) or run.id


def call_of(preview: Preview) -> str:
    """The call with its arguments, which alone tell two calls apart if their tool describes no effect."""
    return clip(redact_secrets(str(Call(preview.tool, preview.arguments))), 300)


def _proposed(call: Call) -> str:
    saves = call.tool == SAVE and isinstance(call.arguments, dict) and call.arguments.get("path")
    return f"Save a brief as {saves}" if saves else str(call)


FILTERS = (
    label,
    sentence,
    duration,
    ago,
    moment,
    iso,
    amount,
    deciders,
    headline,
    call_of,
    without_commands,
    as_text,
)
