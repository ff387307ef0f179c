"""Asking, reading the answers and their sources, and saving them."""

from dataclasses import replace

from sayso.core.errors import ForbiddenError
from sayso.core.principal import ASKER, Principal
from sayso.core.result import Run, start_event_of
from sayso.research.agent import NAME as RESEARCH
from sayso.research.reports.report import NAME as REPORTING
from sayso.runtime.stored.views import View
from sayso.server.collections import Reading
from sayso.server.config import choose, of_tenant
from sayso.server.roles import require
from sayso.server.sanitised_runs import outline, sanitised
from sayso.server.service.base import Base
from sayso.service.saving import Mode, Saving, latest, propose
from sayso.store import run_queries


class Questions(Base):
    def ask(
        self,
        who: Principal,
        question: str,
        collection: str | None = None,
        *,
        conversation: str | None = None,
        run_id: str | None = None,
    ) -> Run:
        documents = self.documents(who, collection)
        return outline(documents.submit(who, question, conversation=conversation, run_id=run_id))

    def answer(self, who: Principal, run_id: str) -> Run:
        return outline(self._run_of_agent(RESEARCH, who, run_id))

    def collection_of(self, who: Principal, run_id: str) -> str | None:
        """The name of the collection that a question was put to, if it is served."""
        return self.library.name_of(self._run_of_agent(RESEARCH, who, run_id), who.tenant)

    def conversation(self, who: Principal, run_id: str) -> list[Run]:
        """Every turn of a run's conversation, oldest first."""
        opened = View.find(self.store, run_id, who)
        owner, name = opened.started.principal.name, opened.started.conversation or run_id
        turns = run_queries.newest_first(self.store.db, who.tenant, owner=owner, conversation=name)
        views = {view.record.no: view for view in (*self.host.visible(turns, who), opened)}
        return [sanitised(views[no].result(who)) for no in sorted(views)]

    def passage(self, who: Principal, run_id: str, passage_id: str) -> Reading:
        return self.library.passage_of(who, self._run_of_agent(RESEARCH, who, run_id), passage_id)

    def save(
        self, who: Principal, brief: str, destination: str | None, name: str, *, run_id: str | None = None
    ) -> Run:
        """Queue the publishing run that asks to save a brief or a report."""
        if (research := self.runs.get(brief, principal=require(who, ASKER))).agent != REPORTING:
            research = self._run_of_agent(RESEARCH, who, brief)
        if start_event_of(research).principal.name != who.name:
            raise ForbiddenError(
                f"only {start_event_of(research).principal.name} may save this brief; ask the question anew"
            )
        place = choose(of_tenant(self.config.destinations, who.tenant), destination, "destination")
        save = propose(self.runs, research, name, destination=place, who=who, run_id=run_id, mode=Mode.QUEUE)
        return outline(save.publishing)

    def saving(self, who: Principal, run_id: str) -> Saving:
        """The state of a save's latest draft, after any redrafts."""
        save = latest(self.runs, run_id, who)
        return replace(save, research=outline(save.research), publishing=sanitised(save.publishing))
