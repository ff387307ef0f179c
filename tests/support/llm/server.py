"""A server on loopback that speaks every provider's format, and fails when it is told to."""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sayso import llm
from support.llm.wire_formats import WIRES, Say

PROVIDERS = {"openai": "/v1", "anthropic": "", "ollama": "", "compatible": "/v1"}


@dataclass(frozen=True)
class Whole:
    """A response in one piece, as errors are."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Events:
    """A stream of exactly these events."""

    events: list


@dataclass(frozen=True)
class Broken:
    """The start of a reply, then `how`: "drop", "close", "stall", "drip", or an error event."""

    how: object
    say: Say = Say("The first words of an answer", (("lookup", {"word": "half"}),))  # noqa: RUF009 (it is frozen)


SILENCE = "no response at all"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    port: int
    """The client's, which tells one connection from another."""
    hung_up: threading.Event = field(default_factory=threading.Event)


class Server(ThreadingHTTPServer):
    """Answers with the script's entries in turn, and then with its last. An entry may be a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = [Say("Hello.")], []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, provider):
        return f"http://127.0.0.1:{self.server_port}{PROVIDERS[provider]}"

    def model(self, provider, *script, **options):
        self.script = list(script) or self.script
        return llm(f"{provider}:m", url=self.url(provider), **options)

    def next_entry(self, request):
        self.requests.append(request)
        entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return entry(request) if callable(entry) else entry


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.asked = Request(self.path, headers, body, self.client_address[1])
        match entry := self.server.next_entry(self.asked):
            case Whole():
                self._send_whole(entry)
            case Broken():
                self._break(entry)
            case Say() | Events():
                self._stream(entry.events if isinstance(entry, Events) else WIRES[self.path](entry))
                self._end()
            case _:
                self._wait_for_hang_up()

    def _send_whole(self, whole):
        is_text = isinstance(whole.body, str)
        content = (whole.body if is_text else json.dumps(whole.body)).encode()
        kind = "text/html" if is_text else "application/json"
        self._begin(whole.status, {"content-type": kind, "content-length": len(content), **whole.headers})
        self.wfile.write(content)

    def _break(self, broken):
        events = WIRES[self.path](broken.say)
        self._stream(events[: -1 if self.path in ("/api/chat", "/v1/responses") else -2])
        if broken.how == "drop":
            self.connection.shutdown(socket.SHUT_RDWR)
        elif broken.how in ("stall", "drip"):
            self._wait_for_hang_up(events[3] if broken.how == "drip" else None)
        else:
            if broken.how != "close":
                self._send_event(broken.how)
            self._send_chunk("")

    def _wait_for_hang_up(self, drip=None):
        self.close_connection = True
        with suppress(ConnectionError):
            while not select.select([self.connection], [], [], 0.02)[0]:
                if self.server.closing.is_set():
                    return
                if drip:
                    self._send_event(drip)
        self.asked.hung_up.set()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, events):
        kind = "application/x-ndjson" if self.path == "/api/chat" else "text/event-stream"
        self._begin(200, {"content-type": kind, "transfer-encoding": "chunked"})
        for event in events:
            self._send_event(event)

    def _send_event(self, event):
        data = event if isinstance(event, str) else json.dumps(event)
        name = (
            f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "event: message\n"
        )
        self._send_chunk(f"{data}\n" if self.path == "/api/chat" else f"{name}data: {data}\n\n")

    def _end(self):
        if self.path == "/v1/chat/completions":
            self._send_event("[DONE]")
        self._send_chunk("")

    def _send_chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
