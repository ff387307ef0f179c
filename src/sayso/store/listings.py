"""The queries behind a server's lists. They find rows only: who may see a run is the caller's to check."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import msgspec

from sayso.store import codec
from sayso.store.db.database import Database, placeholders
from sayso.store.records import FINAL, PAGE, Record, paged, select

_DECISIONS = "kind IN ('approval_decided', 'approval_signed') AND meta LIKE ? ESCAPE '!'"
_IS_TURN = """turn.tenant = last.tenant AND turn.owner = last.owner AND turn.conversation = last.conversation
    AND turn.agent || '' = last.agent"""


def ended_since(
    db: Database, tenant: str, since: float, before: Record | None, **equal: str | None
) -> Iterator[Record]:
    given = {column: value for column, value in equal.items() if value is not None}
    where = " AND ".join(f"{column} = ?" for column in ["tenant", *given])
    where += f" AND root IS NULL AND kept != 'pruned' AND status IN ({FINAL}) AND updated_at >= ?"
    return paged(db, where, before, tenant, *given.values(), since)


def decided_by(db: Database, tenant: str, name: str, before: Record | None) -> Iterator[Record]:
    """The runs that may hold a decision of this person's, found through the approvals alone."""
    written = msgspec.json.encode(name).decode().replace("!", "!!").replace("%", "!%").replace("_", "!_")
    signed = f'%"name":{written}%'
    asked = f"""SELECT run FROM approvals WHERE
        EXISTS (SELECT 1 FROM events WHERE events.run = approvals.run AND {_DECISIONS})
        OR EXISTS (SELECT 1 FROM inbox WHERE inbox.run = approvals.run AND {_DECISIONS})"""
    where = f"no IN ({asked}) AND tenant || '' = ? AND kept = 'whole'"
    return paged(db, where, before, signed, signed, tenant)


def latest_turns(
    db: Database, tenant: str, owner: str, agent: str, before: Record | None
) -> Iterator[Record]:
    """The last turn of each of a person's conversations. A run outside any is one by itself."""
    where = """tenant = ? AND owner = ? AND agent = ? AND root IS NULL AND kept = 'whole' AND NOT EXISTS (
        SELECT 1 FROM runs AS later WHERE later.tenant = runs.tenant AND later.owner = runs.owner
        AND later.conversation = runs.conversation AND later.no > runs.no
        AND later.agent || '' = runs.agent)"""
    return paged(db, where, before, tenant, owner, agent)


def turns_with(db: Database, last: Record) -> list[Record]:
    """The turns of that run's conversation by the same agent, oldest first."""
    same = f"SELECT turn.no FROM runs AS last CROSS JOIN runs AS turn WHERE last.no = ? AND {_IS_TURN}"
    return select(db, f"no IN ({same}) ORDER BY no", last.no) or [last]


def asked_and_answered(db: Database, lasts: Iterator[Record]) -> Iterator[tuple[Record, dict[int, str]]]:
    """For each conversation, each turn's question and answer, in folded case and by the turn's number.

    It is for searching: one query reads a page of conversations, and nothing is verified.
    """
    while page := list(islice(lasts, PAGE)):
        texts: dict[int, dict[int, str]] = {last.no: defaultdict(str) for last in page}
        sql = f"""SELECT last.no, run, payload FROM runs AS last LEFT JOIN runs AS turn ON {_IS_TURN}
            CROSS JOIN events WHERE last.no IN ({placeholders(texts)}) AND run = coalesce(turn.no, last.no)
            AND kind IN ('run_started', 'answer_accepted')"""
        for last_no, turn_no, payload in db.rows(sql, *texts):
            texts[last_no][turn_no] += f" {_text_in(payload).casefold()}"
        yield from ((last, texts[last.no]) for last in page)


def flawed_answers(
    db: Database, tenant: str, owner: str | None, agent: str, among: int, limit: int
) -> list[Record]:
    """Of the latest questions, those left unanswered in whole or part, disputed, or marked as not useful."""
    own = [] if owner is None else [owner]
    latest = f"""SELECT no FROM runs WHERE tenant = ? {"AND owner = ?" * len(own)} AND agent = ?
        AND root IS NULL ORDER BY no DESC LIMIT {among}"""
    flawed = """SELECT 1 FROM events WHERE run = runs.no AND kind = 'answer_accepted'
        AND (payload LIKE ? OR payload LIKE ?)"""
    where = f"""no IN ({latest}) AND kept = 'whole' AND (status || '' = 'no_evidence'
        OR EXISTS (SELECT 1 FROM reviews WHERE run = runs.no AND useful = 0) OR EXISTS ({flawed}))"""
    flaws = '%"conflicts":[{%', '%"unanswered":["%'
    return select(db, f"{where} ORDER BY no DESC LIMIT {limit}", tenant, *own, agent, *flaws)


def review_by(db: Database, tenant: str, run_id: str, reviewer: str) -> bool | None:
    sql = "SELECT useful FROM reviews JOIN runs ON no = run WHERE tenant = ? AND id = ? AND reviewer = ?"
    return next((bool(useful) for (useful,) in db.rows(sql, tenant, run_id, reviewer)), None)


def is_cancelled(db: Database, tenant: str, run_id: str) -> bool:
    return bool(db.rows("SELECT 1 FROM runs WHERE tenant = ? AND id = ? AND cancelled = 1", tenant, run_id))


def _text_in(payload: str | None) -> str:
    fields = codec.fields_of(payload)
    output = fields.get("output")
    sentences = output.get("sentences", ()) if isinstance(output, dict) else ()
    return " ".join([fields.get("input", ""), *(sentence["text"] for sentence in sentences)])
