"""`Documents`: everything that a command, a route, a page or an MCP tool does with a collection.

Research is imported when it is first needed, so that a search does not wait for it.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from sayso.core.events import Event
from sayso.core.principal import Principal
from sayso.core.result import Run
from sayso.documents.collection import Collection
from sayso.documents.filters import Filters
from sayso.documents.results import Hit
from sayso.models.local import LocalModels
from sayso.progress import SILENT, Progress

if TYPE_CHECKING:
    from sayso.research.agent import Researcher
    from sayso.research.reports.agent import Reporter
    from sayso.research.reports.report import Request
    from sayso.research.review.reviewer import Reviewed, Reviewer
    from sayso.runtime.runs import Runs
    from sayso.verify import Verifier

MOST_SENTENCES = 100


class Answering(TypedDict, total=False):
    """How questions are answered, and where their runs are kept."""

    model: str | None
    judge: str | None
    words: int
    runs: "Runs"


class Documents:
    """One tenant's files, folders or named collections. Each method blocks, and reads as `who`."""

    def __init__(
        self,
        paths: Sequence[str],
        tenant: str,
        progress: Progress = SILENT,
        *,
        filters: Filters | None = None,
        on_event: Callable[[Event], None] | None = None,
        **answering: Unpack[Answering],
    ) -> None:
        self._progress, self._filters, self._on_event = progress, filters, on_event
        self._answering, self._models = answering, LocalModels(progress)
        self.collection = Collection(paths, tenant=tenant, models=self._models, progress=progress)

    def refresh(self) -> None:
        """Index what has changed. `ask` does this itself; `search`, `read` and `check` do not."""
        self.collection.refresh("if_quick")

    def prepare(self) -> None:
        """Refresh, and load the models now, so that the first question need not wait for them."""
        self._researcher.prepare()

    def ask(
        self, who: Principal, question: str, *, conversation: str | None = None, run_id: str | None = None
    ) -> Run:
        """Answer a question, and return its run once that has ended."""
        return self._researcher.ask(
            question, run_id=run_id, principal=who, conversation=conversation, on_event=self._on_event
        )

    def submit(
        self, who: Principal, question: str, *, conversation: str | None = None, run_id: str | None = None
    ) -> Run:
        """Queue a question for a worker, and return its run at once."""
        return self._researcher.submit(question, run_id=run_id, principal=who, conversation=conversation)

    def report(self, who: Principal, request: "Request", *, run_id: str | None = None) -> Run:
        """Write a report, and return its run once that has ended."""
        return self._reporter(request).run(run_id=run_id, principal=who, on_event=self._on_event)

    def submit_report(self, who: Principal, request: "Request", *, run_id: str | None = None) -> Run:
        """Queue a report for a worker, and return its run at once."""
        return self._reporter(request).submit(run_id=run_id, principal=who)

    def search(self, who: Principal, query: str, top: int = 10) -> list[Hit]:
        return self.collection.search(query, who, top=top, filters=self._filters)

    def mentions(self, who: Principal, phrase: str) -> list[Hit]:
        """A passage of each document that holds the phrase."""
        return [mention.hit for mention in self.collection.mentions(phrase, who, filters=self._filters)]

    def read(self, who: Principal, source: str) -> list[Hit]:
        return self.collection.read(source, who)

    def check(self, who: Principal, draft: str) -> list["Reviewed"]:
        """Check a draft that is short enough for a caller to wait for."""
        return self.reviewer(who).review(draft, MOST_SENTENCES)

    def reviewer(
        self, who: Principal, verifier: "Verifier | None" = None, ignore: Path | None = None
    ) -> "Reviewer":
        """What `check` uses, for any number of drafts of any length. The file `ignore` is no evidence."""
        from sayso.research.review.reviewer import Reviewer
        from sayso.verify import Verifier

        return Reviewer(self.collection, who, verifier or Verifier(self._models), self._models, ignore)

    def _reporter(self, request: "Request") -> "Reporter":
        from sayso.research.reports.agent import Reporter

        return Reporter(self._researcher, request)

    @cached_property
    def _researcher(self) -> "Researcher":
        from sayso.research.agent import Researcher

        return Researcher(
            self.collection,
            filters=self._filters,
            models=self._models,
            progress=self._progress,
            **self._answering,
        )
