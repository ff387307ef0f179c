"""`Purge`: erases text that was deleted from files, from every index and stored run."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from sayso import settings
from sayso.core.errors import IntegrityError, NotFoundError, SaysoError
from sayso.core.text import counted
from sayso.documents import contents
from sayso.documents.catalog import Catalog
from sayso.documents.index import Index, IndexDamagedError
from sayso.documents.ingest import changes, refresh
from sayso.documents.purge import blanking, quotations
from sayso.documents.purge.quotations import Quotations, Words
from sayso.documents.sources import scanning
from sayso.documents.sources.roots import under
from sayso.progress import Progress
from sayso.store.admin import actions, run_text
from sayso.store.journals import Store


@dataclass(frozen=True)
class Purged:
    runs: tuple[str, ...]
    """The ids of the runs in which text was blanked."""
    copies: tuple[str, ...]
    """The saved briefs, backups and exports on record that may hold it. They are never changed."""
    elsewhere: tuple[str, ...]
    """Paths of a shared index that this machine cannot see, so that their text is kept."""


class Purge:
    """Create it before a refresh, while the indexes still hold the removed text."""

    def __init__(self, tenant: str, targets: Sequence[str], progress: Progress) -> None:
        self._tenant, self._targets, self._progress = tenant, targets, progress
        self._catalog = Catalog(tenant)
        self._layout = self._catalog.layout(targets)
        self._uploads = self._catalog.uploads(targets)
        self._not_erased: list[str] = []
        """What could not be erased, each with its remedy."""
        self._stores = run_text.stores()
        self._old_sentences = self._still_indexed([index for index, _ in self._indexes()])

    def run(self) -> Purged:
        """Erases all that it can, and then raises `SaysoError` if anything is left."""
        indexes = dict(self._indexes())
        elsewhere = [path for index, targets in indexes.items() for path in self._rewrite(index, targets)]
        runs: list[str] = []
        copies: list[str] = []
        for store in self._stores:
            runs += (blanked := self._blank(store, list(indexes)))
            copies += run_text.copies(store, self._tenant, blanked)
            try:
                store.db.scrub()
            except SaysoError as error:
                self._not_erased.append(str(error))
        if self._not_erased:
            raise SaysoError("\n".join(["removed text is left:", *(f"  {one}" for one in self._not_erased)]))
        if not (indexes or runs):
            raise NotFoundError(
                f"{', '.join(self._targets)}: no such file, folder or collection, and no index or run "
                "holds any of its text; check the spelling"
            )
        return Purged(tuple(runs), tuple(dict.fromkeys(copies)), tuple(dict.fromkeys(elsewhere)))

    def _indexes(self) -> Iterator[tuple[Index, list[str]]]:
        """Each overlapping index, with its targets. The purge's own is created, to know what remains."""
        own = self._catalog.index(self._targets)
        if own.storage.exists() or any(scanning.current_stamp(s.path) for s in self._layout.selections):
            own.storage.discard_damage()
            yield own, list(self._targets)
        for index in self._catalog.indexes():
            if index.storage.key == own.storage.key:
                continue
            try:
                if (targets := index.targets()) and self._layout.overlaps(self._catalog.layout(targets)):
                    index.storage.discard_damage()
                    yield index, targets
            except (IndexDamagedError, NotFoundError):
                index.storage.remove()  # It is damaged or its definition is gone, so it may hold anything.

    def _rewrite(self, index: Index, targets: list[str]) -> list[str]:
        """Refresh and scrub an index. Returns the purged roots that this machine cannot see."""
        with index.writing(targets, None) as writer:
            work = changes.plan(layout := self._catalog.layout(targets), index, purging=True)
            refresh.Refresh(layout, index, writer, work).run(self._progress)
            try:
                writer.purge()
            except SaysoError as error:
                self._not_erased.append(str(error))
        kept = [path for path in work.known if under(work.elsewhere, path) and self._holds(path)]
        return [root.path for root in work.elsewhere if any(map(root.holds, kept))]

    def _still_indexed(self, indexes: list[Index]) -> set[Words]:
        """The indexed sentences of changed files, limited to those whose words occur in some run.

        A tool of the user's own may keep a passage's text and no path, so only an index can recognise it.
        """
        changed = {
            index: [
                p
                for p, stamp in index.stamps().items()
                if self._holds(p) and stamp != scanning.current_stamp(p)
            ]
            for index in indexes
        }
        if not any(changed.values()):
            return set()
        stored = (run for store in self._stores for run in run_text.of_tenant(store, self._tenant))
        used = {
            word
            for run in stored
            for text in quotations.strings(run.payloads)
            for word in quotations.words(text)
        }
        passages = (
            contents.unpack(body) for index, paths in changed.items() for body in index.passages(paths)
        )
        return {one for passage in passages for one in blanking.sentences_of(passage) if used.issuperset(one)}

    def _blank(self, store: Store, indexes: list[Index]) -> list[str]:
        """Blank all runs or none, since the next purge learns what to look for from the unblanked ones."""
        stored = partial(run_text.of_tenant, store, self._tenant)
        current = {pair for index in indexes for pair in index.versions().items()}
        # A run may hold more of a file than is read of it today, such as a key that is starred out.
        in_part = {skip.path for index in indexes for skip in index.faults().partly_read}

        def is_stale(path: str, version: str) -> bool:
            return self._holds(path) and (path in in_part or (path, version) not in current)

        retrieved = {
            run.key: blanking.retrieved(run.payloads, is_stale)
            | blanking.from_runbooks(run.payloads, self._overlaps)
            for run in stored()
        }
        gone = _not_in(indexes, self._old_sentences.union(*retrieved.values()))
        if not gone:
            return []
        by_run: dict[object, set[Words]] = {}
        short: set[tuple[Words, Words]] = set()
        for run in stored():
            if own := retrieved.get(run.key, set()) & gone:
                by_run[run.key] = own | blanking.derived(run.payloads, own)
                short |= blanking.short_in_briefs(run.payloads, by_run[run.key])
        gone |= _not_in(indexes, set().union(*by_run.values()) - gone)
        anywhere = [*filter(quotations.is_distinctive, gone), *(one for one, _ in short if one in gone)]
        removed = blanking.Removed(Quotations(anywhere), short, by_run, self._holds)
        changed = [
            replace(run, payloads=payloads)
            for run in stored()
            if (payloads := removed.blanked(run.key, run.payloads)) != run.payloads
        ]
        if live := [run.id for run in changed if run.is_live]:
            self._not_erased.append(
                f"{counted(len(changed), 'run')} in {store.db.name}, because these have not ended: "
                f"{', '.join(live)}; finish or cancel them (`sayso cancel RUN`), and purge again"
            )
            return []
        return self._store(store, changed)

    def _store(self, store: Store, changed: list[run_text.RunText]) -> list[str]:
        blanked = []
        for run in changed:
            try:
                run_text.overwrite(store, run)
                blanked.append(run.id)
            except IntegrityError as error:
                self._not_erased.append(f"{error}; `sayso runs prune` or `sayso runs forget` erases it whole")
        if blanked:
            by = replace(settings.local_principal(), tenant=self._tenant)
            actions.record(store, by, "purge", shlex.join(self._targets), runs=blanked)
        return blanked

    def _holds(self, path: str) -> bool:
        return under(self._layout.selections, path) or self._uploads.holds(path)

    def _overlaps(self, targets: list[str]) -> bool:
        with suppress(SaysoError):
            return self._layout.overlaps(self._catalog.layout(list(map(self._catalog.identify, targets))))
        return False


def _not_in(indexes: list[Index], sentences: set[Words]) -> set[Words]:
    """The sentences that no index holds. Text that only moved, or is in another file, is kept."""
    wanted, missing = Quotations(sentences), set(sentences)
    for index in indexes if sentences else ():
        for passage in map(contents.unpack, index.passages(index.stamps())):
            labelled = (block.labelled for block in passage.blocks if block.headers)
            missing -= wanted.whole_in("\n".join([*passage.headings, passage.text, *labelled]))
    return missing
