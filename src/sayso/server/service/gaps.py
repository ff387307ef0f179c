"""What the documents fail to answer, and where they disagree.

It is worked out from the runs that the viewer may see, at each request. Nothing is kept, so whatever is
pruned, erased, purged or restricted is gone from it at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from sayso.core.errors import BusyError, NotFoundError, SaysoError
from sayso.core.principal import ASKER, OPERATOR, Principal
from sayso.core.result import Run, start_event_of
from sayso.core.statuses import RunStatus
from sayso.research.agent import NAME as RESEARCH
from sayso.research.brief import Brief, Conflict, brief_in
from sayso.research.question import Question, Shape
from sayso.research.retrieved import Retrieved
from sayso.server.collections import ServedDocuments
from sayso.server.roles import require
from sayso.server.service.base import Base
from sayso.store import listings, run_queries

# These bound a request's time, however many runs are stored.
LATEST_QUESTIONS, _MOST_RUNS, _MOST_GAPS = 1000, 200, 30
# The cosine from which two questions count as one. A judgement, not a tuned figure.
_SAME_MEANING = 0.75


@dataclass(frozen=True)
class Asking:
    run_id: str
    question: str
    asker: str
    at: float
    why: str
    """`unanswered` or `not_useful`."""


@dataclass(frozen=True)
class Gap:
    collection: str
    question: str
    people: int
    askings: list[Asking]
    """The latest first."""
    answered_by: str | None
    """The source that has come to answer it since, which closes it."""


@dataclass(frozen=True)
class Disagreement:
    conflict: Conflict
    run_id: str
    """The latest question that met it."""
    times: int


@dataclass(frozen=True)
class Gaps:
    gaps: list[Gap]
    disagreements: list[Disagreement]
    unread: list[str]
    """The collections that are left out, as they cannot be read now."""


class GapFinding(Base):
    def gaps(self, who: Principal) -> Gaps:
        """An operator's are the tenant's, and anyone else's their own."""
        owner = None if OPERATOR in who.roles else require(who, ASKER).name
        records = listings.flawed_answers(
            self.store.db, who.tenant, owner, RESEARCH, LATEST_QUESTIONS, _MOST_RUNS
        )
        names = {entry.targets: entry.name for entry in self.library.served(who.tenant).values()}
        runs: dict[str, list[Run]] = defaultdict(list)
        askings: dict[str, list[Asking]] = defaultdict(list)
        for view in self.host.visible(records, who):
            if name := names.get(tuple((view.started.settings or {}).get("paths", ()))):
                runs[name].append(run := view.result(who))
                marks = [useful for useful, _ in run_queries.reviews(self.store.db, view.record)]
                askings[name] += _askings(run, is_useless=2 * sum(marks) < len(marks))
        found = Gaps([], [], [])
        for name in runs:
            try:
                documents = self.library.open(who.tenant, name)
                with documents.slot():
                    found.gaps.extend(_gaps(name, documents, askings[name], runs[name]))
                    found.disagreements.extend(_disagreements(who, documents, runs[name]))
            except BusyError:
                raise
            except SaysoError:
                found.unread.append(name)
        found.gaps.sort(key=lambda gap: (-gap.people, -len(gap.askings)))
        found.disagreements.sort(key=lambda each: -each.times)
        return found


def _askings(run: Run, *, is_useless: bool) -> list[Asking]:
    started, brief = start_event_of(run), brief_in(run.output) or Brief()
    unanswered = (run.input,) if run.status is RunStatus.NO_EVIDENCE else brief.unanswered
    earlier, why = tuple(asked for asked, _ in started.earlier), "unanswered" if unanswered else "not_useful"
    return [
        Asking(
            run.id, Question(text, Shape.OPEN, earlier=earlier).query, started.principal.name, started.at, why
        )
        for text in unanswered or [run.input] * is_useless
        if text.strip()
    ]


def _gaps(name: str, documents: ServedDocuments, askings: list[Asking], runs: list[Run]) -> Iterator[Gap]:
    by_id = {run.id: run for run in runs}
    groups = sorted(_by_meaning(documents, askings), key=lambda group: (-_people(group), -len(group)))
    for group in groups[:_MOST_GAPS]:
        run, question = by_id[group[0].run_id], group[0].question
        seen = {hit.passage.text for hit in Retrieved.of(run.results).passages}
        # As its asker, whose groups the viewer has: an answer that they cannot read closes nothing.
        answer = documents.new_answer(start_event_of(run).principal, question, seen, group[0].at)
        yield Gap(name, question, _people(group), group, answer.source if answer else None)


def _people(group: Sequence[Asking]) -> int:
    return len({asking.asker for asking in group})


def _by_meaning(documents: ServedDocuments, askings: Sequence[Asking]) -> list[list[Asking]]:
    """Each joins the group whose first question is nearest. With no model, only the same words are near."""
    texts = list(dict.fromkeys(asking.question for asking in askings))
    vectors = documents.embed(texts) if texts else None
    leaders: list[int] = []
    leader_of: dict[str, int] = {}
    for at, text in enumerate(texts):
        near = [] if vectors is None else [(float(vectors[at] @ vectors[it]), it) for it in leaders]
        cosine, leader = max(near, default=(0.0, at))
        leader_of[text] = leader if cosine >= _SAME_MEANING else at
        leaders += [at] * (leader_of[text] == at)
    return [[each for each in askings if leader_of[each.question] == leader] for leader in leaders]


def _disagreements(who: Principal, documents: ServedDocuments, runs: Sequence[Run]) -> Iterator[Disagreement]:
    """Only those whose quotes all still stand in documents that the viewer may read."""
    text_of, aliases = cache(partial(_text_of, who, documents)), documents.aliases()
    met: dict[frozenset[tuple[str, str]], list[tuple[Conflict, str]]] = defaultdict(list)
    for run in runs:
        for conflict in aliases.brief(brief_in(run.output) or Brief()).conflicts:
            met[frozenset((it.source, it.quote) for it in conflict.citations)].append((conflict, run.id))
    for sides, meetings in met.items():
        if all(quote and quote in text_of(source) for source, quote in sides):
            yield Disagreement(*meetings[0], len(meetings))


def _text_of(who: Principal, documents: ServedDocuments, source: str) -> str:
    with suppress(NotFoundError):
        return "\n".join(hit.passage.text for hit in documents.collection.read(source, who))
    return ""
