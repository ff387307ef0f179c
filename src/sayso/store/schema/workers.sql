-- The workers that share a PostgreSQL store. Each renews its row as it would a lease.
CREATE TABLE workers (
    id          TEXT PRIMARY KEY,
    agents      TEXT NOT NULL,  -- a JSON list of the users' own agents that it holds
    lease_until REAL NOT NULL
);
