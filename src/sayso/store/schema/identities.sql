-- Who may sign in to the server. Groups and roles belong to the person, so a change reaches every token.

CREATE TABLE people (
    tenant      TEXT NOT NULL,
    name        TEXT NOT NULL,
    group_names TEXT NOT NULL,  -- a JSON list
    role_names  TEXT NOT NULL,  -- a JSON list
    subject     TEXT,           -- who the identity provider says that they are, once it has
    removed_at  REAL,
    PRIMARY KEY (tenant, name)
);

CREATE TABLE credentials (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,  -- of the secret, which is never stored
    kind       TEXT NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    tenant     TEXT NOT NULL,
    name       TEXT NOT NULL,
    issuer     TEXT NOT NULL,         -- of the principal that it stands for
    label      TEXT NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    revoked_at REAL
);
CREATE INDEX credentials_by_person ON credentials (tenant, name);
