"""The journal, kept in a database."""
