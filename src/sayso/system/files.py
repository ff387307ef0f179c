"""Expanding `~`, replacing a file atomically, and clearing a folder of unwanted files."""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from sayso.core.errors import SaysoError


def expand_home(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise SaysoError(f"{path}: no such home folder; write the path in full") from None


def write_atomically(path: Path, content: bytes | memoryview, mode: int = 0o666) -> None:
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")
    try:
        draft.touch(mode=mode)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_only(folder: Path, names: Container[str]) -> None:
    """Delete the files whose paths in the folder are not among `names`, and the folders that this empties."""
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir():
            with suppress(OSError):  # It still holds a file.
                path.rmdir()
        elif path.relative_to(folder).as_posix() not in names:
            path.unlink()
