"""`sayso ops backup`, `restore` and `erase`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import sayso
from sayso import settings
from sayso.cli.ops.reports import action_line, format_switches
from sayso.cli.options import json_option, reason_option
from sayso.cli.output.terminal import say, say_json
from sayso.core.clock import iso
from sayso.core.errors import SaysoError, refuse_newer_format
from sayso.core.text import clip, counted

if TYPE_CHECKING:
    from sayso.service.ops.backup import Restoration
    from sayso.service.ops.recovery import Recovery, TenantState
    from sayso.store.admin.actions import Row

_INCOMPLETE_WARNING = """
WARNING: the store that followed this backup was not read, so what operators did since is not all known.
A revoked token may work again, a role or a switch may be as it was,
and an erased user's text may be back.
Check the lists above, and do those actions again before you start the server."""
_LOST_NOTICE = """
Lost with the restore: later runs, decisions, reviews and tokens.
A later run that is submitted again under its id runs again{}."""


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--with-key", is_flag=True, help="Put the signing key in it too.")
@reason_option
@json_option
def backup(folder: Path, with_key: bool, reason: str, as_json: bool) -> None:
    """Copy the whole store to a new FOLDER, while it is in use."""
    from sayso.service.ops.backup import back_up, key_file

    manifest = back_up(sayso.Runs().host, None, folder, with_key=with_key, reason=reason)
    if as_json:
        say_json(asdict(manifest) | {"taken_at": iso(manifest.taken_at), "with_key": with_key})
        return
    # A collection's other records, such as its uploads, have a second suffix.
    collections = counted(sum(Path(name).suffixes == [".json"] for name in manifest.files), "collection")
    say(f"{folder} holds {counted(manifest.runs, 'run')} and the definitions of {collections}, unencrypted.")
    say(
        "It holds the signing key too, so whoever can read it can forge a decision."
        if with_key
        else f"Restoring it takes the signing key. Keep a copy of {key_file(settings.home())} apart from it."
    )


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@click.option("--in-place", is_flag=True, help="The store was put back already, by pg_restore or a snapshot.")
@click.option(
    "--audit",
    "audits",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A later `sayso ops audit --json`, whose actions are done again. One for each tenant.",
)
@reason_option
@json_option
def restore(
    folder: Path | None, in_place: bool, audits: tuple[Path, ...], reason: str, as_json: bool
) -> None:
    """Put a backup in place of the store. Stop the server first."""
    from sayso.service.ops import backup, recovery

    if in_place == (folder is not None):
        raise SaysoError("name the backup's folder, or else give --in-place")
    audit = [row for path in audits for row in _read_audit_chain(path)]
    done = backup.restore(sayso.Runs().host, None, folder, audit=audit, reason=reason) if folder else None
    found = (
        done.recovery
        if done
        else recovery.restore_in_place(sayso.Runs().host, None, audit=audit, reason=reason)
    )
    if as_json:
        outcome = asdict(done) | {"taken_at": iso(done.taken_at)} if done else {}
        say_json(
            outcome | {"recovery": asdict(found) | {"tenants": list(map(_tenant_as_json, found.tenants))}}
        )
    else:
        _say_restored(done, found)


@click.command()
@click.argument("user")
@click.option("--everywhere", is_flag=True, help="Also erase others' ended runs that hold USER's words.")
@click.confirmation_option(prompt="This cannot be undone. Erase?", help="Do not ask first.")
@reason_option
@json_option
def erase(user: str, everywhere: bool, reason: str, as_json: bool) -> None:
    """End USER's access and erase their text. Exits 1 if some is left."""
    from sayso.service.ops import erasure

    done = erasure.erase(sayso.Runs().host, None, user, everywhere=everywhere, reason=reason)
    if as_json:
        say_json(asdict(done))
    else:
        say(f"Erased the text of {counted(done.erased, 'run')}. The audit keeps the name {user}.")
        _say_any("Not erased, until `sayso ops reconcile` settles their writes", done.unsettled)
        _say_any("Others' runs hold their words; once those have ended, give --everywhere", done.quoting)
        _say_any("These copies are not reached, and may hold the text", done.copies)
    sys.exit(0 if done.is_complete else 1)


def _read_audit_chain(path: Path) -> list["Row"]:
    import msgspec

    from sayso.service.ops.run_export import FORMAT
    from sayso.store.admin.actions import Row

    try:
        content = json.loads(path.read_bytes())  # It also reads UTF-16, which Windows PowerShell writes.
        refuse_newer_format(path, content["format"], FORMAT)
        return msgspec.convert(content["chain"], list[Row])
    except (ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
        raise SaysoError(f"{path}: not an audit; give what `sayso ops audit --json` wrote") from error


def _tenant_as_json(state: "TenantState") -> dict[str, object]:
    from sayso.service.ops.run_export import action_as_json

    return asdict(state) | {
        "repeated": list(map(action_as_json, state.repeated)),
        "not_repeated": list(map(action_as_json, state.not_repeated)),
        "tokens": [{"id": id, "name": name} for id, name in state.tokens],
    }


def _say_restored(done: "Restoration | None", found: "Recovery") -> None:
    say(f"Restored to {iso(done.taken_at)}, in a new epoch." if done else "A new epoch has begun.")
    for state in found.tenants:
        _say_tenant(state)
    say(_LOST_NOTICE.format(", unless it wrote" if found.is_complete else ", writes included"))
    if done:
        _say_any("Later runs whose ids never run again", done.retired)
        _say_any("Files put back", done.put_back)
        _say_any("Files that differ from the backup's, and were left as they are", done.left)
        _say_any("The store that was replaced, with all its text, is kept in", [done.replaced or ""])
    if not found.is_complete:
        say(_INCOMPLETE_WARNING)


def _say_tenant(state: "TenantState") -> None:
    say(f"\nTenant {state.tenant}")
    _say_any("  Live runs, whose unused decisions are void and whose writes are held", state.held)
    _say_any("  Erased later, but not again until their writes are settled", state.unerased)
    for title, later in (("done again", state.repeated), ("NOT done again", state.not_repeated)):
        if later:
            say("\n    ".join([f"  Later actions, {title}:", *map(action_line, later)]))
    say(f"  Switched off: {format_switches(state.switches_off)}")
    say(f"  Tokens that work: {', '.join(f'{id} ({name})' for id, name in state.tokens) or 'none'}")


def _say_any(title: str, names: list[str]) -> None:
    if any(names):
        say(f"{title}: {', '.join(clip(name, 300) for name in names)}")
