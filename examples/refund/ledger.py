"""A small ledger service over HTTP, and its client. It knows nothing of Sayso.

It gives the two things that make a write safe to recover: one entry for each key, and a way to
close a key so that a request still on its way is refused.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer


class RefusedError(Exception):
    """The ledger said no, and changed nothing."""


class Books:
    def __init__(self) -> None:
        self.orders = {"A-17": {"card": "card-4242", "paid": 4900, "refunded": 0, "version": 1}}
        self.entries: dict[str, dict | None] = {}  # By key. None marks a closed one.

    def order(self, order_id: str) -> dict:
        if order_id not in self.orders:
            raise RefusedError(f"there is no order {order_id}")
        return self.orders[order_id]

    def post(self, key: str, order_id: str, cents: int, card: str, version: int) -> dict:
        """Refund `cents` or, if they are negative, take a refund back."""
        if key not in self.entries:
            order = self.order(order_id)
            if version != order["version"]:
                raise RefusedError(f"order {order_id} has changed")
            if card != order["card"] or not 0 <= order["refunded"] + cents <= order["paid"]:
                raise RefusedError(f"order {order_id} does not allow that")
            order.update(refunded=order["refunded"] + cents, version=version + 1)
            self.entries[key] = {"entry": len(self.statement()) + 1, "cents": cents, "card": card}
        if (entry := self.entries[key]) is None:
            raise RefusedError("that key is closed")
        return entry

    def close(self, key: str) -> dict | None:
        """The key's entry. If it has none, it never will."""
        return self.entries.setdefault(key, None)

    def statement(self) -> list[dict]:
        return [entry for entry in self.entries.values() if entry]


class Ledger:
    def __init__(self, port: int) -> None:
        self.port = port

    def ask(self, operation: str, **arguments):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request("POST", f"/{operation}", json.dumps(arguments).encode())
            response = connection.getresponse()
            answer = json.load(response)
        if response.status == 409:
            raise RefusedError(answer)
        return answer


@contextmanager
def serving(lose: str | None = None) -> Iterator[Ledger]:
    """Serve new books on a free port, one request at a time. Lose the first post's `request` or `reply`."""
    books, losses = Books(), [lose]
    routes = {
        "/order": books.order,
        "/post": books.post,
        "/close": books.close,
        "/statement": books.statement,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            lost = losses.pop() if self.path == "/post" and losses else None
            if lost == "request":
                return
            try:
                status, answer = 200, routes[self.path](**arguments)
            except RefusedError as refusal:
                status, answer = 409, str(refusal)
            if lost != "reply":
                self.send_response_only(status)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Ledger(server.server_port)
        finally:
            server.shutdown()
