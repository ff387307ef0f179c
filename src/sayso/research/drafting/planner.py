"""The LLM planner. If the LLM cannot call tools, the local planner searches for it."""

from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass, replace

from sayso.core.budgets import Usage
from sayso.core.failures import Failure, FailureClass
from sayso.core.history import size_of
from sayso.core.model import Feedback, Message, Model, ModelRequest, Reply, ToolResult, UserMessage
from sayso.core.text import as_data
from sayso.models.llm.errors import NO_TOOLS
from sayso.research.check.llm_usage import ask_then, usage_of
from sayso.research.drafting import prompts
from sayso.research.quoting.planner import LocalPlanner
from sayso.research.retrieved import Retrieved, found_in

# Tokens of passages in one request: a full search and most of a second. If the context size is known they
# get half, which leaves a quarter to the reply and a quarter to the prompt and earlier drafts.
_MAX_TOKENS, _MIN_TOKENS = 12_000, 256
# After this many tool calls the model must draft, so that the default budget still covers two revisions.
_MAX_CALLS = 3
_EARLIER_TURNS = 3
_LOCAL_CALL = "local"


@dataclass(frozen=True)
class _History:
    """A request's messages: the conversation so far, the question, and what has followed it."""

    earlier: tuple[Message, ...]
    question: UserMessage
    since: tuple[Message, ...]

    @classmethod
    def of(cls, messages: tuple[Message, ...]) -> "_History":
        at, question = [(at, m) for at, m in enumerate(messages) if isinstance(m, UserMessage)][-1]
        return cls(messages[:at][-2 * _EARLIER_TURNS :], question, messages[at + 1 :])

    @property
    def results(self) -> list[ToolResult]:
        return [message for message in self.since if isinstance(message, ToolResult)]

    @property
    def may_search(self) -> bool:
        """False after a malformed or repeated call, since another would end the run."""
        if any(_is_malformed(result) or result.call.id.startswith(_LOCAL_CALL) for result in self.results):
            return False
        calls = [str(result.call) for result in self.results]
        return len(set(calls)) == len(calls) < _MAX_CALLS


class Drafter(Model):
    """Asks the LLM at most once a step, and shows it passages in place of the tools' full results."""

    def __init__(self, llm: Model, planner: LocalPlanner) -> None:
        self.name, self.price = llm.name or type(llm).__name__, llm.price
        self._llm, self._planner = llm, planner
        self._budget = min(_MAX_TOKENS, llm.context_tokens // 2) if llm.context_tokens else _MAX_TOKENS

    def respond(self, request: ModelRequest) -> Reply | Failure | Awaitable[Reply | Failure]:
        run = _History.of(request.messages)
        if run.may_search:
            asked = self._with_tools(request, run)
        elif Retrieved.of(run.results).passages:
            asked = self._without_tools(request, run)
        else:
            return self._local_step(run, Usage())
        return ask_then(self._llm, asked, lambda answer: self._handle(answer, asked, run))

    def _handle(self, answer: Reply | Failure, asked: ModelRequest, run: _History) -> Reply | Failure:
        # The runtime's own estimate is of the full results, which are several times what was sent.
        usage = usage_of(asked, answer)
        if not run.since and _cannot_search(answer):
            return self._local_step(run, usage)
        if unrevised := _unrevised(answer, _last_draft(run.since)):
            return replace(unrevised, usage=usage)
        if isinstance(answer, Reply):
            # A structured draft may carry notes for the reader, so only the local planner's is taken.
            return replace(answer, output=None, usage=usage)
        if answer.kind is FailureClass.TOO_LONG:
            # The runtime would truncate mid-passage. Showing fewer passages keeps each one whole.
            self._budget = max(_MIN_TOKENS, min(self._budget, usage_of(asked).input_tokens) // 2)
            return replace(answer, kind=FailureClass.TRANSIENT, usage=usage)
        return replace(answer, usage=usage)

    def _local_step(self, run: _History, usage: Usage) -> Reply:
        """The local planner's step, while there is nothing to draft from: a search, or giving up."""
        ran = (result for result in run.results if not _is_malformed(result))
        reply = self._planner.respond(ModelRequest((*run.earlier, run.question, *ran)))
        calls = (replace(call, id=f"{_LOCAL_CALL}_{n}") for n, call in enumerate(reply.calls))
        return replace(reply, calls=tuple(calls), usage=usage)

    def _with_tools(self, request: ModelRequest, run: _History) -> ModelRequest:
        messages = (*run.earlier, run.question, *_with_advice(list(self._with_listings(run.since))))
        return replace(
            request, messages=messages, system_prompt=f"{request.system_prompt}\n\n{prompts.SEARCH_FIRST}"
        )

    def _with_listings(self, messages: Sequence[Message]) -> Iterator[Message]:
        """Replace results by their new passages. Earlier messages never change, as providers require."""
        seen: set[str] = set()
        room = self._budget
        for message in messages:
            if isinstance(message, ToolResult) and (found := found_in(message)):
                new = [hit for hit in found.passages if hit.id not in seen]
                kept = prompts.fitting(new, room * 2 // 3)
                message = replace(message, value=prompts.listing(found, new, kept))
                seen.update(hit.id for hit in kept)
                room -= size_of(message)
            yield message

    def _without_tools(self, request: ModelRequest, run: _History) -> ModelRequest:
        """A request that any model can follow: passages, question, and its last draft's problems."""
        hits = prompts.fitting(Retrieved.of(run.results).best_first, self._budget)
        passages = as_data("\n\n".join(map(prompts.shown, hits)))
        asked = UserMessage(f"Passages:\n{passages}\n\nQuestion: {run.question.text}")
        messages = (*run.earlier, asked, *_with_advice(_last_draft(run.since)))
        return replace(
            request, messages=messages, tools=(), system_prompt=prompts.with_passages(request.system_prompt)
        )


def _is_malformed(result: ToolResult) -> bool:
    return result.failure is not None and result.failure.kind is FailureClass.MALFORMED


def _cannot_search(first: Reply | Failure) -> bool:
    """Whether the LLM cannot search. An answer given before any search is from memory, and discarded."""
    if isinstance(first, Failure):
        return first.code in (NO_TOOLS, "truncated")
    return not first.calls and bool(first.text.strip())


def _unrevised(answer: Reply | Failure, sent_back: Sequence[Message]) -> Reply | None:
    """The last draft, if its revision was truncated or only echoes the problems. It can be salvaged."""
    match sent_back, answer:
        case [Reply() as draft, *_], Failure(code="truncated"):
            return draft
        case [Reply() as draft, Feedback(problems), *_], Reply(text) if any(p in text for p in problems):
            return draft
    return None


def _last_draft(messages: Sequence[Message]) -> list[Message]:
    drafts = [at for at, message in enumerate(messages) if isinstance(message, Reply) and not message.calls]
    start = drafts[-1] if drafts else 0
    feedback = [message for message in messages[start:] if isinstance(message, Feedback)]
    return [Reply(messages[start].text), *feedback] if drafts else [*feedback]


def _with_advice(messages: Sequence[Message]) -> Iterator[Message]:
    """Add instructions for revising to the check's feedback on a draft."""
    for before, message in zip((None, *messages), messages, strict=False):
        answers_a_draft = isinstance(message, Feedback) and isinstance(before, Reply)
        yield Feedback((message.text, prompts.REVISE)) if answers_a_draft else message
