"""An SMTP server on loopback that keeps what it is sent and relays nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import StreamRequestHandler, TCPServer


class Session(StreamRequestHandler):
    def handle(self) -> None:
        self.reply("220 localhost")
        recipients = []
        for line in self.rfile:
            match line[:4].upper():
                case b"HELO" | b"EHLO" | b"MAIL" | b"RSET":
                    recipients = []
                case b"RCPT":
                    recipients.append(line.decode().partition(":")[2].strip("<> \r\n"))
                case b"DATA":
                    self.reply("354 End with a line that holds only a dot")
                    if (message := self.read_message()) is None:
                        return
                    self.server.received.append((recipients, message))
                case b"QUIT":
                    self.reply("221 Bye")
                    return
                case _:
                    self.reply("502 Not implemented")
                    continue
            self.reply("250 OK")

    def read_message(self) -> bytes | None:
        """None if the sender hung up before the end."""
        lines = []
        for line in self.rfile:
            if line == b".\r\n":
                return b"".join(lines)
            lines.append(line.removeprefix(b"."))
        return None

    def reply(self, text: str) -> None:
        self.wfile.write(f"{text}\r\n".encode())


class MailServer(TCPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Session)
        self.received: list[tuple[list[str], bytes]] = []


@contextmanager
def serving() -> Iterator[MailServer]:
    with MailServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
