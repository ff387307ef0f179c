"""The shared database: PostgreSQL, which any number of machines reach through a pool of connections."""

import logging
import re
import secrets
import selectors
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any

from sayso.core.errors import SaysoError

try:
    import psycopg
    from psycopg.adapt import Buffer, Loader
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool, PoolTimeout
except ImportError as error:
    raise SaysoError("PostgreSQL needs its driver; run `pip install 'sayso[postgres]'`") from error

Connection = psycopg.Connection[Any]

SCHEMA = "sayso"
NOW = "date_part('epoch', clock_timestamp())"
_CONNECTIONS = 8  # Statements take well under a millisecond, so a few serve any number of runs.
_OUTAGE_SECONDS = 30.0  # How long a statement waits for a server that is restarting.
_DEFAULTS = {
    "connect_timeout": 10,
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 10,
    "application_name": "sayso",
}
_REMEDIES = {
    "08": "check that the server is up, and that SAYSO_DATABASE_URL is right",
    "25P03": "this process stood still in a transaction, which was undone; try again",
    "42501": f"grant this user CREATE on the database, or let it own the schema `{SCHEMA}`",
    "53100": "free some disk space on the server",
    "53300": "raise max_connections on the server, or start fewer processes",
    "25006": "name the primary in SAYSO_DATABASE_URL, not a standby",
    "57": "try again when the server is back",
}

logging.getLogger("psycopg").addHandler(logging.NullHandler())  # What matters of an outage is raised.


class Database:
    """Statements run on any free connection; those of a transaction, on the one that its thread holds.

    The server undoes a transaction that stands idle for `idle_seconds`, so that a frozen process
    cannot keep its rows locked.
    """

    def __init__(self, url: str, idle_seconds: float = 15.0) -> None:
        options = _DEFAULTS | _parse(url)
        self.url, self.name = url, _name(options)
        self.holder = secrets.token_hex(8)
        self._thread = threading.local()
        with self._explained(), psycopg.connect(autocommit=True, **options) as first:
            _make_schema(first)
        self._pool = ConnectionPool(
            kwargs=options
            | {"autocommit": True, "cursor_factory": psycopg.RawCursor, "prepare_threshold": 1},
            configure=lambda connection: _configure(connection, idle_seconds),
            min_size=1,
            max_size=_CONNECTIONS,
            reconnect_timeout=1,  # The pool's own backoff would sleep through the server's return.
            num_workers=1,
            open=True,
        )
        self.close = weakref.finalize(self, self._pool.close, 0)

    def now(self) -> float:
        """The clock that leases run on."""
        return float(self.rows(f"SELECT {NOW}")[0][0])

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.connection() as connection:
            cursor = connection.execute(_numbered(sql), values)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def change(self, sql: str, *values: object) -> int:
        """Run a statement, and say how many rows it changed."""
        with self.connection() as connection:
            return connection.execute(_numbered(sql), values).rowcount

    def change_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        with self.connection() as connection, connection.cursor() as cursor:
            cursor.executemany(_numbered(sql), rows)
            return max(cursor.rowcount, 0)

    @contextmanager
    def transaction(self, *, flush: bool = False, write: bool = True) -> Iterator[None]:
        """Every commit is flushed. A reader sees one moment; a writer locks only the rows that it changes."""
        with self.connection() as connection:
            self._thread.connection = connection
            try:
                connection.execute("BEGIN" if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
                if connection.execute("COMMIT").statusmessage != "COMMIT":
                    raise SaysoError(f"{self.name}: a failed statement undid its transaction; try again")
            except BaseException:
                with suppress(psycopg.Error):
                    connection.rollback()
                raise
            finally:
                self._thread.connection = None

    def lock(self, name: str) -> None:
        """Wait for any other transaction that took this name, and hold it until this one ends."""
        self.rows("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", f"{SCHEMA} {name}")

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """This thread's transaction, else a free connection. Its placeholders are $1, $2 and so on."""
        with self._explained():
            if held := getattr(self._thread, "connection", None):
                yield held
                return
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._pool.putconn(connection)

    def _borrow(self) -> Connection:
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while time.monotonic() < deadline:
            with suppress(PoolTimeout):
                connection = self._pool.getconn(timeout=0.25)
                if not _was_hung_up_on(connection):
                    return connection
                connection.close()
                self._pool.putconn(connection)
        raise psycopg.OperationalError(f"no connection for {_OUTAGE_SECONDS:.0f} seconds")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            state = error.sqlstate or ("08" if isinstance(error, psycopg.OperationalError) else "")
            remedy = _REMEDIES.get(state) or _REMEDIES.get(state[:2], "see the server's log")
            cause = str(error).strip().partition("\n")[0]
            raise SaysoError(f"{self.name}: cannot be used ({cause}); {remedy}") from error


def _parse(url: str) -> dict[str, Any]:
    """A bad URL is never quoted: any part of it may be a piece of the password."""
    with suppress(psycopg.Error, UnicodeError):
        options = conninfo_to_dict(url)
        spilled = "@" in f"{options.get('host')}{options.get('dbname')}"
        if (
            re.match("postgres(ql)?://", url)
            and re.fullmatch(r"[\d,]*", str(options.get("port", "")))
            and not spilled
        ):
            return options
    raise SaysoError(
        "the database URL is not valid; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
        " and percent-encode any @ / % or space in the password"
    )


def _name(options: dict[str, Any]) -> str:
    port = f":{options['port']}" if "port" in options else ""
    return f"postgresql://{options.get('host', '')}{port}/{options.get('dbname', '')}"


def _make_schema(connection: Connection) -> None:
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [SCHEMA])
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [SCHEMA]).fetchone():
            connection.execute(f"CREATE SCHEMA {SCHEMA}")


def _configure(connection: Connection, idle_seconds: float) -> None:
    connection.adapters.register_loader("numeric", _NumberLoader)
    connection.execute(
        f"SET search_path = {SCHEMA}, public; SET default_transaction_isolation = 'read committed';"
        f"SET idle_in_transaction_session_timeout = {max(round(idle_seconds * 1000), 1)};"
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )


def _was_hung_up_on(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has ended it. This costs no round trip."""
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


@lru_cache(maxsize=512)
def _numbered(sql: str) -> bytes:
    """Each `?` outside quotes becomes $1, $2 and so on."""
    numbers = count(1)
    return re.sub(r"'[^']*'|\?", lambda at: f"${next(numbers)}" if at[0] == "?" else at[0], sql).encode()


class _NumberLoader(Loader):
    """A sum or an average comes back as it does from SQLite, not as a Decimal."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return int(text) if text.lstrip(b"-").isdigit() else float(text)
