"""A reply as each wire format streams it, piece by piece."""

import json
import re
from dataclasses import dataclass

READ, CACHED, WRITTEN = 100, 30, 20
"""The tokens of every reply. The cached ones are among those read."""


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: tuple = ()
    """Each is a tool's name and its arguments."""
    thinking: str = ""
    ending: str = "finished"
    """Or `truncated`, `refused`, or a reason to send as it is."""


def pieces(text):
    return re.findall(r"(?s).{1,7}", text)


def argument_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def responses(say):
    items = []
    if say.thinking:
        items.append({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": say.thinking})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        items.append(
            {"type": "message", "id": "m_1", "role": "assistant", "status": "completed", "content": content}
        )
    for n, (name, arguments) in enumerate(say.calls):
        call = {"id": f"fc_{n}", "call_id": f"id_{n}", "name": name, "arguments": argument_text(arguments)}
        items.append({"type": "function_call", **call})
    response = {"id": "r_1", "object": "response", "created_at": 0, "model": "m", "output": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "in_progress"}
    events = [{"type": "response.created", "response": response}]
    for n, item in enumerate(items):
        place = {"item_id": item["id"], "output_index": n, "content_index": 0, "logprobs": []}
        for piece in pieces(say.text) if item["type"] == "message" else ():
            events.append({"type": "response.output_text.delta", "delta": piece, **place})
        events.append({"type": "response.output_item.done", "output_index": n, "item": item})
    usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    usage["input_tokens_details"] = {"cached_tokens": CACHED, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 5}
    reason = {"finished": None, "truncated": "max_output_tokens", "refused": "content_filter"}.get(
        say.ending, say.ending
    )
    status = "incomplete" if reason else "completed"
    final = {
        "status": status,
        "output": items,
        "usage": usage,
        "incomplete_details": reason and {"reason": reason},
    }
    events.append({"type": f"response.{status}", "response": response | final})
    return [event | {"sequence_number": n} for n, event in enumerate(events)]


def messages(say):
    blocks = []
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(say.thinking)]
        signed = {"type": "signature_delta", "signature": "signed"}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signed]))
    if say.text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in pieces(say.text)])
        )
    for n, (name, arguments) in enumerate(say.calls):
        parts = pieces(argument_text(arguments)) if arguments else [""]
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        blocks.append(({"type": "tool_use", "id": f"id_{n}", "name": name, "input": {}}, deltas))
    usage = {"input_tokens": READ - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {
        "id": "m_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    events = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    reasons = {
        "finished": "tool_use" if say.calls else "end_turn",
        "truncated": "max_tokens",
        "refused": "refusal",
    }
    delta = {"stop_reason": reasons.get(say.ending, say.ending)}
    return [
        *events,
        {"type": "message_delta", "delta": delta, "usage": {"output_tokens": WRITTEN}},
        {"type": "message_stop"},
    ]


def chunk(delta=None, finish=None, **more):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    return {
        "id": "c_1",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": "m",
        "choices": choices,
        **more,
    }


def chat(say):
    deltas = [{"role": "assistant"}, *({"reasoning_content": piece} for piece in pieces(say.thinking))]
    deltas += [{"content": piece} for piece in pieces(say.text)]
    for n, (name, arguments) in enumerate(say.calls):
        deltas.append(
            {"tool_calls": [{"index": n, "id": f"id_{n}", "type": "function", "function": {"name": name}}]}
        )
        deltas += [
            {"tool_calls": [{"index": n, "function": {"arguments": p}}]}
            for p in pieces(argument_text(arguments))
        ]
    reasons = {
        "finished": "tool_calls" if say.calls else "stop",
        "truncated": "length",
        "refused": "content_filter",
    }
    usage = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    return [*map(chunk, deltas), chunk({}, reasons.get(say.ending, say.ending)), chunk(usage=usage)]


def ollama(say):
    parts = [{}, *({"thinking": piece} for piece in pieces(say.thinking))]
    parts += [{"content": piece} for piece in pieces(say.text)]
    parts += [{"tool_calls": [{"function": {"name": name, "arguments": given}}]} for name, given in say.calls]
    lines = [
        {"model": "m", "message": {"role": "assistant", "content": ""} | part, "done": False}
        for part in parts
    ]
    reason = {"finished": "stop", "truncated": "length"}.get(say.ending, say.ending)
    return [
        *lines,
        lines[0] | {"done": True, "done_reason": reason, "prompt_eval_count": READ, "eval_count": WRITTEN},
    ]


WIRES = {
    "/v1/responses": responses,
    "/v1/messages": messages,
    "/v1/chat/completions": chat,
    "/api/chat": ollama,
}
