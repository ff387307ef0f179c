-- The definition under which each tool of an MCP server was first seen, or last accepted.
CREATE TABLE pins (
    tenant     TEXT NOT NULL,
    server     TEXT NOT NULL,
    tool       TEXT NOT NULL,
    alias      TEXT NOT NULL,  -- the name that a model sees, folded
    definition TEXT,           -- canonical JSON; null until a person accepts one
    asked      INTEGER NOT NULL DEFAULT 0,  -- how many requests to accept a change have ended
    PRIMARY KEY (tenant, server, tool)
);
