"""Extracting the reasoning and tool calls that some models write into their reply's text."""

import json
import re
from collections.abc import Sequence

from sayso.core.model import Call, ToolSpec
from sayso.models.llm.streamed_reply import StopReason, StreamedReply

_OPEN, _CLOSE = "<think>", "</think>\n"
# Bedrock wraps each streamed piece of gpt-oss's reasoning in a block of its own.
_TAGS = ("think", "thinking", "thought", "reasoning")
_OPENING_TAGS = [f"<{tag}>" for tag in _TAGS]
_CLOSED_BLOCKS = re.compile(rf"\A\s*(?:<({'|'.join(_TAGS)})>.*?</\1>\s*)*", re.DOTALL)
_WRAPPING = re.compile(r"^```(?:json)?$|</?tool_call>", re.MULTILINE)
_DECODER = json.JSONDecoder()


class TextFilter:
    """Passes streamed text on to `received`, without the blocks of reasoning that open it.

    Some templates put `<think>` in the prompt, so a reply has only `</think>`. Nothing shows that before the
    tag comes, so text is held back for it only if an earlier reply was found to start in reasoning.
    """

    def __init__(self, received: StreamedReply, starts_in_reasoning: bool = False) -> None:
        self._received = received
        self._thoughts: str | None = "" if starts_in_reasoning else None
        self._held: str | None = ""

    def add(self, piece: str) -> None:
        if self._thoughts is not None:
            self._thoughts += piece
            _, closed, piece = self._thoughts[-len(piece) - len(_CLOSE) :].partition(_CLOSE)
            if not closed:
                return None
            self._thoughts = None
        if self._held is None:
            return self._received.add_text(piece)
        held = self._held = _CLOSED_BLOCKS.sub("", self._held + piece)
        if opening := next(filter(held.startswith, _OPENING_TAGS), None):
            # Only what could begin its closing tag is kept, so that long reasoning takes linear time.
            self._held = opening + held.removeprefix(opening)[-len(opening) :]
        elif not any(tag.startswith(held) for tag in _OPENING_TAGS):
            self._held = None
            self._received.add_text(held)
        return None

    def finish(self, tools: Sequence[ToolSpec]) -> bool:
        """Returns whether reasoning that the template had opened was passed on, and is only now removed."""
        received, unclosed, self._thoughts = self._received, self._thoughts, None
        if unclosed and received.ending is StopReason.FINISHED:  # It was the answer after all.
            self.add(unclosed)
        thoughts, closed, said = received.text.partition(_CLOSE)
        if started_in_reasoning := bool(closed) and _OPEN not in thoughts:
            received.text = said.lstrip()
        if not received.calls and (calls := _calls_in(received.text, tools)):
            received.text, received.calls = "", calls
        return started_in_reasoning


def _calls_in(text: str, tools: Sequence[ToolSpec]) -> list[Call]:
    """The calls in a text that is nothing but calls of offered tools. A quoted call stays text."""
    calls, rest = [], _WRAPPING.sub("", text).strip()
    while rest:
        try:
            value, end = _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            return []
        for item in value if isinstance(value, list) else [value]:
            arguments = item.get("arguments", item.get("parameters")) if isinstance(item, dict) else None
            if not isinstance(arguments, dict | str) or all(item.get("name") != tool.name for tool in tools):
                return []
            calls.append(Call(item["name"], arguments))
        rest = rest[end:].lstrip()
    return calls
