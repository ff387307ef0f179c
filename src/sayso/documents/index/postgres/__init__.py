"""Collections on PostgreSQL: each index is a schema, searched with pgvector and full-text search."""
