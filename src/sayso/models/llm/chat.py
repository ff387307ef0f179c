"""The Chat Completions adapter, for local servers, gateways, Gemini, Azure, Bedrock and Mistral."""

import json
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any

import openai

from sayso.core.budgets import Usage
from sayso.core.images import Image
from sayso.core.model import Call, ModelRequest, Reply
from sayso.core.values import Json, as_text
from sayso.models.llm.dialects import Rewrite, rewrites_for
from sayso.models.llm.errors import IN_STREAM, ServerError
from sayso.models.llm.inline_output import TextFilter
from sayso.models.llm.request_fields import as_json, enforced_schema, functions, turns
from sayso.models.llm.responses import OpenAIAdapter
from sayso.models.llm.streamed_reply import StopReason, StreamedReply

_ENDINGS = {
    "stop": StopReason.FINISHED,
    "eos": StopReason.FINISHED,  # Together's word for it.
    "tool_calls": StopReason.FINISHED,
    "length": StopReason.TRUNCATED,
    "model_length": StopReason.OVERFLOWED,
    "content_filter": StopReason.REFUSED,
}
_REASONING_FIELDS = ("reasoning_content", "reasoning")
# Gemini signs its reasoning in this field of a call, and refuses a history without it.
_EXTRA = "extra_content"


class Chat(OpenAIAdapter):
    async def _exchange(self, client: Any, request: ModelRequest, received: StreamedReply) -> None:
        text_filter, fragments = TextFilter(received, self._starts_in_reasoning), _Fragments()
        async with await self._open(client, request) as stream:
            async for chunk in _chunks(stream):
                if usage := chunk.get("usage"):
                    received.usage = _usage(usage)
                for choice in chunk.get("choices") or ():
                    delta = choice.get("delta") or choice.get("message") or {}
                    text_filter.add(_text_of(delta.get("content") or ""))
                    fragments.add(delta)
                    if reason := choice.get("finish_reason"):
                        received.end(reason.partition(":")[0], _ENDINGS)  # Gemini adds a detail.
        fragments.finish(received)
        if text_filter.finish(request.tools):
            self._starts_in_reasoning = True

    @cached_property
    def _rewrites(self) -> set[Rewrite]:
        return set()

    async def _open(self, client: Any, request: ModelRequest) -> Any:
        """A request refused for its dialect was never read, so sending it in the right one is no retry."""
        applied = set(self._rewrites)
        while True:
            body = self._body(request)
            for rewrite in applied:
                rewrite(body)
            try:
                stream = await client.chat.completions.create(**body, stream=True)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if (wanted := rewrites_for(error.body)) <= applied:
                    raise
                applied |= wanted
            else:  # Only now are they kept: a refusal for another cause may just have quoted the request.
                self._rewrites.update(applied)
                return stream

    def _body(self, request: ModelRequest) -> dict[str, Json]:
        body: dict[str, Json] = {
            "model": self._model,
            "messages": turns(
                request, self._assistant, lambda result: {"tool_call_id": result.call.id}, _illustrated
            ),
            "max_tokens": request.max_output_tokens,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            body["tools"] = functions(request)
        if schema := enforced_schema(request):
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            }
        return body

    def _assistant(self, reply: Reply) -> Json:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": as_json(call)}}
            for call in reply.calls
        ]
        reasoning = dict(self._reasoning_in(reply) or {})
        for call, extra in zip(calls, reasoning.pop(_EXTRA, ()), strict=False):
            call |= {_EXTRA: extra} if extra else {}
        return {"tool_calls": calls, **reasoning}


def _usage(usage: Json) -> Usage:
    """Gemini counts its reasoning only in the total."""
    read = usage["prompt_tokens"]
    return Usage(read, max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read))


def _illustrated(text: str, images: list[Image]) -> Json:
    parts = [{"type": "image_url", "image_url": {"url": image.data_url}} for image in images]
    return {"content": [{"type": "text", "text": text}, *parts]}


def _text_of(content: Json) -> str:
    """Mistral sends a list of parts, among which its reasoning is left out."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


async def _chunks(stream: Any) -> AsyncIterator[Json]:
    """The response's chunks. A server that cannot stream gives just one."""
    if "json" not in stream.response.headers.get("content-type", ""):
        async for chunk in stream:
            yield chunk.to_dict(warnings=False)
    elif (whole := json.loads(await stream.response.aread())).get("error"):
        raise ServerError(IN_STREAM, whole)
    else:
        yield whole


class _Fragments:
    """Collects the streamed pieces of tool calls, reasoning and refusals."""

    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []
        self._texts = dict.fromkeys((*_REASONING_FIELDS, "refusal"), "")

    def add(self, delta: Json) -> None:
        for name in self._texts:
            self._texts[name] += delta.get(name) or ""
        for part in delta.get("tool_calls") or ():
            function = part.get("function") or {}
            call = self._call_for(part.get("index"), part.get("id"), function.get("name"))
            call["id"], call["name"] = call["id"] or part.get("id"), call["name"] or function.get("name")
            call["arguments"] += as_text(function.get("arguments") or "")
            call[_EXTRA] = call.get(_EXTRA) or part.get(_EXTRA)

    def finish(self, received: StreamedReply) -> None:
        received.calls = [Call(c["name"] or "", c["arguments"] or "{}", c["id"] or "") for c in self._calls]
        received.reasoning = {name: self._texts[name] for name in _REASONING_FIELDS if self._texts[name]}
        if any(extras := [call[_EXTRA] for call in self._calls]):
            received.reasoning[_EXTRA] = extras
        if self._texts["refusal"]:
            received.refuse(self._texts["refusal"])

    def _call_for(self, index: int | None, call_id: str | None, name: str | None) -> dict[str, Any]:
        """The call that a fragment belongs to: by index, or by name if a server gives one index or none."""
        last: dict[str, Any] | None = next(
            (call for call in reversed(self._calls) if call["index"] == index), None
        )
        is_same = index is not None and call_id and last and call_id == last["id"]
        if last and (is_same or not (name and last["name"])):
            return last
        self._calls.append({"index": index, "id": "", "name": "", "arguments": ""})
        return self._calls[-1]


ADAPTER = Chat
