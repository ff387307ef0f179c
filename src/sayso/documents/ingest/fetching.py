"""`Fetching`: keeps a collection's remote sources up to date, and links its hits to them."""

from sayso.documents import access
from sayso.documents.layout import Layout
from sayso.documents.notes import Notes
from sayso.documents.results import Hit, Skip
from sayso.documents.sources.remote.copies import Copy, copies_of
from sayso.progress import Progress


class Fetching:
    def __init__(self, notes: Notes, progress: Progress) -> None:
        self._notes, self._progress = notes, progress
        self._copies: dict[str, Copy] = {}
        """By address. Each keeps its list of files in memory."""

    def update(self, layout: Layout, *, always: bool, is_shared: bool) -> None:
        """A shared collection's source is fetched by the machine that has its copy."""
        current = copies_of(each.root for each in layout.selections)
        self._copies = {each.address: self._copies.get(each.address, each) for each in current}
        for url, copy in self._copies.items():
            if (copy.is_here or not is_shared) and (always or copy.is_due()):
                copy.update(self._progress)
            self._notes.add(url, note) if (note := copy.note()) else self._notes.clear(url)

    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, (copy.note() for copy in self._copies.values())))

    def skipped(self, layout: Layout) -> dict[Skip, access.Audience]:
        found = (each for copy in self._copies.values() for each in copy.skipped().items())
        wanted = layout.selections
        return {
            skip: layout.audience(path)
            for path, skip in found
            if any(root.holds(path) and root.wants(path) for root in wanted)
        }

    def linked(self, hit: Hit) -> Hit:
        return next(filter(None, (copy.linked(hit) for copy in self._copies.values())), hit)
