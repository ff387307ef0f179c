"""Asking an LLM from a planner or a check, and counting its tokens so that the run is charged for them."""

import inspect
from collections.abc import Awaitable, Callable

from sayso.core.budgets import Usage
from sayso.core.failures import Failure
from sayso.core.history import size_of, tokens_in
from sayso.core.model import Model, ModelRequest, Reply


def usage_of(request: ModelRequest, answer: Reply | Failure | None = None) -> Usage:
    """The usage that the model reported, else an estimate."""
    if answer and answer.usage:
        return answer.usage
    sent = tokens_in(request.system_prompt) + sum(map(size_of, request.messages))
    return Usage(sent, size_of(answer) if isinstance(answer, Reply) else 0)


def ask_then(
    llm: Model, request: ModelRequest, handle: Callable[[Reply | Failure], Reply | Failure]
) -> Reply | Failure | Awaitable[Reply | Failure]:
    """The LLM's answer after `handle`, which is awaitable only if the LLM is async."""

    async def awaited(answer: Awaitable[Reply | Failure]) -> Reply | Failure:
        return handle(await answer)

    answer = llm.respond(request)
    return handle(answer) if isinstance(answer, Reply | Failure) else awaited(answer)


class MeteredModel(Model):
    def __init__(self, model: Model) -> None:
        self._model = model
        self._each: list[Usage] = []

    async def respond(self, request: ModelRequest) -> Reply | Failure:
        self._each.append(usage_of(request))  # This stands if the call times out.
        answer = self._model.respond(request)
        answer = await answer if inspect.isawaitable(answer) else answer
        self._each[-1] = usage_of(request, answer)
        return answer

    @property
    def usage(self) -> Usage:
        return Usage(sum(u.input_tokens for u in self._each), sum(u.output_tokens for u in self._each))

    @property
    def cost(self) -> float:
        return self._model.price.of(self.usage) if self._model.price else 0.0
