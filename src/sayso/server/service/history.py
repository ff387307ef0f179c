"""A person's own conversations, the latest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from sayso.core.principal import ASKER, Principal
from sayso.core.statuses import RunStatus
from sayso.research.agent import NAME as RESEARCH
from sayso.server.roles import require
from sayso.server.service.base import Base, Page
from sayso.store import listings
from sayso.store.records import Record


@dataclass(frozen=True)
class Conversation:
    run_id: str
    """Of its last turn."""
    first_question: str
    last_question: str
    turns: int
    status: RunStatus
    asked_at: float


class History(Base):
    def conversations(
        self, who: Principal, query: str = "", before: str | None = None, limit: int = 30
    ) -> Page[Conversation]:
        """With a `query`, those in which one turn's question and answer hold all of its words."""
        found = self._conversations(require(who, ASKER), query.casefold().split(), before)
        return Page.of(found, limit, lambda conversation: conversation.run_id)

    def _conversations(self, who: Principal, words: list[str], before: str | None) -> Iterator[Conversation]:
        db = self.store.db
        lasts = listings.latest_turns(db, who.tenant, who.name, RESEARCH, self._place_of(who, before))
        for last in self._holding(who, lasts, words) if words else lasts:
            turns = listings.turns_with(db, last)
            if latest := next(self.host.visible(reversed(turns), who), None):
                first = next(self.host.visible(turns[:-1], who), latest)
                run, asked = latest.result(who), latest.started
                yield Conversation(run.id, first.started.input, asked.input, len(turns), run.status, asked.at)

    def _place_of(self, who: Principal, run_id: str | None) -> Record | None:
        """A conversation stands where its last turn does, even if its owner may no longer see that one."""
        if (shown := self._cursor(who, run_id)) is None:
            return None
        later = (turn for turn in listings.turns_with(self.store.db, shown) if turn.no > shown.no)
        return [shown, *takewhile(lambda turn: not any(self.host.visible([turn], who)), later)][-1]

    def _holding(self, who: Principal, lasts: Iterator[Record], words: Sequence[str]) -> Iterator[Record]:
        for last, texts in listings.asked_and_answered(self.store.db, lasts):
            found = (no for no, text in texts.items() if all(word in text for word in words))
            if any(self.host.visible(map(self.store.record, found), who)):
                yield last
