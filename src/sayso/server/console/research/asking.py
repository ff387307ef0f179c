"""Pages for asking, reading a brief and its sources, following up, and saving."""

import re
from dataclasses import dataclass
from functools import cached_property

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from sayso.core.errors import NotFoundError
from sayso.core.principal import ASKER
from sayso.core.result import Run, start_event_of
from sayso.core.text import counted
from sayso.research.agent import NAME as RESEARCH
from sayso.research.retrieved import Retrieved
from sayso.research.stages import stage_of
from sayso.server.console.pages import LATER, SOON, Field, Visit, link, redirect, refresh_of, run_id_for
from sayso.server.console.sources.claims import Claim, claims_of
from sayso.server.console.sources.excerpts import excerpts
from sayso.server.console.wording import meaning_of

router = APIRouter()

_RECENT = 8
_WORDS_IN_A_NAME = 8


@dataclass(frozen=True)
class _Turn:
    """One question of a conversation."""

    run: Run

    @cached_property
    def claims(self) -> list[Claim]:
        return claims_of(self.run.output)

    @property
    def stages(self) -> list[tuple[str, str]]:
        events = self.run.events if self.run.input else ()  # An erased run has no queries left.
        return list(filter(None, map(stage_of, events)))

    @property
    def account(self) -> str:
        if not self.run.results:
            return "Nothing was read" if self.run.input else "Erased"
        passages = Retrieved.of(self.run.results).passages
        documents = counted(len({hit.source for hit in passages}), "document")
        return f"Read {counted(len(passages), 'passage')} of {documents} in {self.run.spent.seconds:.1f} s"

    @property
    def news(self) -> str:
        """The status that a screen reader announces."""
        if self.claims and self.run.output.sentences:
            return f"Answered in {counted(len(self.run.output.sentences), 'sentence')}."
        return meaning_of(self.run.status)

    @property
    def file_name(self) -> str:
        return "-".join(re.findall(r"\w+", self.run.input.lower())[:_WORDS_IN_A_NAME])[:80] + ".md"


@router.get("/")
def start(visit: Visit, collection: str = "") -> Response:
    return _ask_page(visit, "", collection) if visit.holds(ASKER) else RedirectResponse("/approvals", 303)


@router.post("/ask")
def ask(visit: Visit, question: Field = "", collection: Field = "", nonce: Field = "") -> Response:
    visit.on_error(lambda: _ask_page(visit, question, collection))
    run_id = run_id_for(visit.who.name, nonce, collection, question)
    run = visit.service.ask(visit.who, question, collection or None, conversation=run_id, run_id=run_id)
    return redirect("/briefs", run.id)


@router.get("/briefs/{run_id:path}")
def brief(visit: Visit, run_id: str) -> Response:
    return _brief_page(visit, run_id)


@router.post("/briefs/{run_id:path}/follow")
def follow_up(visit: Visit, run_id: str, question: Field = "", nonce: Field = "") -> Response:
    visit.on_error(lambda: _brief_page(visit, run_id, question=question), "follow")
    service, who = visit.service, visit.who
    if (collection := service.collection_of(who, run_id)) is None:
        raise NotFoundError("the documents that this question asked are not served here; ask a new question")
    conversation = start_event_of(service.outline(who, run_id)).conversation or run_id
    following = run_id_for(who.name, nonce, run_id, question)
    run = service.ask(who, question, collection, conversation=conversation, run_id=following)
    return redirect("/briefs", run.id, "#latest")


@router.get("/sources/{run_id:path}")
def source(visit: Visit, run_id: str, claim: int = 0) -> Response:
    claims = claims_of(visit.service.answer(visit.who, run_id).output)
    if not 0 <= claim < len(claims):
        raise NotFoundError("this brief has no such sentence; go back to it, and choose one")
    found = excerpts(
        claims[claim].citations, lambda one: visit.service.passage(visit.who, run_id, one.passage)
    )
    return visit.page(
        "research/source.html", "Ask", claim=claims[claim], excerpts=found, back=link("/briefs", run_id)
    )


@router.post("/briefs/{run_id:path}/save")
def save(visit: Visit, run_id: str, destination: Field = "", name: Field = "", nonce: Field = "") -> Response:
    visit.on_error(lambda: _brief_page(visit, run_id, name=name, destination=destination), f"save-{run_id}")
    saving_id = run_id_for(visit.who.name, nonce, run_id, destination, name)
    run = visit.service.save(visit.who, run_id, destination or None, name, run_id=saving_id)
    return redirect("/saves", run.id)


@router.get("/saves/{run_id:path}")
def saved(visit: Visit, run_id: str) -> Response:
    saving = visit.service.saving(visit.who, run_id)
    return visit.page(
        "research/saving.html",
        "Ask",
        saving=saving,
        live=SOON if saving.redraft else refresh_of(saving.publishing),
    )


def _ask_page(visit: Visit, question: str, collection: str) -> Response:
    service, who = visit.service, visit.who
    recent = service.conversations(who, limit=_RECENT).items
    # The next question is most often put to the same documents as the last.
    collection = collection or next((service.collection_of(who, it.run_id) for it in recent), None) or ""
    offered = service.offer(who).collections
    return visit.page(
        "research/ask.html",
        "Ask",
        collections=offered,
        collection=collection,
        question=question,
        recent=recent,
    )


def _brief_page(
    visit: Visit, run_id: str, question: str = "", name: str = "", destination: str = ""
) -> Response:
    service, who = visit.service, visit.who
    collection, runs = service.collection_of(who, run_id), service.conversation(who, run_id)
    latest = start_event_of(runs[-1])
    own = visit.holds(ASKER) and latest.principal.name == who.name
    return visit.page(
        "research/brief.html",
        "Ask",
        turns=[_Turn(run) for run in runs if run.agent == RESEARCH],
        # Outside a conversation, a follow-up would be answered with no knowledge of this question.
        may_follow=own and collection and latest.conversation,
        destinations=service.offer(who).destinations if own else [],
        question=question,
        name=name,
        destination=destination,
        opened=run_id,
        live=SOON if SOON in (paces := set(map(refresh_of, runs))) else LATER if LATER in paces else None,
    )
