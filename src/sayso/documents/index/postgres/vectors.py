"""Nearest-neighbour search with pgvector: exact for few vectors, HNSW for many."""

from sayso.documents.index import view
from sayso.documents.index.postgres.session import Session
from sayso.documents.index.scope import JOINED, ScopeSql
from sayso.documents.index.types import Vectors

# Up to here a scan takes some tens of milliseconds.
EXACT_UP_TO = 30_000
# Candidates that the graph keeps for each result that is wanted, up to pgvector's limit. At 100,000
# passages, three give a recall of 0.95, and six 0.99.
_OVERSAMPLING, _WIDEST = 6, 1000
# A build's memory for each vector, besides the vector's own. At the server's defaults it may take 1 GB.
_BYTES_A_NODE, _SHARE_OF_CACHE = 1000, 0.25


def nearest(db: Session, scope_sql: ScopeSql, query: Vectors, limit: int) -> dict[int, Vectors]:
    """A narrow scope is scanned exactly. So is a wide one if the graph's search gives up outside it."""

    def ordered_by(column: str) -> list[int]:
        rows = scope_sql.rows(
            f"""SELECT passage FROM vectors JOIN passages ON passages.id = passage
            JOIN ({JOINED}) ON first = document
            WHERE {scope_sql.in_scope} ORDER BY {column} <#> CAST(:probe AS halfvec) LIMIT :limit""",
            probe=db.stored_form(query),
            limit=limit,
        )
        return [passage for (passage,) in rows]

    passages = []
    if scope_sql.size()[1] > EXACT_UP_TO:
        width = min(_OVERSAMPLING * limit, _WIDEST)
        db.configure(local=True, **{"hnsw.ef_search": width, "hnsw.iterative_scan": "relaxed_order"})
        passages = ordered_by(_hnsw_column(len(query)))
    found = db.vectors(passages if len(passages) == limit else ordered_by("vector"))
    return dict(sorted(found.items(), key=lambda one: (-float(one[1] @ query), one[0])))


def update_graph(db: Session, *, afresh: bool) -> None:
    """Build the HNSW index once every passage has its vector. The server then maintains it.

    Adding a vector to it costs eight times its share of a build, while other writers wait. So it is dropped
    when too many passages lack a vector for search to use it.
    """
    db.begin()
    summary = view.summary(db)
    ours = "SELECT to_regclass(current_schema() || '.graph')"  # A bare name could be another schema's.
    if (afresh or not summary.has_vectors) and db.value(ours):
        db.execute("DROP INDEX graph")
    if EXACT_UP_TO < summary.vectors == summary.passages and not db.value(ours):
        dimensions = db.value("SELECT vector_dims(vector) FROM vectors LIMIT 1")
        _allow_memory(db, summary.vectors * (2 * dimensions + _BYTES_A_NODE))
        db.execute(f"CREATE INDEX graph ON vectors USING hnsw ({_hnsw_column(dimensions)} halfvec_ip_ops)")
    db.analyse_if_grown("vectors", "vectors")
    db.commit()


def _allow_memory(db: Session, needed: int) -> None:
    """What does not fit in memory is added the slow way. Ask for more, within the server's stated size."""
    setting = "SELECT pg_size_bytes(current_setting(?))"
    wanted = min(needed, int(_SHARE_OF_CACHE * db.value(setting, "effective_cache_size")))
    if wanted > db.value(setting, "maintenance_work_mem"):
        # Parallel workers would need it as shared memory, of which a container has only 64 MB.
        db.configure(
            local=True, maintenance_work_mem=f"{wanted // 1024}kB", max_parallel_maintenance_workers=0
        )


def _hnsw_column(dimensions: int) -> str:
    """The expression to index: the column takes any length of vector, but HNSW needs a fixed one."""
    return f"(vector::halfvec({dimensions}))"
