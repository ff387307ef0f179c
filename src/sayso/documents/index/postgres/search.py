"""Scoped word search on PostgreSQL. Full-text search finds matches, and BM25 in SQL ranks them.

PostgreSQL's own ranking knows nothing of how rare a word is. The constants here are tantivy's, so both
backends give nearly the same scores; a phrase of several words counts once in a passage.
"""

from collections.abc import Collection, Iterable
from functools import cache, partial
from itertools import accumulate

from sayso.documents.index.backend import Lexicon
from sayso.documents.index.postgres import vectors, words
from sayso.documents.index.postgres.session import Session
from sayso.documents.index.scope import JOINED, ScopeSql
from sayso.documents.index.types import Clauses, Nearest, Phrase, Vectors
from sayso.documents.terms import idf

_K1, _B = 1.2, 0.75
# Scoring takes some tens of microseconds a passage, so this many take under a second.
MOST_SCORED = 20_000
_SCORE = f"""{_K1 + 1} * ((
    SELECT coalesce(sum(
        (CAST(:term_weights AS float8[]))[array_position(CAST(:terms AS text[]), lexeme)]
        * cardinality(positions) / (cardinality(positions) + damping)), 0)
    FROM unnest(ts_filter(setweight(terms, 'A', CAST(:terms AS text[])), '{{A}}'))
) + CASE WHEN terms @@ CAST(:any_phrase AS tsquery) THEN (
    SELECT sum(weight) / (1 + damping)
    FROM unnest(CAST(:phrases AS tsquery[]), CAST(:phrase_weights AS float8[])) AS given (phrase, weight)
    WHERE terms @@ phrase
) ELSE 0 END)"""


class PostgresFinder:
    def __init__(self, db: Session, scope_sql: ScopeSql) -> None:
        self._db, self._scope_sql = db, scope_sql
        self._matching = f"""words JOIN ({JOINED}) ON first = document
            WHERE terms @@ CAST(:any AS tsquery) AND {scope_sql.in_scope}"""
        self._frequencies: dict[str, int] = {}
        self._count = cache(self._count_matches)

    def best(self, clauses: Clauses, limit: int) -> dict[int, float]:
        """With very many matches, passages that hold only the commonest words are not scored."""
        rarest = self._rarest(clauses)
        found = self._scored(clauses, rarest, limit)
        if len(found) < limit and len(rarest) < len(clauses):
            found = self._scored(clauses, clauses, limit)
        return {passage: score for passage, _, score in found}

    def passages_with(self, phrases: Collection[Phrase]) -> list[tuple[int, int]]:
        clauses = dict.fromkeys(filter(None, phrases), 1.0)
        return [(passage, document) for passage, document, _ in self._scored(clauses, clauses, None)]

    def count(self, phrases: Iterable[Phrase]) -> int:
        return self._count(_any(phrases))

    def holds(self, phrases: Collection[Phrase]) -> bool:
        return self.count(phrases) > 0  # With a limit, the planner would scan the table for a rare word.

    def with_prefix(self, lexicon: Lexicon, prefix: str) -> dict[str, int]:
        rows = self._scope_sql.rows(
            f"""SELECT entry, count(*)
            FROM lexicon JOIN ({JOINED}) ON first = document, unnest(entries) AS entry
            WHERE heading = :heading AND starts_with(entry, :prefix) AND {self._scope_sql.in_scope}
            GROUP BY entry ORDER BY count(*) DESC, entry COLLATE "C" """,
            heading=words.heading(lexicon, prefix),
            prefix=prefix,
        )
        return dict(rows)

    def start_nearest(self, query: Vectors, limit: int) -> Nearest:
        return partial(vectors.nearest, self._db, self._scope_sql, query, limit)

    def _count_matches(self, query: str) -> int:
        return int(self._scope_sql.rows(f"SELECT count(*) FROM {self._matching}", any=query).fetchone()[0])

    def _scored(
        self, clauses: Clauses, required: Iterable[Phrase], limit: int | None
    ) -> list[tuple[int, int, float]]:
        """The passage, document and score of the best that hold any of the required phrases."""
        passages, frequencies = self._db.state("words"), self._frequencies_in(clauses)
        weights = {
            phrase: weight * sum(idf(frequencies[term], passages) for term in phrase)
            for phrase, weight in clauses.items()
        }
        terms = {phrase[0]: weight for phrase, weight in weights.items() if len(phrase) == 1}
        phrases = {_any([phrase]): weight for phrase, weight in weights.items() if len(phrase) > 1}
        return self._scope_sql.rows(
            f"""SELECT passage, document, {_SCORE} AS score FROM (
                SELECT passage, document, terms, {_K1 * (1 - _B)} + {_K1 * _B} * length / :average AS damping
                FROM {self._matching}
            ) AS matching ORDER BY score DESC, passage LIMIT :limit""",
            any=_any(_not_implied(set(required))),
            any_phrase=" | ".join(phrases) or None,
            terms=list(terms),
            term_weights=list(terms.values()),
            phrases=list(phrases),
            phrase_weights=list(phrases.values()),
            average=max(self._db.state("words_length"), 1) / max(passages, 1),
            limit=limit,
        ).fetchall()

    def _rarest(self, clauses: Clauses) -> list[Phrase]:
        if self._db.state("words") <= MOST_SCORED:
            return list(clauses)
        frequencies = self._frequencies_in(clauses)
        at_most = {phrase: min(map(frequencies.__getitem__, phrase)) for phrase in clauses}
        ordered = sorted(clauses, key=at_most.__getitem__)
        totals = accumulate(at_most[phrase] * (len(phrase) == 1) for phrase in ordered)
        return ordered[: max(1, sum(total <= MOST_SCORED for total in totals))]

    def _frequencies_in(self, clauses: Clauses) -> dict[str, int]:
        """How many passages of the whole index hold each term."""
        if new := list({term for phrase in clauses for term in phrase} - self._frequencies.keys()):
            query = """SELECT given.term, (SELECT count(*) FROM words WHERE terms @@ query)
                FROM unnest(CAST(? AS text[]), CAST(? AS tsquery[])) AS given (term, query)"""
            self._frequencies.update(self._db.execute(query, [new, list(map(words.lexeme, new))]))
        return self._frequencies


def _not_implied(phrases: set[Phrase]) -> list[Phrase]:
    """Drop each phrase that has a word which is searched for alone, since that word finds it."""
    return [one for one in phrases if len(one) == 1 or not any((term,) in phrases for term in one)]


def _any(phrases: Iterable[Phrase]) -> str:
    return " | ".join(sorted(" <-> ".join(map(words.lexeme, phrase)) for phrase in phrases if phrase))
