"""File operations for saving a brief: resolving the target, versioning it, and replacing it atomically."""

import hashlib
import os
import shutil
from pathlib import Path

from sayso.core.errors import SaysoError

ABSENT = "no such file yet"
_LARGEST_REPLACED = 1_000_000  # Its diff must be read by a person; anything larger is no earlier brief.


def target_of(path: str | os.PathLike[str]) -> Path:
    """The real place that `path` names, links followed, if a brief can be saved there."""
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - pathlib raises on `~nobody`
    if not str(target).isprintable():
        raise SaysoError(f"{path!r}: its name has characters that an approver could not see; choose another")
    if not target.parent.is_dir():
        raise SaysoError(f"{target.parent}: no such folder; make it, or save somewhere else")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise SaysoError(f"{target.parent}: cannot be written to; save somewhere else")
    if os.path.lexists(target):
        if not target.is_file():
            raise SaysoError(f"{target}: is not a file; give a file's name, such as brief.md")
        if target.stat().st_size > _LARGEST_REPLACED or b"\0" in target.read_bytes():
            raise SaysoError(
                f"{target}: is not a short text file, so it is not replaced; choose another name"
            )
    return target


def content_of(target: Path) -> bytes | None:
    try:
        return target.read_bytes()
    except FileNotFoundError:
        return None


def version_of(content: bytes | None) -> str:
    return ABSENT if content is None else f"sha256 {hashlib.sha256(content).hexdigest()[:32]}"


def replace(target: Path, content: bytes, version: str | None, key: str) -> None:
    """Put `content` at `target` in one step, if the target is still at `version`.

    Every attempt under one key writes the same temporary file, and only one can move it into place.
    """
    staged = target.with_name(f".sayso-{key}.tmp")
    staged.unlink(missing_ok=True)
    try:
        with staged.open("xb") as file:
            if target.exists():
                shutil.copymode(target, staged)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target_of(target) != target or version_of(content_of(target)) != version:
            raise SaysoError(f"{target} changed after it was approved, so it was left as it is")
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)
