"""`Adapter`, the base class of LLM providers: one streamed attempt, with errors turned into failures."""

import asyncio
import threading
from abc import abstractmethod
from dataclasses import replace
from itertools import takewhile
from typing import Any, ClassVar

from sayso.core.budgets import Usage
from sayso.core.failures import Failure, FailureClass
from sayso.core.model import CallNotes, Message, Model, ModelRequest, Reply, ToolResult
from sayso.core.text import DATA_RULE
from sayso.core.values import Json, as_text
from sayso.models.llm.endpoints import Endpoint
from sayso.models.llm.errors import IN_STREAM, ServerError, classify
from sayso.models.llm.limits_and_prices import Options
from sayso.models.llm.streamed_reply import StreamedReply

# Room for a reasoning model's thoughts and its answer, and within what current models accept.
DEFAULT_OUTPUT_TOKENS = 8192
_REPLY_SHARE = 4  # The runtime leaves a quarter of a declared context to the reply.
NO_KEY = "none"
"""The SDKs insist on a key, and look in the environment for one. This one is never sent."""


class Adapter(Model):
    """Every reply is streamed, so that closing the connection tells the server to stop."""

    faults: ClassVar[tuple[type[Exception], ...]]
    """What an exchange raises when the server or the network fails."""
    default_context: ClassVar[int | None] = None

    def __init__(self, model: str, endpoint: Endpoint, options: Options) -> None:
        self.name, self.price = f"{endpoint.provider.name}:{model}", options.price
        self.context_tokens = options.context_tokens or self.default_context
        self.url = endpoint.url
        self._model, self._endpoint = model, endpoint
        share = self.context_tokens // _REPLY_SHARE if self.context_tokens else DEFAULT_OUTPUT_TOKENS
        self._longest_reply = options.max_output_tokens or min(share, DEFAULT_OUTPUT_TOKENS)
        self._starts_in_reasoning = False
        """Whether a reply has shown that the model's template opens `<think>` for it."""
        self._clients: dict[asyncio.AbstractEventLoop, Any] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<{self.name} at {self.url}>"

    @abstractmethod
    def _connect(self) -> Any:
        """A new client of the SDK, with its retries off."""

    @abstractmethod
    async def _exchange(self, client: Any, request: ModelRequest, received: StreamedReply) -> None:
        """Send the request once, and put what comes into `received`."""

    async def respond(self, request: ModelRequest) -> Reply | Failure:
        received = StreamedReply(request.on_text)
        room = min(self._longest_reply, request.max_output_tokens or self._longest_reply)
        prompt, messages = _system_prompt(request), _notes_after_results(request.messages)
        request = replace(request, messages=messages, system_prompt=prompt, max_output_tokens=room)
        try:
            await self._exchange(self._client(), request, received)
        except self.faults as error:
            failure = self._failure(error)
            return replace(failure, usage=received.usage or failure.usage)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            # Neither the error nor the reply is repeated: either may hold the model's reasoning.
            problem = f"{self._endpoint.url} sent what {self.name} cannot read ({type(error).__name__})"
            return Failure(FailureClass.TRANSIENT, problem, "unreadable", usage=received.usage)
        return received.outcome(self.name)

    def _client(self) -> Any:
        """The client for the running event loop. Connections cannot be shared between loops."""
        loop = asyncio.get_running_loop()
        with self._lock:
            if loop not in self._clients:
                self._clients = {old: client for old, client in self._clients.items() if not old.is_closed()}
                self._clients[loop] = self._connect()
            return self._clients[loop]

    def _reasoning_in(self, reply: Reply) -> Json:
        """The reply's reasoning, if this model made it. A run or conversation may go on with another."""
        return reply.opaque.get(self.name) if isinstance(reply.opaque, dict) else None

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, ServerError):
            return classify(error, self._endpoint)
        body, response = getattr(error, "body", None), getattr(error, "response", None)
        if response is not None:
            return classify(ServerError(response.status_code, body, response.headers), self._endpoint)
        if body is not None:
            return classify(ServerError(IN_STREAM, body), self._endpoint)
        return self._network_failure(error.__cause__ or error)

    def _network_failure(self, error: BaseException) -> Failure:
        url, kind = self._endpoint.url, type(error).__name__
        if kind not in ("ConnectError", "ConnectTimeout"):  # By name, as the SDKs use two HTTP libraries.
            return Failure(FailureClass.TRANSIENT, f"the connection to {url} broke ({kind})", "dropped")
        remedy = f"start the server, or correct {self._endpoint.provider.variable('url')}"
        message = f"cannot connect to {url} ({str(error) or kind}); {remedy}"
        return Failure(FailureClass.TRANSIENT, message, "unreachable", usage=Usage())


def _notes_after_results(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Move call notes after the calls' results, since providers tie reasoning to the history before it."""
    ordered = list(messages)
    for at, message in enumerate(messages):
        if isinstance(message, CallNotes):
            results = sum(1 for _ in takewhile(lambda it: isinstance(it, ToolResult), messages[at + 2 :]))
            ordered.insert(at + 1 + results, ordered.pop(at))
    return tuple(ordered)


def _system_prompt(request: ModelRequest) -> str:
    """The system prompt. It includes the output schema, because no API can enforce every schema."""
    schema = request.output_schema
    parts = (
        request.system_prompt,
        DATA_RULE if request.tools else "",
        f"Give your final answer as JSON alone, fitting this schema: {as_text(schema)}" if schema else "",
    )
    return "\n\n".join(filter(None, parts))
