"""Ollama's own API. Its OpenAI-compatible one cannot set the context, and drops what overflows it."""

from contextlib import aclosing
from typing import Any

import httpx
import ollama

from sayso.core.budgets import Usage
from sayso.core.images import Image
from sayso.core.model import Call, ModelRequest, Reply
from sayso.core.values import Json
from sayso.models.llm.adapter import Adapter
from sayso.models.llm.errors import IN_STREAM, ServerError
from sayso.models.llm.inline_output import TextFilter
from sayso.models.llm.request_fields import as_object, enforced_schema, functions, turns
from sayso.models.llm.streamed_reply import StopReason, StreamedReply

_ENDINGS = {"stop": StopReason.FINISHED, "length": StopReason.TRUNCATED}


class _Client(ollama.AsyncClient):
    async def stream_chat(self, body: dict[str, Json]) -> Any:
        """`chat` has no `truncate` or `shift`, and strips `$ref` and `anyOf` from a tool's schema."""
        return await self._request(dict, "POST", "/api/chat", json=body, stream=True)


class Ollama(Adapter):
    faults = (httpx.RequestError, ServerError)
    # Ollama allocates what it is asked for. Its own 4,096 is too little for passages and a revision.
    default_context = 8192

    def _connect(self) -> _Client:
        options = self._endpoint.http_options()
        options["event_hooks"]["response"] = [_raise_with_headers]
        return _Client(self._endpoint.url, **options)

    async def _exchange(self, client: Any, request: ModelRequest, received: StreamedReply) -> None:
        text_filter = TextFilter(received, self._starts_in_reasoning)
        try:
            async with aclosing(await client.stream_chat(self._body(request))) as stream:
                async for part in stream:
                    _handle_chunk(part, text_filter, received)
        except ollama.ResponseError as error:
            raise ServerError(IN_STREAM, error.error) from error
        if text_filter.finish(request.tools):
            self._starts_in_reasoning = True

    def _body(self, request: ModelRequest) -> dict[str, Json]:
        body = {
            "model": self._model,
            "messages": turns(
                request, self._assistant, lambda result: {"tool_name": result.call.tool}, _illustrated
            ),
            "options": {"num_ctx": self.context_tokens, "num_predict": request.max_output_tokens},
            "stream": True,
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = functions(request)
        if schema := enforced_schema(request):
            body["format"] = schema
        return body

    def _assistant(self, reply: Reply) -> Json:
        calls = [{"function": {"name": call.tool, "arguments": as_object(call)}} for call in reply.calls]
        return {"tool_calls": calls, "thinking": self._reasoning_in(reply)}


def _illustrated(text: str, images: list[Image]) -> Json:
    return {"content": text, "images": [image.base64 for image in images]}


def _handle_chunk(part: Json, text_filter: TextFilter, received: StreamedReply) -> None:
    message = part.get("message") or {}
    text_filter.add(message.get("content") or "")
    received.reasoning = (received.reasoning or "") + (message.get("thinking") or "")
    for call in message.get("tool_calls") or ():
        received.calls.append(Call(call["function"]["name"], call["function"].get("arguments") or {}))
    if part.get("done"):
        if "eval_count" in part:
            received.usage = Usage(part.get("prompt_eval_count", 0), part["eval_count"])
        received.end(part.get("done_reason") or "stop", _ENDINGS)


async def _raise_with_headers(response: httpx.Response) -> None:
    """The SDK's own error leaves out retry-after."""
    if not response.is_success:
        await response.aread()
        try:
            body = response.json()
        except ValueError:
            body = response.text
        raise ServerError(response.status_code, body, response.headers)


ADAPTER = Ollama
