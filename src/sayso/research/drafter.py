"""An LLM as the research agent's planner. Where it cannot search, the local planner searches for it."""

import asyncio
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sayso.core.budgets import Usage
from sayso.core.failures import Failure, FailureClass
from sayso.core.history import size_of
from sayso.core.model import Feedback, Message, Model, ModelRequest, Reply, ToolResult, UserMessage
from sayso.providers.faults import NO_TOOLS
from sayso.providers.marking import as_data
from sayso.research import prompts
from sayso.research.drafts import NO_EVIDENCE
from sayso.research.evidence import Evidence, found_in
from sayso.research.metering import usage_of
from sayso.research.planner import LocalPlanner
from sayso.runtime.threads import in_thread

# Tokens of passages in one request: a full search and most of a second. Of a known context they get
# half, which leaves a quarter to the reply and a quarter to the prompt and earlier drafts.
_ROOM, _LEAST_ROOM = 12_000, 256
# After this many the model must draft, so that the default budget still covers two revisions.
_MOST_CALLS = 3
_EARLIER_TURNS = 3
_LOCAL_CALL = "local"


@dataclass(frozen=True)
class _Run:
    """A request's messages: the conversation so far, the question, and what has followed it."""

    earlier: tuple[Message, ...]
    question: UserMessage
    since: tuple[Message, ...]

    @classmethod
    def of(cls, messages: tuple[Message, ...]) -> "_Run":
        at, question = [(at, m) for at, m in enumerate(messages) if isinstance(m, UserMessage)][-1]
        return cls(messages[:at][-2 * _EARLIER_TURNS :], question, messages[at + 1 :])

    @property
    def results(self) -> list[ToolResult]:
        return [message for message in self.since if isinstance(message, ToolResult)]

    @property
    def has_looked(self) -> bool:
        return any(result.failure is None for result in self.results)

    @property
    def searched_locally(self) -> bool:
        return any(result.call.id.startswith(_LOCAL_CALL) for result in self.results)

    @property
    def may_search(self) -> bool:
        """Not once it has fumbled a call or made one twice: another such would end the run."""
        calls = [str(result.call) for result in self.results]
        fumbled = any(r.failure and r.failure.kind is FailureClass.MALFORMED for r in self.results)
        return len(set(calls)) == len(calls) < _MOST_CALLS and not (fumbled or self.searched_locally)


class Drafter(Model):
    """Asks the LLM at most once a step, and shows it passages in place of the tools' full results."""

    def __init__(self, llm: Model, planner: LocalPlanner) -> None:
        self.name, self.price = llm.name or type(llm).__name__, llm.price
        self._llm, self._planner = llm, planner
        self._room = min(_ROOM, llm.context_tokens // 2) if llm.context_tokens else _ROOM

    async def respond(self, request: ModelRequest) -> Reply | Failure:
        run = _Run.of(request.messages)
        if not run.has_looked and not run.searched_locally:
            return await (self._search_locally(run, Usage()) if run.since else self._plan(request, run))
        if run.may_search:
            return await self._ask(self._with_tools(request, run))
        if not Evidence.of(run.results).passages:
            return Reply(NO_EVIDENCE, usage=Usage())
        return await self._ask(self._without_tools(request, run))

    async def _plan(self, request: ModelRequest, run: _Run) -> Reply | Failure:
        """An answer that comes before any search is from the model's memory, and is thrown away."""
        answer = await self._ask(self._with_tools(request, run))
        if isinstance(answer, Failure):
            cannot = answer.code in (NO_TOOLS, "truncated")
        else:
            cannot = not answer.calls and bool(answer.text.strip())
        return await self._search_locally(run, answer.usage) if cannot else answer

    async def _search_locally(self, run: _Run, usage: Usage | None) -> Reply:
        request = ModelRequest((*run.earlier, run.question))
        reply = await asyncio.wrap_future(in_thread(lambda: self._planner.respond(request)))
        calls = (replace(call, id=f"{_LOCAL_CALL}_{n}") for n, call in enumerate(reply.calls))
        return replace(reply, calls=tuple(calls), usage=usage)

    async def _ask(self, request: ModelRequest) -> Reply | Failure:
        answer = await asyncio.wrap_future(in_thread(lambda: self._llm.respond(request)))
        answer = await answer if inspect.isawaitable(answer) else answer
        # The runtime's own estimate is of the full results, which are several times what was sent.
        answer = replace(answer, usage=usage_of(request, answer))
        if isinstance(answer, Reply):
            # A structured draft may carry notes for the reader, so only the local planner's is taken.
            return replace(answer, output=None)
        if answer.kind is FailureClass.TOO_LONG:
            # The runtime would cut through the results. Showing fewer passages keeps each one whole.
            self._room = max(_LEAST_ROOM, min(self._room, usage_of(request).input_tokens) // 2)
            return replace(answer, kind=FailureClass.TRANSIENT)
        return answer

    def _with_tools(self, request: ModelRequest, run: _Run) -> ModelRequest:
        messages = (*run.earlier, run.question, *_with_advice(list(self._listed(run.since))))
        return replace(
            request, messages=messages, system_prompt=f"{request.system_prompt}\n\n{prompts.SEARCH_FIRST}"
        )

    def _listed(self, messages: Sequence[Message]) -> Iterator[Message]:
        """What a result shows depends only on those before it: providers want history left as it was."""
        seen: set[str] = set()
        room = self._room
        for message in messages:
            if isinstance(message, ToolResult) and (found := found_in(message)):
                new = [hit for hit in found.passages if hit.id not in seen]
                kept = prompts.fitting(new, room * 2 // 3)
                message = replace(message, value=prompts.listing(found, new, kept))
                seen.update(hit.id for hit in kept)
                room -= size_of(message)
            yield message

    def _without_tools(self, request: ModelRequest, run: _Run) -> ModelRequest:
        """A plain exchange that any model can follow: passages, question, and its last draft's problems."""
        hits = prompts.fitting(Evidence.of(run.results).best_first, self._room)
        passages = as_data("\n\n".join(map(prompts.shown, hits)))
        asked = UserMessage(f"Passages:\n{passages}\n\nQuestion: {run.question.text}")
        messages = (*run.earlier, asked, *_with_advice(_last_draft(run.since)))
        return replace(
            request, messages=messages, tools=(), system_prompt=prompts.with_passages(request.system_prompt)
        )


def _last_draft(messages: Sequence[Message]) -> list[Message]:
    drafts = [at for at, message in enumerate(messages) if isinstance(message, Reply) and not message.calls]
    start = drafts[-1] if drafts else 0
    told = [message for message in messages[start:] if isinstance(message, Feedback)]
    return [Reply(messages[start].text), *told] if drafts else [*told]


def _with_advice(messages: Sequence[Message]) -> Iterator[Message]:
    """The check names a draft's problems, and this says what to do about them."""
    for before, message in zip((None, *messages), messages, strict=False):
        answers_a_draft = isinstance(message, Feedback) and isinstance(before, Reply)
        yield Feedback((message.text, prompts.REVISE)) if answers_a_draft else message
