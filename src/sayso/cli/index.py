"""`sayso index`: read and embed what is new, and say what could not be read."""

import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso import settings
from sayso.cli.options import json_option, pattern_options
from sayso.cli.output.indexes import say_copies, say_skipped, skips_as_json
from sayso.cli.output.terminal import ProgressBars, say, say_json, tell
from sayso.core.errors import SaysoError
from sayso.core.text import counted
from sayso.service.results.fields import Row

if TYPE_CHECKING:
    from sayso.documents.catalog import Catalog
    from sayso.documents.collection import Collection
    from sayso.documents.ingest.indexer import Embed
    from sayso.documents.purge.purge import Purged
    from sayso.documents.results import IndexReport

_WATCH_SECONDS = 1.0
# A poll stats every file, so the pause is this many times its duration: about a twentieth of a core.
_WATCH_PAUSE_FACTOR = 20


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@pattern_options
@click.option("--watch", is_flag=True, help="Keep following changes until Ctrl-C.")
@click.option("--purge", is_flag=True, help="Erase removed text from every index and stored run.")
@click.option("--no-vectors", is_flag=True, help="Index words only, and load no model.")
@json_option
def index(
    paths: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    watch: bool,
    purge: bool,
    no_vectors: bool,
    as_json: bool,
) -> None:
    """Index files, folders, repositories, sites or named collections, vectors included.

    Questions do this too, but leave a large folder's vectors to this command. Patterns have
    .gitignore syntax, and are remembered for each PATH; give an empty one to forget them.
    """
    from sayso.documents.catalog import Catalog
    from sayso.documents.collection import Collection
    from sayso.documents.purge.purge import Purge
    from sayso.documents.results import IndexReport
    from sayso.documents.sources.remote.copies import GAP_SECONDS

    tenant, progress = settings.local_principal().tenant, ProgressBars()
    catalog = Catalog(tenant)
    targets = list(dict.fromkeys(map(catalog.identify, paths)))
    roots = catalog.roots(targets)
    if purge and not all(Path(root.path).exists() for root in roots):
        _finish(None, IndexReport(0, 0, 0, (), 0, 0), Purge(tenant, targets, progress).run(), as_json)
        return
    for name in catalog.resolve(paths):
        if include or exclude:
            _remember_patterns(catalog, name, include, exclude)
    collection = Collection(paths, tenant=tenant, progress=progress)
    embed: Embed = "none" if no_vectors else "all"
    purging = Purge(tenant, targets, progress) if purge else None
    report = collection.refresh(embed, retry=True)
    _finish(collection.title, report, purging.run() if purging else None, as_json)
    if watch:
        tell("Watching for changes; Ctrl-C stops.")
        least = GAP_SECONDS if any(root.address for root in roots) else _WATCH_SECONDS
        _watch(collection, embed, report, least, purge=purge, as_json=as_json)


def _finish(title: str | None, report: "IndexReport", purged: "Purged | None", as_json: bool) -> None:
    """Print the index report and the purge's result. `title` is None if nothing was indexed."""
    if as_json:
        say_json(_as_json(report) | ({"purged": asdict(purged)} if purged else {}))
    elif title:
        _say_report(title, report)
    if not purged:
        return
    if not as_json:
        say(f"Purged removed text from the indexes, and from {counted(len(purged.runs), 'stored run')}.")
        say_copies(purged.copies)
    for path in purged.elsewhere:
        tell(
            f"sayso: the text of {path} is left, since that may be on another machine; purge there or, "
            "if it is gone for good, run `sayso collections remove` and then purge the path"
        )
    if purged.elsewhere:
        sys.exit(1)


def _remember_patterns(catalog: "Catalog", name: str, include: Sequence[str], exclude: Sequence[str]) -> None:
    given = {"include": include, "exclude": exclude}
    changes = {kind: tuple(filter(None, patterns)) for kind, patterns in given.items() if patterns}
    definition = catalog.definition(name)
    catalog.save(replace(definition, roots=tuple(replace(root, **changes) for root in definition.roots)))  # type: ignore[arg-type]


def _watch(
    collection: "Collection", embed: "Embed", last: "IndexReport", least: float, *, purge: bool, as_json: bool
) -> None:
    pause, fault, has_removed = least, "", False
    while True:
        time.sleep(pause)
        started = time.monotonic()
        try:
            report = collection.refresh(embed)
            has_removed = has_removed or bool(report.changed or report.removed)
            purged = collection.purge() if purge and has_removed else None
            is_news = has_removed or report.added or report.moved or report.skipped != last.skipped
            fault, has_removed = "", False
            if is_news:
                _finish(collection.title, last := report, purged, as_json)
                continue
        except SaysoError as error:
            # An unplugged drive may come back, and a run that holds up a purge may end.
            if fault != (fault := str(error)):
                tell(f"sayso: {error}")
        pause = max(least, _WATCH_PAUSE_FACTOR * (time.monotonic() - started))


def _as_json(report: "IndexReport") -> Row:
    return (
        asdict(report) | {"skipped": len(report.skipped)} | skips_as_json(report.skipped, report.partly_read)
    )


def _say_report(title: str, report: "IndexReport") -> None:
    counts = {
        "added": report.added,
        "changed": report.changed,
        "moved": report.moved,
        "removed": report.removed,
    }
    changes = ", ".join(
        f"{count:,} {what}" for what, count in (counts | {"skipped": len(report.skipped)}).items() if count
    )
    say(f"{title}: {changes or 'up to date'}")
    restricted = f", {report.restricted:,} restricted to groups" if report.restricted else ""
    sizes = f"passages: {report.passages:,}; vectors: {report.embedded:,}"
    say(f"documents: {report.documents:,}{restricted}; {sizes}")
    say_skipped(report.skipped, report.partly_read)
