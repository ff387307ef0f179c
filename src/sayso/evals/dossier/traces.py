"""A run's timeline, annotated for a reviewer of the dossier."""

from collections.abc import Iterator

from sayso.core import events as e
from sayso.core.result import Run
from sayso.traces.text_timeline import Entry, entries

_NOTES: dict[type[e.Event], str] = {
    e.RunStarted: "The caller and the limits are stored before anything runs.",
    e.RunAdmitted: "The input guardrails, if any, had no objection.",
    e.ModelRequested: "A step is charged before the request is sent.",
    e.ModelReplied: "A reply only proposes; it has no effect yet.",
    e.ModelFailed: "The failure's class decides whether it is retried.",
    e.ToolAuthorized: "The gate found the tool, checked the arguments and authorised the call.",
    e.ToolDenied: "A policy event. It is never retried.",
    e.ToolStarted: "The attempt is stored before it is made.",
    e.ToolCompleted: "The result is kept as evidence, and as untrusted data.",
    e.ToolFailed: "The failure's class decides what follows.",
    e.ApprovalRequested: "The exact arguments go to a person.",
    e.ApprovalDecided: "The decision is signed, and covers this one call.",
    e.RunPaused: "Nothing more runs until someone acts.",
    e.RunResumed: "The call is validated again before it runs.",
    e.AnswerRefused: "A check outside the model sent the draft back.",
    e.AnswerAccepted: "The checks, not the model, let the draft stand and set the status.",
    e.GuardrailTripped: "A guardrail stops the run.",
    e.RunCompleted: "One named status, with what was spent.",
}


def annotated(run: Run) -> Iterator[tuple[Entry, str]]:
    """Each line of the timeline, with a note the first time that its kind of event comes."""
    notes = dict(_NOTES)
    return ((entry, notes.pop(type(entry.event), "")) for entry in entries(run))
