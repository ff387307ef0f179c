"""A server of the 2025 protocol with no SDK. It starts at once, so tests can afford to kill it."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}, "count": {"default": 1}}}


def call(item):
    entry = {"pid": os.getpid()}
    if item == "hang":
        entry["child"] = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"]).pid
    with (FOLDER / "log.jsonl").open("a") as log:
        print(json.dumps(entry), file=log)
    if item == "crash":
        os._exit(1)
    while item in ("hang", "stall") or (item == "slow" and not (FOLDER / "go").exists()):
        time.sleep(0.02)
    said = {"content": [{"type": "text", "text": "cut: \ud83d" if item == "cut" else f"done: {item}"}]}
    return said | {"structuredContent": dict(os.environ)} if item == "environment" else said


def outcome(method, params):
    if method == "initialize":
        info = {"name": "bare", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        }
    if method == "tools/list":
        tools = [{"name": name, "inputSchema": SCHEMA} for name in ("look_up", "order")]
        return {
            "result": {"tools": tools} | ({"nextCursor": "more"} if (FOLDER / "endless").exists() else {})
        }
    if method == "tools/call":
        return {"result": call(params["arguments"]["item"])}
    return {"error": {"code": -32601, "message": "no such method"}}


def answer(request):
    reply = {"jsonrpc": "2.0", "id": request["id"]} | outcome(request["method"], request.get("params"))
    os.write(1, json.dumps(reply).encode() + b"\n")


print("A stray line that is no message.", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        threading.Thread(target=answer, args=[request]).start()
