"""The default planner: local and deterministic. It sees a run's messages and keeps nothing else."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from sayso.core.budgets import Price, Usage
from sayso.core.model import Call, Message, Model, ModelRequest, Reply, ToolResult, UserMessage
from sayso.encoders import LocalModels
from sayso.research import wording
from sayso.research.brief import DEFAULT_WORDS
from sayso.research.drafts import NO_EVIDENCE, Outline
from sayso.research.inquiry import Calls, Finding, Inquiry
from sayso.research.judges import Judges
from sayso.research.question import parts
from sayso.research.rejection import Rejection
from sayso.research.selection import Selection

# Each part takes a search, and the default budget has room for this many.
MOST_PARTS = 5


class LocalPlanner(Model):
    """Searches, then quotes the sentences that answer, or says that none does."""

    name = "local planner"
    price = Price(0, 0)

    def __init__(
        self,
        words: int = DEFAULT_WORDS,
        models: LocalModels | None = None,
        rejection: Rejection | None = None,
    ) -> None:
        self._rejection = rejection
        self._words = words
        self._judges = Judges(models or LocalModels())

    def respond(self, request: ModelRequest) -> Reply:
        *earlier, asked = (m.text for m in request.messages if isinstance(m, UserMessage))
        calls = Calls(_results(request.messages))
        questions = parts(asked, tuple(earlier))
        pursued = questions[:MOST_PARTS]
        steps = [Inquiry(q, calls, self._judges, alone=len(pursued) == 1).pursue() for q in pursued]
        if proposals := {str(step.arguments): step for step in steps if isinstance(step, Call)}:
            return Reply(calls=tuple(proposals.values()), usage=Usage())
        outline = self._outline([step for step in steps if isinstance(step, Finding)])
        left_out = tuple(question.typed for question in questions[MOST_PARTS:])
        return _draft(replace(outline, unanswered=outline.unanswered + left_out), calls)

    def _outline(self, findings: Sequence[Finding]) -> Outline:
        """Every part gets its answer before any gets support."""
        selection = Selection(self._words)
        answered = [f for n, f in enumerate(findings) if f.add_answer(selection, len(findings) - n)]
        for finding in answered if len(findings) == 1 else ():
            finding.add_support(selection)
        return Outline(
            tuple(wording.claims(selection.chosen)),
            answer=findings[0].span if len(findings) == 1 else None,
            unanswered=tuple(
                part for f in findings for part in (f.gaps if f in answered else [f.question.typed])
            ),
            refusal=next((f.refusal for f in findings if f.refusal), None),
            notes=tuple(dict.fromkeys(note for finding in findings for note in finding.notes)),
        )


def _results(messages: Sequence[Message]) -> list[ToolResult]:
    start = max(index for index, message in enumerate(messages) if isinstance(message, UserMessage))
    return [message for message in messages[start:] if isinstance(message, ToolResult)]


def _draft(outline: Outline, calls: Calls) -> Reply:
    lines = [f"{claim.bullet} {claim.text} [{claim.sources[0]}]".lstrip() for claim in outline.claims]
    text = "\n".join(lines) or f"{NO_EVIDENCE} in {calls.collection}"
    return Reply(text, output=msgspec.json.decode(msgspec.json.encode(outline)), usage=Usage())
