"""The process in which files are parsed: `python -m sayso.documents.worker SECONDS`.

A request is a path. Its reply is one frame for each document, an empty frame, and then a frame with
the reason why the file is unreadable, which is empty if it was read.
"""

import faulthandler
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec

from sayso.documents import contents
from sayso.documents.passages import Document

_LENGTH_BYTES = 8


def send(stream: IO[bytes], frame: bytes) -> None:
    stream.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)


def receive(stream: IO[bytes]) -> bytes:
    header = stream.read(_LENGTH_BYTES)
    frame = stream.read(length := int.from_bytes(header))
    if len(header) < _LENGTH_BYTES or len(frame) < length:
        raise EOFError
    return frame


def main(seconds: float) -> None:
    # A parser that prints must not write into the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while True:
        try:
            path = Path(receive(sys.stdin.buffer).decode())
        except EOFError:
            return
        # This timer fires even inside a parser's C code, and even if the parent is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        problem = _send_documents(path, replies)
        faulthandler.cancel_dump_traceback_later()
        send(replies, b"")
        send(replies, problem.encode(errors="replace"))
        replies.flush()


def _send_documents(path: Path, replies: IO[bytes]) -> str:
    from sayso.documents import formats

    try:
        for document in formats.read(path):
            send(replies, msgspec.msgpack.encode(prepare(document)))
    except formats.UnreadableError as error:
        return str(error)
    except Exception as error:
        return f"it could not be parsed ({type(error).__name__}); open it and save a fresh copy"
    return ""


def prepare(document: Document) -> contents.Content:
    from sayso import languages
    from sayso.documents import splitting

    passages = [contents.pack(document.title, passage) for passage in splitting.split(document)]
    language = languages.detect(" ".join(_prose(document)))
    return contents.Content(
        document.id, document.title, document.date, document.groups, language, passages, document.warnings
    )


def _prose(document: Document) -> Iterator[str]:
    """Blocks from all over the document, since its start may be a cover or an abstract in English."""
    blocks = [block for block in document.blocks if block.kind != "code"]
    step = max(1, len(blocks) // 20)
    return (block.text[: max(200, 4000 // len(blocks))] for block in blocks[::step])


if __name__ == "__main__":
    main(float(sys.argv[1]))
