"""Backing up and restoring an embedded (SQLite) store."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sayso import settings
from sayso.core.errors import ConflictError, SaysoError
from sayso.core.principal import Principal
from sayso.documents.uploads import is_removed_upload, upload_lists
from sayso.runtime.host import Host
from sayso.runtime.runs import Runs
from sayso.service.ops.recovery import Recovery, audit_all_tenants, recover
from sayso.store.admin import actions, backups, epochs
from sayso.store.admin.backups import KEY, Manifest
from sayso.store.db import database_url
from sayso.store.db.sqlite import FILE_NAME
from sayso.store.journals import Store, open_store
from sayso.store.keys import Keyring
from sayso.system.files import expand_home


@dataclass(frozen=True)
class Restoration:
    taken_at: float
    recovery: Recovery
    replaced: str | None
    """The folder that keeps the store as it was before."""
    retired: list[str]
    """Runs that began after the backup and wrote. They are gone, and their ids never run again."""
    put_back: list[str]
    """Files beside the database that the home had lost."""
    left: list[str]
    """Files that differ from the backup's. The home's are kept, as their access rules may be stricter."""


def back_up(
    host: Host, by: Principal | None, folder: Path, *, with_key: bool = False, reason: str = ""
) -> Manifest:
    """Snapshot every tenant's runs, tokens, audit and collections, while the server keeps running."""
    home, folder = _home(host, "take it with pg_dump"), expand_home(folder).absolute()
    operator, store = host.operator(by, "take backups"), host.store
    manifest = backups.take(home, folder, key_file(home) if with_key else None)
    audit_all_tenants(store, operator, "backup", manifest.id, reason, made=manifest.id, folders=[str(folder)])
    return manifest


def restore(
    host: Host, by: Principal | None, folder: Path, *, audit: Sequence[actions.Row] = (), reason: str = ""
) -> Restoration:
    """Restore a backup. Recovery runs in a scratch folder, so the home never holds an unrecovered copy."""
    home = _home(host, "use pg_restore, and then `sayso ops restore --in-place`")
    operator, folder = host.operator(by, "restore backups"), expand_home(folder).absolute()
    manifest, current = backups.read(folder), _idle_store(home)
    _require_keys(home, folder, manifest)
    with backups.scratch(home) as scratch:
        restored = _copy_to_scratch(folder, home, scratch)
        store, known = restored.store, [*audit, *(actions.rows(current) if current else ())]
        recovery = recover(restored, operator, known, manifest.id if current else None)
        retired = epochs.retire(store.db, current.db) if current else []
        replaced, made = _save_current(home, is_readable=current is not None)
        folders = [str(path) for path in (folder, replaced) if path]
        audit_all_tenants(store, operator, "restore", manifest.id, reason, made=made, folders=folders)
        backups.install(scratch, home)
    own_lists = upload_lists(home)
    files = _restore_files(folder, manifest, home)
    if own_lists and own_lists == upload_lists(home):  # None was lost, so the uploads are as they were.
        recovery = recovery.without(actions.UPLOAD, actions.REMOVE_UPLOAD)
    return Restoration(manifest.taken_at, recovery, str(replaced) if replaced else None, retired, *files)


def key_file(home: Path) -> Path:
    named = settings.setting("key_file")
    return expand_home(named) if named else home / KEY


def _home(host: Host, instead: str) -> Path:
    home = expand_home(host.home or settings.home()).absolute()
    if database_url(home):
        raise SaysoError(f"this store is in PostgreSQL; {instead}")
    return home


def _idle_store(home: Path) -> Store | None:
    """The store that is to be replaced, if it can still be read."""
    store = None
    with suppress(SaysoError):
        store = open_store(home) if backups.is_sound(home / FILE_NAME) else None
    if store and backups.is_in_use(home, store.db):
        raise ConflictError(f"{home}: another process is using this store; stop the server and its workers")
    return store


def _require_keys(home: Path, folder: Path, manifest: Manifest) -> None:
    """Require every key that the backup needs. Its own are added after the home's, which go on signing."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / KEY).is_file():
        backups.add_keys(folder / KEY, key_file(home))
    keys = Keyring(home, new_store=False)
    for key_id in manifest.key_ids:
        keys[key_id]


def _copy_to_scratch(folder: Path, home: Path, scratch: Path) -> Host:
    backups.copy(folder / FILE_NAME, scratch / FILE_NAME)
    if not settings.setting("key_file"):
        backups.copy(home / KEY, scratch / KEY)
    return Runs(scratch).host


def _save_current(home: Path, *, is_readable: bool) -> tuple[Path | None, str | None]:
    """Keep what is about to be replaced: as a backup if it can be read, so that a restore can be undone."""
    if not (home / FILE_NAME).exists():
        return None, None
    number = len(list(home.glob("replaced-*"))) + 1
    folder = home / f"replaced-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{number}"
    if is_readable:
        return folder, backups.take(home, folder).id
    backups.set_aside(home, folder)
    return folder, None


def _restore_files(folder: Path, manifest: Manifest, home: Path) -> tuple[list[str], list[str]]:
    # The home's list of uploads is kept, and nothing could show or erase content that it lacks.
    wanted = [name for name in manifest.files if not is_removed_upload(home / name)]
    lost = [name for name in wanted if not (home / name).exists()]
    for name in lost:
        backups.copy(folder / name, home / name)
    return lost, [name for name in wanted if (home / name).read_bytes() != (folder / name).read_bytes()]
