"""Backups of a SQLite store: a folder with a snapshot of the database, and the collections' definitions.

Indexes are left out, since they are built again from the documents.
"""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import msgspec

from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.store.db.database import Database
from sayso.store.db.sqlite import FILE_NAME, opened

FORMAT = 1
MANIFEST = "backup.json"
KEY = "signing.key"
_EXIT_SECONDS = 2.0  # How long to wait for a process that was just told to stop.
_OTHER_FILES = ("sayso.toml", "indexes/*/*.json")


@dataclass(frozen=True)
class Manifest:
    id: str
    taken_at: float
    runs: int
    key_ids: list[str]
    """The signing keys without which it cannot be read."""
    files: list[str]
    """What it holds beside the database, by its path in the home."""
    format: int = FORMAT


def take(home: Path, folder: Path, key_file: Path | None = None) -> Manifest:
    """Make a backup while other processes go on writing. The folder appears whole, or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SaysoError(f"{folder}: already exists, and a backup overwrites nothing; name a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch(folder.parent) as draft:
        taken_at = time.time()
        with opened(home / FILE_NAME, "rw") as live:
            (draft / FILE_NAME).touch(mode=0o600)
            live.execute("VACUUM INTO ?", (str(draft / FILE_NAME),))
        files = sorted(
            path.relative_to(home).as_posix() for pattern in _OTHER_FILES for path in home.glob(pattern)
        )
        for name in files:
            copy(home / name, draft / name)
        if key_file:
            copy(key_file, draft / KEY)
        manifest = Manifest(secrets.token_hex(8), taken_at, *_contents(draft / FILE_NAME), files)
        (draft / MANIFEST).write_text(json.dumps(asdict(manifest), indent=2) + "\n", "utf-8")
        _flush(draft)
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return manifest


def read(folder: Path) -> Manifest:
    """Check that a backup is complete and undamaged, and return its manifest."""
    try:
        content = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict)
        refuse_newer_format(folder, content.get("format", FORMAT), FORMAT)
        manifest = msgspec.convert(content, Manifest)
    except (OSError, msgspec.MsgspecError) as error:
        remedy = "name a folder that `sayso ops backup` made"
        raise SaysoError(f"{folder}: not a backup, as its {MANIFEST} cannot be read; {remedy}") from error
    held = {path.relative_to(folder).as_posix() for pattern in _OTHER_FILES for path in folder.glob(pattern)}
    if missing := sorted(set(manifest.files) - held):
        raise SaysoError(f"{folder}: the backup has lost {missing[0]}; use another")
    if not is_sound(folder / FILE_NAME, "ro"):
        raise SaysoError(f"{folder}: the backup's database is missing or damaged; use another")
    return manifest


def is_sound(database: Path, mode: Literal["ro", "rw"] = "rw") -> bool:
    try:
        with opened(database, mode) as db:
            return db.value("PRAGMA integrity_check(1)") == "ok" and bool(db.value("SELECT 1 FROM meta"))
    except SaysoError:
        return False


def is_in_use(home: Path, db: Database) -> bool:
    """Whether another live process has the store open."""
    deadline = time.monotonic() + _EXIT_SECONDS
    holders = {bytes.fromhex(path.name).decode() for path in home.glob("holders/[0-9a-f]*")} - {db.holder}
    while (holders := set(filter(db.is_alive, holders))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(holders)


def add_keys(source: Path, target: Path) -> None:
    """Append the keys that `target` lacks. They are checked first: one bad line makes the file unreadable."""
    have = target.read_text("utf-8-sig", "replace").split() if target.exists() else []
    offered = source.read_text("utf-8-sig", "replace").split()
    if not all(re.fullmatch(r"[0-9a-fA-F]{64}", key) for key in offered):
        raise SaysoError(
            f"{source}: the backup's signing key is damaged; remove it, or put a good copy there"
        )
    if more := [key for key in offered if key not in have]:
        target.touch(mode=0o600)
        with target.open("a") as file:
            file.write("\n" * bool(have) + "".join(f"{key}\n" for key in more))
            file.flush()
            os.fsync(file.fileno())


def install(staged: Path, home: Path) -> None:
    """Put one home's database in place of another's, in a single transaction."""
    if not (home / FILE_NAME).exists():
        (home / FILE_NAME).touch(mode=0o600)
    with opened(home / FILE_NAME, "rw") as target:
        database = staged / FILE_NAME
        if target.value("PRAGMA page_count"):  # With a write-ahead log, it takes only pages of its own size.
            database = _with_page_size(database, target.value("PRAGMA page_size"))
        with opened(database, "rw") as source:
            source.driver.backup(target.driver)
        target.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def set_aside(home: Path, folder: Path) -> None:
    """Move a database that cannot be read out of the way, with its log."""
    folder.mkdir(mode=0o700)
    for path in home.glob(f"{FILE_NAME}*"):
        path.rename(folder / path.name)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    target.touch(mode=0o600)
    shutil.copyfile(source, target)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    folder = parent / f".sayso-{secrets.token_hex(6)}"
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _with_page_size(database: Path, size: int) -> Path:
    """The database itself, or else a copy beside it. Stores of different releases differ in this."""
    resized = database.with_stem("resized")
    with opened(database, "rw") as db:
        if db.value("PRAGMA page_size") == size:
            return database
        db.execute("VACUUM INTO ?", (str(resized),))
    with opened(resized, "rw") as db:
        db.driver.executescript(f"PRAGMA page_size={size}; VACUUM")
    return resized


def _contents(database: Path) -> tuple[int, list[str]]:
    keys = " UNION ".join(f"SELECT key_id FROM {table}" for table in ("runs", "actions", "checkpoints"))
    keys += " UNION SELECT value FROM meta WHERE name = 'key_id'"
    with opened(database, "ro") as db:
        runs = db.value("SELECT count(*) FROM runs WHERE root IS NULL AND kept != 'pruned'")
        return runs, [key_id for (key_id,) in db.execute(keys)]


def _flush(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
